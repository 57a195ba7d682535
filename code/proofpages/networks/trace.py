"""One pass through a model, in terms that belong to no framework."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from proofpages.networks.windows import Window

Shape = tuple[int | None, ...]


@dataclass(frozen=True)
class Weight:
    identity: int
    count: int
    bytes: int
    trainable: bool


@dataclass(eq=False)
class Tensor:
    shape: Shape  # With the batch axis.
    dtype: str = "float32"
    # Made without the model's input, from these weights if any.
    constant: bool = False
    weights: tuple[Weight, ...] = ()

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True)
class Route:
    """What an operation does with one axis of one operand.

    keep: it becomes output axis `axis`, read through `window` if there is one.
    norm: the same, and statistics are taken along it.
    fold: it is flattened into `axis`, at `place` among other axes.
    pick: one position, `place`, is taken from it.
    mix: every output reads all of it.
    stat: it is reduced, but only to a normalization's statistics.
    lose: we cannot say.
    """

    how: Literal["keep", "norm", "fold", "pick", "mix", "stat", "lose"]
    axis: int = 0
    window: Window | None = None
    place: Shape = ()


MIX, LOSE = Route("mix"), Route("lose")
Routes = tuple[Route, ...]


@dataclass(frozen=True)
class Effect:
    """What one operation does. Operands beyond `routes` are lost."""

    role: str
    routes: tuple[Routes, ...] = ()
    multiply_adds: int | None = 0
    settings: dict[str, Any] = field(default_factory=dict)
    # It sees the whole image, even if the way from the input could not be followed.
    whole: bool = False


@dataclass(eq=False)
class Operation:
    effect: Effect
    sources: Sequence[Tensor]
    outputs: Sequence[Tensor]


@dataclass(eq=False)
class Call:
    """One use of a layer. It holds either operations or the calls that it made."""

    name: str
    kind: str
    sources: Sequence[Tensor]
    outputs: Sequence[Tensor]
    weights: Sequence[Weight] = ()
    operations: list[Operation] = field(default_factory=list)
    children: list["Call"] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    bare: bool = False  # Such as `a + b`: no layer of the model.

    def all_operations(self) -> Iterator[Operation]:
        yield from self.operations
        for child in self.children:
            yield from child.all_operations()

    def settle(self) -> "Call":
        """A layer that called no other layer is a single row, however it is written."""
        if self.children and all(child.bare for child in self.children):
            self.operations += [step for child in self.children for step in child.operations]
            self.weights = [*self.weights, *(w for child in self.children for w in child.weights)]
            self.children = []
            if self._normalizes():
                for step in self.operations:
                    step.effect = _as_statistic(step.effect)
        return self

    def _normalizes(self) -> bool:
        """Whether it only rescales its input by the root of an average, as every norm does.

        Squeeze-and-excitation also averages over the image, but takes no root.
        """
        roles = {step.effect.role for step in self.operations}
        return (
            bool(roles & {"average", "deviation"})
            and bool(roles & {"root", "deviation"})
            and roles
            <= {"average", "deviation", "root", "arithmetic", "merge", "activation", "reshape"}
            and len(self.outputs) == 1
            and any(source.shape == self.outputs[0].shape for source in self.sources)
        )


def _as_statistic(effect: Effect) -> Effect:
    if effect.role not in ("average", "deviation"):
        return effect
    routes = tuple(tuple(Route("stat") if r == MIX else r for r in own) for own in effect.routes)
    return replace(effect, role="normalization", routes=routes)


def bare_call(
    name: str, effect: Effect, sources: list[Tensor], outputs: list[Tensor]
) -> list[Call]:
    """The call for an operation outside any layer. Arithmetic on constants alone is none."""
    weights = tuple(weight for source in sources for weight in source.weights)
    if all(source.constant for source in sources):
        for output in outputs:
            output.constant, output.weights = True, tuple(dict.fromkeys(weights))
        return []
    step = Operation(effect, sources, outputs)
    kind = name.title().replace("_", "")
    return [Call(name, kind, sources, outputs, weights, [step], bare=True)]


@dataclass
class Trace:
    root: Call
    input_names: list[str]
    channels_first: bool
    batch: int = 1

    def operations(self) -> list[Operation]:
        return list(self.root.all_operations())
