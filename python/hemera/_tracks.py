"""The command tracks as a Python function, which takes and gives arrays."""

import importlib
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hemera import _engine
from hemera._arguments import Backend, Card, Precision, card_and_entries, hardware, text, whole
from hemera._listener import Listener, Progress
from hemera._tables import Column, Library, awkward_for, is_awkward, offsets_of, rows_of, source_of

MOST_MEGABYTES = 1 << 14
FURTHER_TABLES = ("hits", "doublets")
# These identifiers may be too long for a double.
IDENTIFIERS = ("event", "event_id", "hit_id", "measurement_id", "geometry_id")


class Source(NamedTuple):
    """Some events, in the form that the engine takes.

    Attributes:
        name: The path of a file or folder, or else what messages call the arrays.
        columns: A table of pixels or of hits.
        raw: The bytes of a raw file.
        is_one_event: Whether those bytes count as one event, even if they are damaged.
    """

    name: str
    columns: list[Column] | None = None
    raw: NDArray[np.uint8] | None = None
    is_one_event: bool = False


def raw_bytes(data: Any) -> NDArray[np.uint8] | None:
    """Returns the bytes of a buffer, or of a plain array of bytes or 32-bit words. Anything else gives None."""
    if isinstance(data, bytes | bytearray | memoryview):
        return np.frombuffer(data, np.uint8)
    if is_awkward(data) and data.ndim == 1 and str(data.type.content) in ("uint8", "uint32", "int8", "int32"):
        data = importlib.import_module("awkward").to_numpy(data)
    if type(data) in (np.ndarray, np.memmap) and data.ndim == 1 and data.dtype.kind in "iu" and data.itemsize in (1, 4):
        return np.ascontiguousarray(data, data.dtype.newbyteorder("<")).view(np.uint8)
    return None


def has_columns(data: Any) -> bool:
    if is_awkward(data):
        return bool(data.fields)
    return hasattr(data, "keys") or getattr(getattr(data, "dtype", None), "names", None) is not None


