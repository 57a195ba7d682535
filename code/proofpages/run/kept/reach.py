"""All that a call could use: its arguments, and from its code on, the globals and functions named.

Each is a node with a label that tells the way to it, such as `model:Net > Net > forward`. A
node's fingerprint covers nothing that has a node of its own. So once it is known which functions
ran, the nodes that only the others lead to can be left out.
"""

import dataclasses
import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from proofpages.run.kept import code as source
from proofpages.run.kept.fingerprints import Fingerprint, Hasher, closure_of
from proofpages.run.kernels.settings import chosen_precisions

ARGUMENTS, FUNCTION, PRECISION, STEP = "arguments", "function", "precision", " > "
_UNSET = "<not set>"
# Code that uses one of these may read a name that it does not spell as one.
_BY_ANY_NAME = {"vars", "__dict__", "getattr"}
_FROM_TEXT = {"globals", "eval", "exec", "query"}
_CLASS_MACHINERY = re.compile(r"__\w+__|_abc_impl|_is_protocol|_\w+_|_field_defaults")
# The modules that a kept call was the first to import. A later run may never import them.
imported_by_calls: set[str] = set()


@dataclasses.dataclass
class Node:
    value: Any
    fingerprint: Fingerprint
    hasher: Hasher
    # The labels that it leads to, each with whether that may run where no trace can see it.
    edges: list[tuple[str, bool]] = dataclasses.field(default_factory=list)
    # For a function: its code, the attributes that it names, and the modules that it would import.
    code: CodeType | None = None
    attributes: set[str] = dataclasses.field(default_factory=set)
    files: set[Path] = dataclasses.field(default_factory=set)


class Reach:
    def __init__(
        self, function: Any, arguments: dict[str, Any], new_hasher: Callable[[], Hasher]
    ) -> None:
        self.new_hasher = new_hasher
        self.nodes: dict[str, Node] = {}
        # For each label: its value, whether that is code to look into, and the code on the way.
        self.known: dict[str, tuple[Any, bool, tuple[Any, ...]]] = {
            ARGUMENTS: (arguments, False, ()),
            FUNCTION: (function, False, ()),
            PRECISION: (chosen_precisions(), False, ()),
        }

    def node(self, label: str) -> Node:
        """Returns the node with this label, as it was when first asked for."""
        if label not in self.nodes:
            self.nodes[label] = self._make(label)
        return self.nodes[label]

    def used(self, ran: Collection[CodeType] | None, also: Collection[str] = ()) -> list[str]:
        """Returns the labels that count if this code ran, or with None, if any may have."""
        # For each label, whether all code that it leads to counts.
        found: dict[str, bool] = {}
        modules: dict[str, bool] = {}
        attributes: set[str] = set()
        waiting = deque((label, ran is None) for label in (FUNCTION, ARGUMENTS, PRECISION, *also))
        while waiting:
            label, is_unseen = waiting.popleft()
            if label not in found or is_unseen > found[label]:
                node = self.node(label)
                if not node.code or is_unseen or node.code in (ran or ()):
                    found[label] = is_unseen
                    waiting += [(inner, is_unseen or unseen) for inner, unseen in node.edges]
                    attributes |= node.attributes
                    if is_users_module(node.value):
                        name = node.value.__name__
                        modules[name] = is_unseen or modules.get(name, False)
            if not waiting:
                waiting += _named_in(modules, attributes, found)
        return list(found)

    def _make(self, label: str) -> Node:
        above = label.rpartition(STEP)[0]
        if above:
            self.node(above)
        value, is_code, way = self.known.get(label) or (_global(label), False, ())
        hasher = self.new_hasher()
        content = value
        if is_code and isinstance(value, FunctionType):
            defaults = [value.__defaults__, value.__kwdefaults__]
            content = [hasher.code_digest(value.__code__), defaults, closure_of(value)]
        elif is_code and isinstance(value, type):
            content = _class_content(value)
        node = Node(value, hasher.fingerprint(content), hasher)
        way = (*way, value) if is_code else way
        inner = [(_name(each), each, unseen) for each, unseen in hasher.code]
        if is_code and isinstance(value, FunctionType):
            inner += [(_name(module), module, False) for module in _follow_code(node, value)]
        elif is_code and isinstance(value, type):
            inner += [(name, method, False) for name, method in _methods(value)]
        counts = Counter[str]()
        for name, each, unseen in inner:
            if not any(each is earlier for earlier in way):
                counts[name] += 1
                child = f"{label}{STEP}{name}" + f" {counts[name]}" * (counts[name] > 1)
                self.known[child] = each, True, way
                node.edges.append((child, unseen))
        return node


