"""Converts between the engine's tables and the arrays of NumPy, pandas and Awkward."""

import importlib
import itertools
import numbers
import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hemera import _engine
from hemera._arguments import Entries, Files, Reals, entry_range, paths, reals, text
from hemera._listener import Listener

Library = Literal["np", "ak"]


class Column(NamedTuple):
    """One field of all events, in the form that the engine takes.

    Attributes:
        name: The name by which a card refers to the field.
        values: The numbers of all events in one flat array. It is empty for a field of text.
        offsets: If each event has a list, the places in ``values`` at which the lists start, and at which the last
            ends.
        texts: The text of each event, for a field of text or of integers that a double would round.
    """

    name: str
    values: Reals
    offsets: NDArray[np.int64] | None = None
    texts: Sequence[str] = ()


class Source(NamedTuple):
    """The events of a job, in the form that the engine takes: files and patterns, or else columns."""

    files: Sequence[str] = ()
    columns: Sequence[Column] | None = None
    entries: str = ""


def is_awkward(data: Any) -> bool:
    return type(data).__module__.startswith("awkward")


def awkward_for(library: Library | None, data: Any = None) -> Any:
    """Returns the module awkward if results are to be its arrays, and else None. By default they follow the data."""
    if library not in (None, "np", "ak"):
        raise ValueError(f'library must be "np" or "ak", not {library!r}')
    return importlib.import_module("awkward") if library == "ak" or (library is None and is_awkward(data)) else None


def rows_of(values: Any, offsets: NDArray[np.int64], ak: Any) -> Any:
    """Splits a flat array into lists. They are an Awkward array if ``ak`` is that module, or an array of arrays."""
    if ak:
        return ak.unflatten(values, np.diff(offsets))
    ends = offsets.tolist()
    return np.fromiter((values[start:end] for start, end in itertools.pairwise(ends)), object, len(ends) - 1)


def offsets_of(counts: Any) -> NDArray[np.int64]:
    """Turns the lengths of lists into their offsets in a flat array."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def filled(name: str, array: Any) -> Reals:
    """Returns the array as doubles, with NaN in place of each masked value."""
    return reals(name, array.astype(np.float64).filled(np.nan) if hasattr(array, "mask") else array)


def unmasked(array: Any) -> Any:
    """Converts an array of Python numbers and None to floats, with NaN for None. Other arrays stay as they are."""
    if array.dtype != object or not all(is_absent(item) or is_number(item) for item in array.flat):
        return array
    return np.array([np.nan if is_absent(item) else item for item in array.flat], np.float64).reshape(array.shape)


def is_number(item: object) -> bool:
    return isinstance(item, numbers.Real | np.bool_)


def is_absent(item: object) -> bool:
    """Returns whether the item is None, a masked value, pandas' NA, or the NaN that pandas uses for missing text."""
    return item is None or type(item).__name__ in ("MaskedConstant", "NAType") or (is_number(item) and item != item)


def texts_of(array: Any) -> list[str]:
    """Returns each item as valid UTF-8 text, with an empty string for an absent one."""
    encoded = (
        item if isinstance(item, bytes) else b"" if is_absent(item) else str(item).encode(errors="replace")
        for item in array.tolist()
    )
    return [item.decode(errors="replace") for item in encoded]


def single_column(name: str, array: Any, with_labels: bool) -> Iterator[Column]:
    """Yields the column of an array with one number or string for each event, unless the engine has no use for it."""
    numeric = unmasked(array)
    if numeric.dtype.kind not in "fiub":
        # The only text that a fit needs is the status columns that weigh has written.
        if (with_labels or name == "status" or name.endswith("_status")) and numeric.dtype.kind != "c":
            yield Column(name or "x", np.empty(0), None, texts_of(array))
        return
    values = filled(name or "the data", numeric)
    is_rounded = with_labels and array.dtype.kind != "f" and np.any(np.abs(values) >= 2.0**53)
    is_whole = is_rounded and all(is_absent(item) or isinstance(item, numbers.Integral) for item in array.tolist())
    yield Column(name or "x", values, None, texts_of(array) if is_whole else ())


def awkward_columns(name: str, array: Any, with_labels: bool) -> Iterator[Column]:
    """Yields the columns of an Awkward array. A record's fields are named as in NanoAOD: Jet.pt becomes Jet_pt."""
    ak = importlib.import_module("awkward")
    for field in array.fields:
        yield from awkward_columns(f"{name}_{field}" if name else field, array[field], with_labels)
    if array.fields or array.ndim > 2:
        return
    if array.ndim == 1:
        yield from single_column(name, ak.to_numpy(array), with_labels)
        return
    values = ak.to_numpy(ak.flatten(array, axis=1))
    if values.dtype.kind in "fiub":
        counts = ak.to_numpy(ak.fill_none(ak.num(array, axis=1), 0))
        yield Column(name or "x", filled(name, values), offsets_of(counts))


def ragged_column(name: str, lists: Any) -> Iterator[Column]:
    """Yields the column of a sequence with a list for each event, unless those lists hold anything but numbers."""
    rows = [np.empty(0) if is_absent(row) else unmasked(np.asanyarray(row)) for row in lists]
    if all(row.ndim == 1 and row.dtype.kind in "fiub" for row in rows):
        values = np.concatenate([[], *(filled(name, row) for row in rows)])
        yield Column(name or "x", values, offsets_of([len(row) for row in rows]))