def is_list_of_events(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim > 1 or (data.ndim == 1 and data.dtype.kind in "OU")
    return isinstance(data, Iterable)


def table_sources(name: str, data: Any) -> Iterator[Source]:
    """Yields a table as a whole, or event by event if it has lists of identifiers that a double would round."""
    columns = source_of(name, data, with_labels=True)[1] or []
    lists = [column for column in columns if column.offsets is not None]
    long = [each.name for each in lists if each.name in IDENTIFIERS and np.any(np.abs(each.values) >= 2.0**53)]
    if not long:
        yield Source(name, columns)
        return
    for index, _ in enumerate(data[long[0]]):
        event = {column.name: data[column.name][index] for column in lists}
        yield Source(f"{name}[{index}]", source_of(name, event, with_labels=True)[1])


def sources_of(name: str, data: Any, is_item: bool = False) -> Iterator[Source]:
    """Yields the sources of the argument events, or of one item of its list."""
    if isinstance(data, str | os.PathLike):
        yield Source(text(name, data))
    elif is_awkward(data) and type(data).__name__ == "Record":
        yield from table_sources(name, {field: data[field] for field in data.fields})
    elif (raw := raw_bytes(data)) is not None:
        yield Source(name, raw=raw, is_one_event=is_item)
    elif has_columns(data):
        yield from table_sources(name, data)
    elif not is_item and is_list_of_events(data):
        for index, item in enumerate(data):
            yield from sources_of(f"{name}[{index}]", item, is_item=True)
    else:
        found = type(data).__name__ + (f" of {data.dtype}" if isinstance(data, np.ndarray) else "")
        raise TypeError(f"{name} must be a path, bytes, an array of uint8 or uint32, or named columns, not {found}")


def counts_of(texts: Sequence[tuple[bytes, bytes, bytes]], numbers: dict[str, NDArray[np.uint64]]) -> dict[str, Any]:
    """Returns the table of counts. The counts of an event that has failed are -1."""
    status, source, reason = (
        np.array([each.decode(errors="replace") for each in column]) for column in zip(*texts, strict=True)
    )
    counts = {name: np.where(status == "ok", values.astype(np.int64), -1) for name, values in numbers.items()}
    return {"event": np.arange(len(status)), "status": status, **counts, "source": source, "reason": reason}


def column_of(kind: str, numbers: Any, hits: NDArray[np.uint64], ak: Any) -> Any:
    """Converts one of the engine's columns. The names of hits are signed, as indices are, unless one is too large."""
    if kind in ("real", "whole"):
        return numbers if kind == "real" else numbers.astype(np.int64)
    names = hits if np.any(hits >= 2**63) else hits.view(np.int64)
    return names if kind == "hit" else rows_of(names, offsets_of(numbers), ak)


def tracks(
    card: Card,
    events: Any,
    *,
    tables: Iterable[Literal["hits", "doublets"]] = (),
    library: Library | None = None,
    event_memory: int = 2048,
    backend: Backend = None,
    threads: int | None = None,
    precision: Precision = "double",
    progress: Progress = None,
    **entries: Any,
) -> Any:
    """Reconstructs tracks and vertices in a pixel detector.

    An event that cannot be reconstructed gets a status that says why, and the others go on.

    Args:
        card: The path of a card that describes the detector, or its content as a dictionary.
        events: The path of a file or folder; the content of a raw file, as bytes or as an array of uint8 or uint32; or
            the columns of a table of pixels or of hits, as a dictionary, records or an Awkward array. Such a table is
            one event, unless it has a column ``event``, or a list for each event. It may also be a list of any of
            these, in which each item of raw data is exactly one event.
        tables: Further tables to return: "hits" and "doublets".
        library: "np" for dictionaries of NumPy arrays, or "ak" for an Awkward array. By default it is "ak" if the
            events are an Awkward array.
        event_memory: An event that needs more megabytes than this gets the status "too_large".
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        precision: The floating-point precision of the fit: "double" or "float". "mixed" is the same as "float".
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **entries: Entries that override those of the card. A dictionary amends the card's table of that name.

    Returns:
        The tables ``tracks``, ``vertices`` and ``counts``, with the columns that ``hemera tracks`` writes and with all
        digits. With "np", each is a dictionary with the rows of all events, which its column ``event`` tells apart.
        With "ak", there is a record for each event, with lists of tracks and of vertices. Each track has an array of
        ``hits``. An event that has failed has counts of -1, and a ``reason`` beside its ``status``.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card is invalid, or no event can be reconstructed.
        RuntimeError: Anything else has failed, such as a device.
        ImportError: The library is "ak", and the package awkward is not installed.

    Example:
        >>> hits = hemera.read("events/event000000000-hits.csv")
        >>> found = hemera.tracks("examples/tracks/simple.toml", hits, search={"min_pt": 1})
        >>> pt, z = found["tracks"]["pt"], found["vertices"]["z"]
    """
    ak = awkward_for(library, events)
    further = [tables] if isinstance(tables, str) else list(tables)
    if unknown := [name for name in further if name not in FURTHER_TABLES]:
        raise ValueError(f'tables may name "hits" and "doublets", but not {unknown[0]!r}. The others always come')
    if not (sources := list(sources_of("events", events))):
        raise ValueError("events is empty. Give at least one event")
    limit = whole("event_memory", event_memory, 1, MOST_MEGABYTES)
    given = (*card_and_entries(card, entries), sources, "hits" in further, "doublets" in further, limit)
    with Listener(progress) as listener:
        found, outcomes = _engine.tracks(*given, hardware(backend, threads, precision), listener)
    counts = counts_of(*outcomes)
    result: dict[str, Any] = {}
    for table, arrays in found.items():
        columns = {name: column_of(kind, numbers, hits, ak) for name, kind, numbers, hits in arrays}
        rows = np.maximum(counts[table], 0)
        result[table] = (
            ak.unflatten(ak.Array(columns), rows) if ak else {"event": np.repeat(counts["event"], rows), **columns}
        )
    result["counts"] = ak.Array(counts) if ak else counts
    return ak.Array(result) if ak else result
