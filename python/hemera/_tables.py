"""Between the engine's tables and the arrays of NumPy and Awkward."""

import importlib
import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hemera import _engine
from hemera._arguments import FilePath, Reals, reals, text

Library = Literal["np", "ak"]
# A name, the values, and for a list the offsets at which each entry's start.
Column = tuple[str, Reals, NDArray[np.int64] | None]


def offsets_of(counts: Any) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def awkward_columns(name: str, array: Any) -> Iterator[Column]:
    """A record's fields are named as in NanoAOD: Jet.pt becomes Jet_pt."""
    ak = importlib.import_module("awkward")
    for field in array.fields:
        yield from awkward_columns(f"{name}_{field}" if name else field, array[field])
    if array.fields or array.ndim > 2:
        return
    if array.ndim == 2:
        array = ak.fill_none(array, [], axis=0)
    values = ak.to_numpy(ak.flatten(array, axis=1) if array.ndim == 2 else array)
    if values.dtype.kind in "fiub":
        offsets = offsets_of(ak.to_numpy(ak.num(array, axis=1))) if array.ndim == 2 else None
        numbers = values.astype(np.float64, copy=False)
        yield name or "x", reals(name, numbers.filled(np.nan) if hasattr(numbers, "mask") else numbers), offsets


def columns_of(name: str, data: Any) -> Iterator[Column]:
    """Text, and lists of lists, are passed over: the engine names any field that it then misses."""
    if type(data).__module__.startswith("awkward"):
        yield from awkward_columns(name, data)
        return
    fields = getattr(getattr(data, "dtype", None), "names", None)
    if fields is None and hasattr(data, "keys") and getattr(data, "ndim", 2) != 1:
        fields = data.keys()
    if fields is not None:
        for field in fields:
            yield from columns_of(f"{name}_{field}" if name else str(field), data[field])
        return
    is_ragged = isinstance(data, list | tuple) and len({np.shape(row) for row in data}) > 1
    array = data if is_ragged else np.asanyarray(data)
    if is_ragged or (array.dtype == object and array.ndim == 1):
        rows = [np.asarray(row) for row in array]
        if all(row.ndim == 1 and row.dtype.kind in "fiub" for row in rows):
            yield name or "x", reals(name, np.concatenate([[], *rows])), offsets_of([len(row) for row in rows])
    elif array.dtype.kind in "fiub" and array.ndim == 1:
        yield name or "x", reals(name or "the data", array), None
    elif array.dtype.kind in "fiub" and array.ndim == 2 and name:
        yield name, reals(name, array).ravel(), offsets_of(np.full(len(array), array.shape[1]))
    elif array.dtype.kind in "fiub" and array.ndim == 2:
        yield from ((f"x{index}", reals("the data", column), None) for index, column in enumerate(array.T))


def source_of(name: str, data: Any) -> tuple[str, list[Column] | None]:
    """A file, or else columns."""
    if data is None:
        return "", None
    if isinstance(data, str | os.PathLike):
        return text(name, data), None
    if hasattr(data, "num_entries"):
        raise TypeError(f"{name} must be arrays, and not a tree. Give tree.arrays(), with the branches that are needed")
    if columns := list(columns_of("", data)):
        return "", columns
    found = f"{data.dtype} of the shape {data.shape}" if isinstance(data, np.ndarray) else type(data).__name__
    raise TypeError(f"{name} must be a file, or arrays of real numbers with an entry for each event, not {found}")


def read(path: FilePath, fields: Sequence[str] | None = None, *, tree: str = "", library: Library = "np") -> Any:
    """The fields of a CSV, LHE, HepMC3, LHCO, .npy or ROOT file, laid out as uproot would give them.

    "np" gives a dictionary of NumPy arrays, and "ak" an Awkward array. An absent number is NaN.
    """
    if library not in ("np", "ak"):
        raise ValueError(f'library must be "np" or "ak", not {library!r}')
    names = (
        None
        if fields is None
        else [text("a field", field) for field in ([fields] if isinstance(fields, str) else fields)]
    )
    ak = importlib.import_module("awkward") if library == "ak" else None
    arrays: dict[str, Any] = {}
    for name, kind, values, offsets, cells in _engine.read(text("path", path), text("tree", tree), names):
        column: Any = values.astype(np.int64) if kind == "whole" and np.all(np.abs(values) < 2.0**63) else values
        if kind == "text":
            column = np.array([cell.decode(errors="replace") for cell in cells], str)
        elif offsets is not None and ak:
            column = ak.unflatten(column, np.diff(offsets))
        elif offsets is not None:
            rows = (column[start:end] for start, end in zip(offsets[:-1], offsets[1:], strict=True))
            column = np.fromiter(rows, object, len(offsets) - 1)
        arrays[name.decode(errors="replace")] = column
    return ak.Array(arrays) if ak else arrays
