"""Python code reduced to its meaning, so that comments and layout are free."""

import ast
import threading
import warnings

from proofpages.disk import digest

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
# Neither `catch_warnings` nor the parser of some releases of Python 3.11 is safe across threads.
_PARSING = threading.RLock()


def parse(code: str | bytes) -> ast.Module:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(code)


def parse_expression(code: str) -> ast.Expression:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(code, mode="eval")


def statements(code: str | bytes) -> list[ast.stmt] | None:
    """The statements of a piece of code, which may be indented, or None if it is not Python."""
    try:
        return parse(code).body
    except IndentationError:
        if isinstance(code, str) and not code.startswith("if 1:\n"):
            outer = statements(f"if 1:\n{code}") or []
            if len(outer) == 1 and isinstance(outer[0], ast.If):
                return outer[0].body
    except (SyntaxError, ValueError):
        pass
    return None


def outline(node: object) -> str:
    """Like `ast.dump`, but the same on every Python: fields that are empty are left out."""
    if isinstance(node, list):
        return f"[{','.join(map(outline, node))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    match node:
        case ast.Expr(ast.Constant(str(docstring))):
            return f"Doc({docstring.split()})"
        case ast.Constant(value):
            return repr(value)
        case ast.JoinedStr(values):
            return "f" + outline([v for v in values if getattr(v, "value", None) != ""])
    fields = (f"{k}={outline(v)}" for k, v in ast.iter_fields(node) if v is not None and v != [])
    return f"{type(node).__name__}({','.join(fields)})"


def meaning(code: str | bytes) -> str:
    """A digest of the syntax tree. Code that is not Python counts line by line."""
    if (body := statements(code)) is not None:
        return digest(outline(body))
    return digest(repr([line.rstrip() for line in code.splitlines() if line.strip()]))


def first_line(node: ast.stmt) -> int:
    decorators = node.decorator_list if isinstance(node, Definition) else []
    return decorators[0].lineno if decorators else node.lineno