def columns_of(name: str, data: Any, with_labels: bool) -> Iterator[Column]:
    """Yields the columns of any supported kind of array or mapping.

    Fields that the engine cannot use are skipped without an error, since it reports any field that a card needs and
    does not find. Those are lists of lists, and text unless ``with_labels`` asks for it.
    """
    if is_awkward(data):
        yield from awkward_columns(name, data, with_labels)
        return
    fields = getattr(getattr(data, "dtype", None), "names", None)
    if fields is None and hasattr(data, "keys") and getattr(data, "ndim", 2) != 1:
        fields = data.keys()
    if fields is not None:
        for field in fields:
            yield from columns_of(f"{name}_{field}" if name else str(field), data[field], with_labels)
        return
    if isinstance(data, list | tuple) and len({np.shape(row) for row in data}) > 1:
        yield from ragged_column(name, data)
        return
    array = np.asanyarray(data)
    if array.ndim == 1 and array.dtype == object and any(np.ndim(row) > 0 for row in array):
        yield from ragged_column(name, array)
    elif array.ndim == 1:
        yield from single_column(name, array, with_labels)
    elif array.ndim == 2 and (array := unmasked(array)).dtype.kind in "fiub":
        if name:
            yield Column(name, filled(name, array).ravel(), offsets_of(np.full(len(array), array.shape[1])))
        else:
            yield from (Column(f"x{index}", filled("the data", column)) for index, column in enumerate(array.T))


def source_of(name: str, data: Any, with_labels: bool = False) -> tuple[str, list[Column] | None]:
    """Returns (path, None) if the data are a file, and ("", columns) if they are arrays."""
    if data is None:
        return "", None
    if isinstance(data, str | os.PathLike):
        return text(name, data), None
    if hasattr(data, "num_entries"):
        raise TypeError(f"{name} must be arrays, and not a tree. Give tree.arrays(), with the branches that are needed")
    if columns := list(columns_of("", data, with_labels)):
        return "", columns
    found = f"{data.dtype} of the shape {data.shape}" if isinstance(data, np.ndarray) else type(data).__name__
    raise TypeError(f"{name} must be a file, or arrays of real numbers with an entry for each event, not {found}")


def joined_source_of(name: str, data: Any, entries: Entries, with_labels: bool = False) -> Source:
    """Returns the source of a job that also takes a list of files, and a range of entries."""
    if isinstance(data, list | tuple) and data and all(isinstance(each, str | os.PathLike) for each in data):
        return Source(paths(name, data), None, entry_range(entries))
    path, columns = source_of(name, data, with_labels)
    return Source([path] if path else [], columns, entry_range(entries))


def exact_integers(digits: Any) -> Any:
    """Converts strings of digits to 64-bit integers. All stay strings if one is missing or too large."""
    if np.all(digits != ""):
        integers = [int(each) for each in digits]
        for kind in (np.int64, np.uint64):
            if np.iinfo(kind).min <= min(integers) and max(integers) <= np.iinfo(kind).max:
                return np.array(integers, kind)
    return digits


def read(
    path: Files,
    fields: Sequence[str] | None = None,
    *,
    entries: Entries = None,
    tree: str = "",
    library: Library = "np",
) -> Any:
    """Reads an event file or a table into arrays, laid out as uproot would return them.

    Args:
        path: A CSV, LHE, HepMC3, LHCO, .npy or ROOT file, or the result of a job that wrote one. A list of them, or
            a pattern such as ``"run*.root"``, is read as one table.
        fields: The names of the fields to read. By default all are read.
        entries: The entries to read, counted from 0 over all files, as a range, a slice or a pair (first, end).
        tree: The name of the TTree or RNTuple, if a ROOT file has several.
        library: "np" for a dictionary of NumPy arrays, or "ak" for an Awkward array.

    Returns:
        An array for each field, with one entry for each event. With "np", a field that has a list in each event is an
        array of arrays. A missing number is NaN. A column with a word or a leading zero comes as text, True and False
        come as booleans, and whole numbers above 2**53 come as exact integers.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The file is unreadable or damaged, or lacks one of the fields.
        ImportError: The library is "ak", and the package awkward is not installed.
    """
    ak = awkward_for(library)
    names = (
        None
        if fields is None
        else [text("a field", field) for field in ([fields] if isinstance(fields, str) else fields)]
    )
    arrays: dict[str, Any] = {}
    with Listener(False) as listener:
        columns = _engine.read(paths("path", path), entry_range(entries), text("tree", tree), names, listener)
    for name, kind, values, offsets, cells in columns:
        column: Any = values.astype(np.int64) if kind == "whole" and np.all(np.abs(values) < 2.0**63) else values
        if kind in ("text", "digits"):
            column = np.array([cell.decode(errors="replace") for cell in cells], str)
            column = exact_integers(column) if kind == "digits" else column
        elif kind == "flag" and not np.isnan(values).any():
            column = values.astype(bool)
        elif offsets is not None:
            column = rows_of(column, offsets, ak)
        arrays[name.decode(errors="replace")] = column
    return ak.Array(arrays) if ak else arrays
