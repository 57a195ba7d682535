"""Tensors, DataFrames and sparse matrices, taken apart into plain data and put together again.

A library is looked at only if the post has imported it.
"""

import io
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

Parts = tuple[str, list[Any]]
_UNKNOWN: Parts = ("", [])
_NUMPY_LACKS = ("torch.bfloat16", "torch.float8")


def taken_apart(value: Any) -> Parts:
    """Returns the name of the value's kind, and its parts. The name is empty if it is unknown."""
    for name, take_apart in _LIBRARIES.items():
        parts = take_apart(sys.modules[name], value) if sys.modules.get(name) else _UNKNOWN
        if parts[0]:
            return parts
    return _UNKNOWN


def put_together(name: str, parts: list[Any]) -> Any:
    """Returns the value that had these parts. A tensor comes back on the default device."""
    library, _, kind = name.rpartition(".")
    return _MAKERS[name if name in _MAKERS else library](import_module(library), kind, *parts)


def _torch(torch: Any, value: Any) -> Parts:
    if type(value) is torch.Size:
        return "torch.Size", [list(value)]
    if type(value) not in (torch.Tensor, torch.nn.Parameter):
        return _UNKNOWN
    if value.layout is not torch.strided or value.is_quantized or value.is_meta:
        return _UNKNOWN
    tensor, dtype = value.detach(), str(value.dtype)
    if dtype.startswith(_NUMPY_LACKS):
        tensor = tensor.float()
    return "torch.Tensor", [tensor.numpy(force=True), dtype.removeprefix("torch.")]


def _tensorflow(tf: Any, value: Any) -> Parts:
    if not isinstance(value, tf.Variable | tf.Tensor) or not hasattr(value, "numpy"):
        return _UNKNOWN
    # Such a tensor is only a handle, as that of a dataset is.
    if not value.dtype.is_numpy_compatible:
        return _UNKNOWN
    dtype = object if value.dtype == tf.string else None
    return "tensorflow.Tensor", [np.asarray(value.numpy(), dtype)]


def _jax(jax: Any, value: Any) -> Parts:
    if not isinstance(value, jax.Array):
        return _UNKNOWN
    if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        data = np.asarray(jax.random.key_data(value))
        return "jax.key", [data, str(jax.random.key_impl(value))]
    return "jax.Array", [np.asarray(value)]


def _polars(polars: Any, value: Any) -> Parts:
    if type(value) is polars.Series:
        return "polars.Series", [value.to_frame()]
    if type(value) is not polars.DataFrame or polars.Object in value.dtypes:
        return _UNKNOWN
    return "polars.DataFrame", [value.rechunk().write_ipc(None).getvalue()]  # Arrow's file format


def _sparse(sparse: Any, value: Any) -> Parts:
    if not sparse.issparse(value) or value.ndim != 2:
        return _UNKNOWN
    entries = value.tocoo()
    parts = [entries.data, entries.row, entries.col, tuple(map(int, entries.shape))]
    return f"scipy.sparse.{type(value).__name__}", parts


def _pandas(pd: Any, value: Any) -> Parts:
    kind = type(value)
    if kind is pd.DataFrame:
        columns = [_column(value.iloc[:, at]) for at in range(value.shape[1])]
        return "pandas.DataFrame", [columns, value.index, value.columns, dict(value.attrs)]
    if kind is pd.Series:
        return "pandas.Series", [_column(value), value.index, value.name, dict(value.attrs)]
    if kind is pd.RangeIndex:
        return "pandas.RangeIndex", [value.start, value.stop, value.step, value.name]
    if kind is pd.MultiIndex:
        return "pandas.MultiIndex", [list(value.levels), list(value.codes), list(value.names)]
    if isinstance(value, pd.Index):
        steps = value.freqstr if kind in (pd.DatetimeIndex, pd.TimedeltaIndex) else None
        return "pandas.Index", [_column(value), value.name, steps]
    if kind is pd.Categorical:
        return "pandas.Categorical", [value.codes, value.categories, bool(value.ordered)]
    if kind is pd.arrays.DatetimeArray and value.tz:
        return "pandas.DatetimeArray", [np.asarray(value.tz_convert(None)), str(value.tz)]
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return "pandas.array", [list(value.astype(object)), str(value.dtype)]
    return _pandas_scalar(pd, value)