def _named_in(
    modules: dict[str, bool], attributes: set[str], found: dict[str, bool]
) -> Iterator[tuple[str, bool]]:
    """A module may be handed from one function to the next, so any of them may name its parts."""
    for module, is_unseen in modules.items():
        names = set(getattr(sys.modules.get(module), "__dict__", ()))
        if _BY_ANY_NAME.isdisjoint(attributes) or module == "__main__":
            names &= attributes
        for name in sorted(names):
            label = f"{module}:{name}"
            is_late = f"{module}.{name}" in imported_by_calls
            is_new = label not in found or is_unseen > found[label]
            if is_new and not is_late and not name.startswith("__"):
                yield label, is_unseen


def _global(label: str) -> Any:
    module, _, name = label.partition(":")
    return getattr(sys.modules.get(module), "__dict__", {}).get(name, _UNSET)


def _name(value: Any) -> str:
    return value.__name__


def _follow_code(node: Node, function: FunctionType) -> list[ModuleType]:
    """Note the names in a function's code. Returns the user's modules that it imports itself."""
    code = node.code = function.__code__
    namespace, texts = function.__globals__, source.texts_in(code)
    node.attributes = {name for inner in source.nested(code) for name in inner.co_names}
    node.hasher.texts |= texts
    names = set(source.global_names(code))
    if not _FROM_TEXT.isdisjoint(node.attributes):
        names |= {word for text in texts for word in re.findall(r"\w+", text)} & namespace.keys()
    names -= {"__file__", "__name__"}
    # A built-in is named too, since a later global of that name would take its place.
    node.edges += [(f"{namespace['__name__']}:{name}", False) for name in sorted(names)]
    loaded = []
    for definition in source.definitions(code):
        for name in sorted(source.imports_in(definition, namespace.get("__package__") or "")):
            module = sys.modules.get(name)
            if module and name not in imported_by_calls:
                loaded += [module] if is_users_module(module) else []
            elif path := source.users_file(name):
                node.files.add(path)
    return loaded


def is_users_module(module: Any) -> bool:
    return isinstance(module, ModuleType) and source.is_users(vars(module))


def _functions_of(member: Any) -> list[FunctionType]:
    if isinstance(member, property):
        parts = [member.fget, member.fset, member.fdel]
    elif isinstance(member, staticmethod | classmethod):
        parts = [member.__func__]
    else:
        parts = [member.func if isinstance(member, cached_property) else member]
    return [part for part in parts if isinstance(part, FunctionType)]


def _is_written(function: FunctionType) -> bool:
    """False for those that a dataclass or the like generates, and for a library's wrappers."""
    return source.is_users(function.__globals__) and function.__code__.co_filename != "<string>"


def _methods(kind: type) -> Iterator[tuple[str, FunctionType]]:
    for name, member in sorted(vars(kind).items()):
        if not name.startswith("__annotate"):
            yield from ((name, each) for each in _functions_of(member) if _is_written(each))


def _class_content(kind: type) -> Any:
    """Its bases and its data. Of its methods, only that one takes the place of something else."""
    data, overrides = {}, []
    for name, member in sorted(vars(kind).items()):
        functions = _functions_of(member)
        if functions and all(map(_is_written, functions)):
            is_special = name.startswith("__") and not name.startswith("__annotate")
            if is_special or any(name in vars(base) for base in kind.__mro__[1:]):
                overrides.append(name)
        elif not _CLASS_MACHINERY.fullmatch(name) and not _is_generated(kind, name, member):
            data[name] = functions or member
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    defaults = [[f.name, *_given(f.default, f.default_factory)] for f in fields]
    return [kind.__bases__, data, overrides, defaults, getattr(kind, "_field_defaults", None)]


def _is_generated(kind: type, name: str, member: Any) -> bool:
    is_slot = type(member).__name__ in ("member_descriptor", "getset_descriptor", "_tuplegetter")
    return is_slot or (issubclass(kind, tuple) and name in ("_make", "_replace", "_asdict"))


def _given(*values: Any) -> list[Any]:
    return [value for value in values if value is not dataclasses.MISSING]


def in_words(label: str) -> str:
    """Returns a label as a message gives it."""
    if label == ARGUMENTS:
        return "its arguments"
    if label == PRECISION:
        return "a library's default precision"
    if label.startswith(FUNCTION) and label.count(STEP) <= 1:
        return "its code"
    first, *steps = label.split(STEP)
    names = [first.removeprefix("__main__:").replace(":", ".")] if ":" in first else []
    for step in steps:
        if step[0] != "<" and (not names or names[-1].rpartition(".")[2] != step):
            names.append(step)
    return f"`{'.'.join(names)}`" if names else "a function that it was given"
