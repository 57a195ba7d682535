"""Reads a Keras model without running or changing it.

Stock layers are read from their attributes, and functional models from their graph. Custom code
runs on a twin of its layer, whose sub-layers report to us instead of computing.
"""

import inspect
import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras

from proofpages.networks import effects
from proofpages.networks.readers import InputShapes, arguments
from proofpages.networks.readers.arguments import ShapeError
from proofpages.networks.readers.keras_layers import applies_activation, is_stock, rule_for
from proofpages.networks.readers.keras_scopes import (
    Scope,
    SymbolicScope,
    ancestry,
    flat,
    is_array,
    mapped,
    node_of,
    operation_call,
    tensor_like,
    weight_of,
)
from proofpages.networks.trace import Call, Operation, Tensor, Trace, Weight


def read_keras(model: Any, shapes: InputShapes | None) -> Trace:
    # Keras numbers its layers per thread, and seeds new ones from `random`. A thread of our own
    # and a restored state leave the names and weights of the caller's later layers as they were.
    state = random.getstate()
    try:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(_read, model, shapes).result()
    finally:
        random.setstate(state)


def _read(model: Any, shapes: InputShapes | None) -> Trace:
    inputs, names, batch = _inputs(model, shapes)
    first = keras.config.image_data_format() == "channels_first"
    args, kwargs = (
        ((inputs,), {}) if _has_graph(model) else arguments.arguments_for(model.call, inputs)
    )
    calls: list[Call] = []
    # In this scope, weights that building creates are never given values.
    with keras.StatelessScope(initialize_variables=False):
        try:
            _Reader(model, batch).call(model, args, kwargs, calls)
        except ShapeError as error:
            shown = shapes or mapped(lambda x: x.shape[1:], inputs)
            order = "channels first" if first else "channels last"
            raise arguments.wrong_shape(model.name, shown, error, order) from None
    calls[0].sources = flat(inputs)
    return Trace(calls[0], names, first, batch)


def _has_graph(layer: Any) -> bool:
    return isinstance(layer, keras.Function) and is_stock(type(layer).call)


def _inputs(model: Any, shapes: InputShapes | None) -> tuple[Any, list[str], int]:
    declared = (getattr(model, "inputs", None) or []) if isinstance(model, keras.Model) else []
    if not declared:
        shapes = _built_shapes(model) if shapes is None else shapes
        inputs: Any
        if isinstance(shapes, dict):
            inputs = {name: Tensor((1, *shape)) for name, shape in shapes.items()}
        elif isinstance(shapes, list):
            inputs = [Tensor((1, *shape)) for shape in shapes]
        else:
            inputs = Tensor((1, *shapes))
        return inputs, arguments.input_names(inputs), 1
    names = [node_of(x).operation.name for x in declared]
    own = [x.shape[1:] for x in declared]
    if isinstance(shapes, dict):
        keys = sorted(model.input) if isinstance(model.input, dict) else names
        given = [shapes.get(key) for key in keys] if set(shapes) == set(keys) else []
    else:
        given = own if shapes is None else [*shapes] if isinstance(shapes, list) else [shapes]
    if [len(shape or ()) for shape in given] != [len(shape) for shape in own]:
        takes = ", ".join(f"{name} {shape}" for name, shape in zip(names, own, strict=True))
        raise arguments.wrong_shape(model.name, shapes, f"it takes {takes}", "for each input")
    batch = declared[0].shape[0] or 1
    tensors = [Tensor((batch, *(s or ())), x.dtype) for s, x in zip(given, declared, strict=True)]
    names = ["input" if len(names) == 1 and n.startswith("input_layer") else n for n in names]
    return tensors if len(tensors) > 1 else tensors[0], names, batch


def _built_shapes(model: Any) -> InputShapes:
    """The shapes that a subclassed model was first called with."""

    def is_shape(value: Any) -> bool:
        return isinstance(value, list | tuple) and all(isinstance(n, int | None) for n in value)

    config = model.get_build_config() or {}
    built = config.get("input_shape") or list(config.get("shapes_dict", {}).values())
    if built and is_shape(built):
        return tuple(built[1:])
    if isinstance(built, dict) and all(map(is_shape, built.values())):
        return {name: tuple(shape[1:]) for name, shape in built.items()}
    if built and all(map(is_shape, built)):
        return [tuple(shape[1:]) for shape in built]
    raise arguments.missing_shape(model.name, "(256, 256, 3)")