def _pandas_scalar(pd: Any, value: Any) -> Parts:
    kind = type(value)
    if value is pd.NA or value is pd.NaT:
        return "pandas.missing", ["NA" if value is pd.NA else "NaT"]
    if kind is pd.Timestamp:
        return "pandas.Timestamp", [value.to_datetime64(), value.tz and str(value.tz)]
    if kind is pd.Timedelta:
        return "pandas.Timedelta", [value.to_timedelta64()]
    if kind is pd.Period:
        return "pandas.Period", [value.ordinal, value.freqstr]
    if kind is pd.Interval:
        return "pandas.Interval", [value.left, value.right, value.closed]
    return _UNKNOWN


def _column(values: Any) -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _series(pd: Any, _: str, column: Any, index: Any, name: Any, attrs: Any) -> Any:
    series = pd.Series(column, index, column.dtype, name)
    series.attrs = attrs
    return series


def _frame(pd: Any, _: str, columns: Any, index: Any, names: Any, attrs: Any) -> Any:
    numbered = {at: pd.Series(column, dtype=column.dtype) for at, column in enumerate(columns)}
    frame = pd.DataFrame(numbered, index=range(len(index)))
    frame.index, frame.columns, frame.attrs = index, names, attrs
    return frame


def _index(pd: Any, _: str, column: Any, name: Any, steps: str | None) -> Any:
    index = pd.Index(column, column.dtype, name=name, tupleize_cols=False)
    return type(index)(index, freq=steps) if steps else index


def _in_zone(moments: Any, zone: str | None) -> Any:
    return moments.tz_localize("UTC").tz_convert(zone) if zone else moments


def _sparse_matrix(sparse: Any, kind: str, data: Any, rows: Any, columns: Any, shape: Any) -> Any:
    return getattr(sparse, kind)(sparse.coo_array((data, (rows, columns)), shape))


_LIBRARIES: dict[str, Callable[[Any, Any], Parts]] = {
    "pandas": _pandas,
    "torch": _torch,
    "tensorflow": _tensorflow,
    "jax": _jax,
    "polars": _polars,
    "scipy.sparse": _sparse,
}
# Each takes the library, the kind's own name, and the parts.
_MAKERS: dict[str, Callable[..., Any]] = {
    "torch.Size": lambda torch, _, sizes: torch.Size(sizes),
    "torch.Tensor": lambda torch, _, array, dtype: torch.tensor(array).to(getattr(torch, dtype)),
    "tensorflow.Tensor": lambda tf, _, array: tf.constant(array),
    "jax.Array": lambda jax, _, array: jax.device_put(array),
    "jax.key": lambda jax, _, data, method: jax.random.wrap_key_data(data, impl=method),
    "polars.Series": lambda polars, _, frame: frame.to_series(),
    "polars.DataFrame": lambda polars, _, content: polars.read_ipc(io.BytesIO(content)),
    "scipy.sparse": _sparse_matrix,
    "pandas.DataFrame": _frame,
    "pandas.Series": _series,
    "pandas.Index": _index,
    "pandas.RangeIndex": lambda pd, _, *parts: pd.RangeIndex(*parts[:3], name=parts[3]),
    "pandas.MultiIndex": lambda pd, _, *parts: pd.MultiIndex(*parts[:2], names=parts[2]),
    "pandas.Categorical": lambda pd, _, *parts: pd.Categorical.from_codes(*parts),
    "pandas.DatetimeArray": lambda pd, _, moments, zone: _in_zone(pd.array(moments), zone),
    "pandas.array": lambda pd, _, items, dtype: pd.array(items, dtype),
    "pandas.missing": lambda pd, _, name: pd.NA if name == "NA" else pd.NaT,
    "pandas.Timestamp": lambda pd, _, moment, zone: _in_zone(pd.Timestamp(moment), zone),
    "pandas.Timedelta": lambda pd, _, span: pd.Timedelta(span),
    "pandas.Period": lambda pd, _, ordinal, steps: pd.Period(ordinal=ordinal, freq=steps),
    "pandas.Interval": lambda pd, _, *parts: pd.Interval(*parts),
}
