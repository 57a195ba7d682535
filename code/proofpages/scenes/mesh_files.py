"""Reads PLY and STL files, as text or binary."""

import io
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from proofpages.scenes.scene import Array, check_count, read_file

MAX_VERTICES = 200_000
MAX_TRIANGLES = 200_000
SIMPLIFY = "Simplify the mesh first."

# PLY's types, in both of their spellings, as `struct` writes them.
_TYPES = {
    "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I",
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "float": "f", "double": "d", "float32": "f", "float64": "d",
}  # fmt: skip
_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])


@dataclass(frozen=True)
class Mesh:
    vertices: Array
    faces: Any
    colors: Array | None = None
    colored_by_face: bool = False


@dataclass
class _Element:
    count: int
    # By name: the type of a list's length, or nothing for one value; and the type of the values.
    properties: dict[str, tuple[str, str]] = field(default_factory=dict)
    columns: dict[str, list[Any]] = field(default_factory=dict)


def read(path: Path) -> Mesh:
    content = read_file(path)
    if content.lstrip().startswith(b"ply"):
        return _read_ply(content, path)
    if path.suffix.lower() == ".stl":
        return _read_stl(content, path)
    raise ValueError(f"{path} is not a PLY or STL file. Export the mesh as one of those.")


def _read_stl(content: bytes, path: Path) -> Mesh:
    count = int.from_bytes(content[80:84], "little")
    # Binary files may start with "solid" too, so their size decides.
    if len(content) >= 84 + count * _STL_FACET.itemsize:
        check_count(count, MAX_TRIANGLES, f"triangles in {path}", SIMPLIFY)
        corners = np.frombuffer(content, _STL_FACET, count, 84)["corners"].reshape(-1, 3)
    else:
        rows = []
        for number, line in enumerate(io.BytesIO(content.lower()), 1):
            if (words := line.split())[:1] == [b"vertex"]:
                try:
                    x, y, z = map(float, words[1:])
                except ValueError:
                    raise ValueError(f"{path}:{number}: a vertex needs three numbers.") from None
                rows.append((x, y, z))
                check_count(len(rows) // 3, MAX_TRIANGLES, f"triangles in {path}", SIMPLIFY)
        if len(rows) % 3 or not re.search(rb"(?i)end ?solid", content[-1000:]):
            raise ValueError(f"{path} is cut short, or is not an STL file. Export it again.")
        corners = np.array(rows).reshape(-1, 3)
    # STL repeats a vertex in each of its triangles.
    rows_by_corner: dict[tuple[float, ...], int] = {}
    faces = [rows_by_corner.setdefault(tuple(at), len(rows_by_corner)) for at in corners.tolist()]
    return Mesh(np.array(list(rows_by_corner)), np.reshape(faces, (-1, 3)))


def _read_ply(content: bytes, path: Path) -> Mesh:
    stream = io.BytesIO(content)
    order, elements = _read_header(stream, path)
    vertex, face = elements.get("vertex", _Element(0)), elements.get("face", _Element(0))
    if not all(vertex.properties.get(axis, "?")[0] == "" for axis in "xyz"):
        raise ValueError(f"{path} has no vertices with x, y and z. Export it again.")
    corners = next((name for name in face.properties if name.startswith("vertex_ind")), "")
    if (face.count and not corners) or "tristrips" in elements:
        raise ValueError(f"{path} does not list its faces' vertex_indices. Export it again.")
    check_count(vertex.count, MAX_VERTICES, f"vertices in {path}", SIMPLIFY)
    check_count(face.count, MAX_TRIANGLES, f"faces in {path}", SIMPLIFY)

    take = _binary_reader(stream, order) if order else _text_reader(stream)
    for name, element in elements.items():
        element.columns = {key: [] for key in element.properties}
        for index in range(element.count if element.properties else 0):
            try:
                for key, (length, kind) in element.properties.items():
                    value = take(kind, int(take(length, 1)[0])) if length else take(kind, 1)[0]
                    element.columns[key].append(value)
            except (ValueError, OverflowError, struct.error):
                line = content.count(b"\n", 0, stream.tell() - 1) + 1
                where = path if order else f"{path}:{line}"
                raise ValueError(
                    f"{where}: {name} {index} of {element.count:,} is missing or damaged. "
                    "Export the file again."
                ) from None
    vertices = np.column_stack([vertex.columns[axis] for axis in "xyz"])
    faces = face.columns.get(corners, [])
    if (colors := _colors(vertex)) is not None:
        return Mesh(vertices, faces, colors)
    return Mesh(vertices, faces, _colors(face), colored_by_face=True)


def _read_header(stream: io.BytesIO, path: Path) -> tuple[str, dict[str, _Element]]:
    elements: dict[str, _Element] = {}
    order, element = "", _Element(0)
    for number, line in enumerate(stream, 1):
        match line.decode("latin-1").split():
            case ["end_header"]:
                return order, elements
            case [] | ["ply"] | ["comment" | "obj_info", *_]:
                pass
            case ["format", name, _] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, count] if count.isdecimal():
                element = elements[name] = _Element(int(count))
            case ["property", kind, name] if kind in _TYPES:
                element.properties[name] = ("", _TYPES[kind])
            case ["property", "list", length, kind, name] if {length, kind} <= _TYPES.keys():
                element.properties[name] = (_TYPES[length], _TYPES[kind])
            case _:
                raise ValueError(f"{path}:{number}: a PLY header cannot hold {line[:60]!r}.")
    raise ValueError(f"{path} is cut short: it has no end_header. Export it again.")


def _binary_reader(stream: io.BytesIO, order: str) -> Callable[[str, int], Any]:
    def take(kind: str, count: int) -> Any:
        layout = f"{order}{count}{kind}"
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))

    return take


def _text_reader(stream: io.BytesIO) -> Callable[[str, int], Any]:
    words = (word for line in stream for word in line.split())
    # At the end of the file, float refuses the empty word.
    return lambda kind, count: [float(next(words, b"")) for _ in range(count)]


def _colors(element: _Element) -> Array | None:
    for prefix in ("", "diffuse_"):
        names = [prefix + channel for channel in ("red", "green", "blue")]
        if element.count and all(name in element.columns for name in names):
            colors = np.column_stack([element.columns[name] for name in names])
            return colors / {"B": 255, "H": 65535}.get(element.properties[names[0]][1], 1)
    return None