class _Reader:
    def __init__(self, model: Any, batch: int) -> None:
        self.batch = batch
        self.trainable = {id(variable) for variable in model.trainable_weights}
        self.existing = {id(variable) for variable in model.weights}
        self.clones: dict[int, Any] = {}
        self.twins: dict[int, Any] = {}
        self.twin_classes: dict[type, type] = {}
        self.originals: dict[int, Any] = {}
        self.scopes: list[Scope] = []
        self.not_symbolic: set[tuple[int, object]] = set()

    def call(
        self, layer: Any, args: Any, kwargs: Any, calls: list[Call], result: Any = None
    ) -> Any:
        """Add one use of `layer` to `calls`. `result` is what it returns, if that is known."""
        sources = flat([args, {k: v for k, v in kwargs.items() if not k.endswith("mask")}])
        sources += flat(kwargs.get("attention_mask"))
        call = Call(layer.name, type(layer).__name__, sources, ())
        layer = self._built(layer, args, kwargs)
        if rule := rule_for(type(layer)):
            _check(layer, sources)
            result = result or _result(layer, args, kwargs)
            outputs = flat(result)
            call.operations = [
                Operation(rule(layer, sources, outputs[0], kwargs), sources, outputs)
            ]
            if applies_activation(layer) and (activation := getattr(layer, "activation", None)):
                result = self._activate(activation, result, call)
        elif _has_graph(layer):
            result = self._walk(layer, args[0] if args else kwargs["inputs"], call.children)
        elif isinstance(layer, keras.Sequential) and is_stock(type(layer).call):
            result = args[0] if args else kwargs["inputs"]
            for part in layer.layers:
                result = self.call(part, (result,), {}, call.children)
        else:
            result = self._custom(layer, args, kwargs, call)
        call.outputs = flat(result)
        call.weights = [self._weight(variable) for variable in layer.weights]
        calls.append(call.settle())
        return result

    def _weight(self, variable: Any) -> Weight:
        # A frozen parent freezes its children's weights, which only the whole model knows.
        existed = id(variable) in self.existing
        return weight_of(variable, id(variable) in self.trainable if existed else None)

    def _built(self, layer: Any, args: Any, kwargs: Any) -> Any:
        """`layer`, or a built copy of it if it has yet to make its weights."""
        makes_nothing = type(layer).build in (
            keras.Layer.build,
            keras.Model.build,
            keras.Sequential.build,
        )
        if layer.built or makes_nothing:
            return layer
        if id(layer) not in self.clones:
            try:
                clone = type(layer).from_config(layer.get_config())
                clone.trainable = layer.trainable
            except Exception as error:
                raise ValueError(
                    f"{layer.name} has no weights yet, and cannot be copied to find their sizes. "
                    "Call the model once on an example, and pass it again."
                ) from error
            try:
                clone(*_symbolic(args), **_symbolic(kwargs))
            except Exception as error:
                raise _refusal(layer, error) from None
            self.clones[id(layer)] = clone
        return self.clones[id(layer)]

    def _walk(self, model: Any, inputs: Any, calls: list[Call]) -> Any:
        if isinstance(inputs, dict):
            by_name = [node_of(x).operation.name for x in model.inputs]
            keys = sorted(model.input) if isinstance(model.input, dict) else by_name
            inputs = [inputs[key] for key in keys]
        given = flat(inputs)
        if [x.rank for x in given] != [len(x.shape) for x in model.inputs]:
            raise ShapeError(f"{model.name} takes {model.input_shape}, batch axis included")
        known = {id(x): ours for x, ours in zip(model.inputs, given, strict=True)}

        def ours(value: Any) -> Any:
            if isinstance(value, keras.KerasTensor):
                return known[id(value)]
            return tensor_like(value, constant=True) if is_array(value) else value

        for end in model.outputs:
            for symbolic in ancestry(end, lambda x: node_of(x).input_tensors, known):
                node = node_of(symbolic)
                args, kwargs = mapped(ours, (node.arguments.args, node.arguments.kwargs))
                if isinstance(node.operation, keras.Layer):
                    result = self.call(
                        node.operation, args, kwargs, calls, self._recorded(node, known)
                    )
                else:
                    result = _result(node.operation, args, kwargs)
                    calls += operation_call(node.operation, [*args, *kwargs.values()], flat(result))
                known |= zip(map(id, node.outputs), keras.tree.flatten(result), strict=True)
        return mapped(ours, model.output)

    def _recorded(self, node: Any, known: dict[int, Tensor]) -> Tensor | None:
        """The output that Keras worked out already, if the inputs are the ones that it had."""
        same = all(known[id(x)].shape == (self.batch, *x.shape[1:]) for x in node.input_tensors)
        if not same or len(node.outputs) != 1:
            return None
        return Tensor((self.batch, *node.outputs[0].shape[1:]), node.outputs[0].dtype)

    def _activate(self, function: Any, x: Tensor, call: Call) -> Any:
        name = effects.spelling(getattr(function, "__name__", "")) if is_stock(function) else ""
        if name == "linear":
            return x
        out = Tensor(x.shape, x.dtype)
        if name in effects.ACTIVATIONS:
            effect = effects.activation(name, x, 0.2 if name == "leakyrelu" else None)
        elif name in effects.SOFTMAXES:
            effect = effects.mixing("activation", x, -1, activation=effects.SOFTMAXES[name])
        elif followed := self._follow(self._twin(function), (x,), {}, function):
            call.operations += [
                s for c in followed[1] for leaf in c.leaves() for s in leaf.operations
            ]
            call.settings["activation"] = getattr(function, "__name__", "custom").strip("<>")
            return followed[0]
        else:
            effect = effects.UNKNOWN
        call.operations.append(Operation(effect, [x], [out]))
        return out

    def _custom(self, layer: Any, args: Any, kwargs: Any, call: Call) -> Any:
        if isinstance(epsilon := getattr(layer, "epsilon", None), float):
            call.settings["epsilon"] = epsilon
        parameters = inspect.signature(layer.call).parameters
        options = {
            k: v for k, v in kwargs.items() if k in parameters or k not in ("training", "mask")
        }
        if "training" in list(parameters)[len(args) :] and options.get("training") is None:
            options["training"] = False
        # A functional model's graph holds the real layers, which a twin would call.
        readable = not isinstance(layer, keras.Function)
        if readable and (followed := self._follow(self._twin(layer).call, args, options, layer)):
            result, call.children = followed
            if not call.children and isinstance(result, Tensor):  # It returns what it was given.
                given, result = result, Tensor(result.shape, result.dtype)
                effect = effects.pointwise("arithmetic", [given], result)
                call.operations = [Operation(effect, [given], [result])]
            return result
        if not layer.built and any(
            isinstance(part, keras.Layer) for part in flat(vars(layer), keras.Layer)
        ):
            raise ValueError(
                f"The code of {layer.name} cannot be followed, and it has no weights yet. "
                "Call the model once on an example, and pass it again."
            )
        result = _result(layer, args, kwargs)
        call.operations = [Operation(effects.UNKNOWN, flat([args, kwargs]), flat(result))]
        return result

    def _follow(
        self, function: Callable[..., Any], args: Any, kwargs: Any, owner: Any
    ) -> tuple[Any, list[Call]] | None:
        """The result of custom code and the calls that it made, if it can be followed."""
        scopes: list[type[Scope]] = [SymbolicScope]
        if keras.backend.backend() == "tensorflow":
            from proofpages.networks.readers.tensorflow_scope import TensorFlowScope

            scopes.append(TensorFlowScope)
        for kind in scopes:
            if (id(owner), kind) in self.not_symbolic:
                continue
            self.scopes.append(scope := kind())
            try:
                return scope.run(function, args, kwargs), scope.calls
            except ShapeError:
                raise
            except Exception:  # Any code may fail on tensors that hold no numbers.
                self.not_symbolic.add((id(owner), kind))
            finally:
                self.scopes.pop()
        return None

    def _twin(self, value: Any) -> Any:
        """A copy that shares only weights with the original, and whose layers report to us."""
        if inspect.ismethod(value) and isinstance(value.__self__, keras.Layer):
            return value.__func__.__get__(self._twin(value.__self__))
        if not isinstance(value, keras.Layer):
            return value
        if id(value) not in self.twins:
            twin = self.twins[id(value)] = object.__new__(self._twin_class(type(value)))
            self.originals[id(twin)] = value
            for name, item in vars(value).items():
                vars(twin)[name] = mapped(self._twin, item)
        return self.twins[id(value)]

    def _twin_class(self, cls: type) -> type:
        def report(twin: Any, *args: Any, **kwargs: Any) -> Any:
            scope = self.scopes[-1]
            args, kwargs = scope.ours((args, kwargs))
            return scope.native(self.call(self.originals[id(twin)], args, kwargs, scope.calls))

        if cls not in self.twin_classes:
            members = {
                "__call__": report,
                "__setattr__": object.__setattr__,
                "add_loss": lambda twin, loss: None,
            }
            self.twin_classes[cls] = type(cls)(cls.__name__, (cls,), members)
        return self.twin_classes[cls]


