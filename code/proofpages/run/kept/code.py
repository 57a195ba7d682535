"""A function's code: whose it is, the names that it uses, and a digest of what it means."""

import ast
import copy
import dis
import linecache
import warnings
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

from proofpages.disk import digest
from proofpages.run.inputs.callers import owner
from proofpages.run.inputs.files import MISSING
from proofpages.syntax import Definition, first_line, outline, statements

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def is_users(namespace: Mapping[str, Any]) -> bool:
    """Whether these are the globals of the post, or of a module that is no installed package's."""
    return namespace.get("__name__") == "__main__" or owner(_file_of(namespace)) == "user"


def _file_of(namespace: Mapping[str, Any]) -> str:
    # A package with no __init__.py has only folders.
    folders = namespace.get("__path__") or ["<none>"]
    return str(namespace.get("__file__") or next(iter(folders), "<none>"))


def nested(code: CodeType) -> Iterator[CodeType]:
    """Yields the code, and that of every function inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@cache
def global_names(code: CodeType) -> list[str]:
    """Returns the globals that the code may read or set."""
    steps = (step for inner in nested(code) for step in dis.get_instructions(inner))
    using = ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "DELETE_GLOBAL")
    return sorted({step.argval for step in steps if step.opname in using})


def texts_in(code: CodeType) -> set[str]:
    """Returns the strings that the code spells out."""
    constants = (constant for inner in nested(code) for constant in inner.co_consts)
    flat = (each for c in constants for each in (c if isinstance(c, tuple | frozenset) else [c]))
    return {each for each in flat if isinstance(each, str)}


def imports_in(tree: ast.AST, package: str) -> set[str]:
    """Returns every name that may be a module which this code imports, with its packages."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names |= {f"{module}.{alias.name}" for alias in node.names}
    return {name.rsplit(".", up)[0] for name in names for up in range(name.count(".") + 1)}


def users_file(module: str) -> Path | None:
    """Returns the file of one of the user's modules, without importing it or its package."""
    spec, folders = None, None
    for word in module.split("."):
        spec = PathFinder.find_spec(word, folders)
        if spec is None:
            return None
        locations = spec.submodule_search_locations or []
        folders = list(getattr(locations, "_path", locations))
    origin = str(spec and spec.origin)
    return Path(origin).absolute() if origin.endswith(".py") and owner(origin) == "user" else None


class _Bare(ast.NodeTransformer):
    """Leaves out docstrings, and the `keep` decorator, whose limit changes no result."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.decorator_list = [each for each in node.decorator_list if not _is_keep(each)]
        return self.generic_visit(node)


def _is_keep(decorator: ast.expr) -> bool:
    name = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return name.rpartition(".")[2] == "keep"


def _meaning(nodes: list[Any]) -> str:
    return digest(outline(_Bare().visit(ast.Module(copy.deepcopy(nodes), []))))


@lru_cache(256)
def _tree(source: str | bytes) -> ast.Module:
    return ast.Module(statements(source) or [], [])


@lru_cache(256)
def _compiled(source: str) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        module = compile(_tree(source), "", "exec", dont_inherit=True)
    return set(map(_bytecode, nested(module)))


def _bytecode(code: CodeType) -> str:
    """Unlike the source's digest, this differs between versions of Python."""
    parts = []
    for inner in nested(code):
        values = [each for each in inner.co_consts if not isinstance(each, CodeType)]
        values = [sorted(map(repr, v)) if isinstance(v, frozenset) else v for v in values]
        parts.append((inner.co_code, inner.co_names, inner.co_varnames, values))
    return digest(repr(parts))


def definitions(code: CodeType) -> list[Function]:
    """Returns the source of a function: several if lambdas share a line, or none if it is lost."""
    linecache.checkcache(code.co_filename)
    return _definitions(code, "".join(linecache.getlines(code.co_filename)))


@lru_cache(4096)
def _definitions(code: CodeType, source: str) -> list[Function]:
    is_module = code.co_filename.endswith(".py") and Path(code.co_filename).exists()
    # A module may have been edited since it was imported.
    if is_module and _bytecode(code) not in _compiled(source):
        return []
    functions = (node for node in ast.walk(_tree(source)) if isinstance(node, Function))
    return [node for node in functions if _start(node) == (code.co_name, code.co_firstlineno)]


def _start(node: Function) -> tuple[str, int]:
    if isinstance(node, ast.Lambda):
        return "<lambda>", node.lineno
    return node.name, first_line(node)


def code_digest(code: CodeType, *, alone: bool = False) -> str:
    """Returns a digest in which comments, docstrings and layout have no part.

    Unless `alone`, the lambdas that share a line also share a digest.
    """
    nodes = definitions(code)
    if alone and len(nodes) > 1:
        # Of lambdas inside each other, the innermost comes last.
        nodes = [node for node in nodes if _holds(node, code)][-1:]
    return _meaning(nodes) if nodes else _bytecode(code)


def _holds(node: Function, code: CodeType) -> bool:
    """Whether some step of the code lies in this lambda's body."""
    if not isinstance(node, ast.Lambda):
        return False
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    spans = (span for span in code.co_positions() if None not in span)
    return any(start <= (line, left) and (last, right) <= end for line, last, left, right in spans)


def file_tree(path: Path) -> ast.Module:
    """Returns a module's syntax tree, which is empty if the file is missing or no Python."""
    return _tree(path.read_bytes() if path.is_file() else b"")


def part_digest(path: Path, name: str) -> str:
    """Returns the digest of one top-level function in a file, or with no name, of all the rest.

    The rest includes the classes, and each function that it names, since that ran on import.
    """
    if not path.is_file():
        return MISSING
    body = file_tree(path).body
    functions = [node for node in body if isinstance(node, Function)]
    if name:
        return _meaning([node for node in functions if _start(node)[0] == name])
    rest = [node for node in body if node not in functions]
    for statement in rest:  # The list grows as it is read.
        named = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        rest += [f for f in functions if _start(f)[0] in named and f not in rest]
    return _meaning(rest)


def top_functions(path: Path) -> dict[str, bool]:
    """Returns the names of a file's top-level functions, with whether each is decorated."""
    body = (node for node in file_tree(path).body if isinstance(node, Definition))
    return {node.name: bool(node.decorator_list) for node in body if isinstance(node, Function)}