def _symbolic(value: Any) -> Any:
    return mapped(
        lambda x: keras.KerasTensor(x.shape, x.dtype) if isinstance(x, Tensor) else x, value
    )


def _result(operation: Any, args: Any, kwargs: Any) -> Any:
    if isinstance(operation, keras.Layer):
        taken = inspect.signature(operation.call).parameters
        kwargs = {k: v for k, v in kwargs.items() if k in taken or k not in ("training", "mask")}
    try:
        result = operation.compute_output_spec(*_symbolic(args), **_symbolic(kwargs))
    except Exception as error:
        raise _refusal(operation, error) from None
    result = mapped(lambda x: tensor_like(x) if is_array(x) else x, result)
    if any(size is not None and size < 1 for x in flat(result) for size in x.shape):
        raise ShapeError(f"nothing is left of it after {operation.name}")
    return result


def _refusal(layer: Any, error: Exception) -> ShapeError:
    return ShapeError(f"{layer.name} says: {error}")


def _check(layer: Any, sources: list[Tensor]) -> None:
    """Working out an output shape does not check that the input suits the weights."""
    spec = layer.input_spec
    if not isinstance(spec, keras.InputSpec):
        return
    x = sources[0]
    if x.rank != (spec.ndim or getattr(layer, "rank", x.rank - 2) + 2) or x.rank < (
        spec.min_ndim or 0
    ):
        raise ShapeError(f"{layer.name} cannot take the {x.rank - 1} axes of {x.shape[1:]}")
    for axis, size in spec.axes.items():
        if size is not None and x.shape[axis] not in (size, None):
            raise ShapeError(f"{layer.name} has weights for {size} features, not {x.shape[axis]}")
