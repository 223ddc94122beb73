"""Checks the arguments of the public functions, and turns keywords into the entries of a card.

Each check takes the argument's name for its error message, and returns the value in the form that the engine needs.
"""

import json
import numbers
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

FilePath = str | os.PathLike[str]
Card = FilePath | Mapping[str, Any] | None
Backend = Literal["cpu", "cuda", "opencl", "all"] | None
Precision = Literal["double", "mixed", "float"]
Files = FilePath | Sequence[FilePath]
Entries = range | slice | tuple[int, int] | None
Reals = NDArray[np.float64]

MOST_THREADS = 4096


def text(name: str, value: object) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string or a path, not {type(value).__name__}")
    if "\0" in value:
        raise ValueError(f"{name} has a null character")
    return value


def number(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def whole(name: str, value: object, least: int, greatest: int) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if not least <= int(value) <= greatest:
        raise ValueError(f"{name} must be from {least} to {greatest}, not {value}")
    return int(value)


def paths(name: str, value: object) -> list[str]:
    """Returns one path or pattern, or a list of them, as a list."""
    found = [text(name, each) for each in (value if isinstance(value, list | tuple) else [value])]
    if not found:
        raise ValueError(f"{name} is an empty list. Give at least one file")
    return found


def entry_range(value: Entries) -> str:
    """Returns a range of entries as FIRST:END, or "" for all entries."""
    if value is None:
        return ""
    if isinstance(value, tuple | list) and len(value) == 2:
        value = slice(*value)
    if not isinstance(value, range | slice):
        raise TypeError(f"entries must be a range, a slice or a pair (first, end), not {type(value).__name__}")
    if value.step not in (None, 1):
        raise ValueError("entries must have no step")
    return ":".join("" if end is None else str(whole("entries", end, 0, 2**63)) for end in (value.start, value.stop))


def named_numbers(name: str, values: Mapping[str, float] | None) -> dict[str, float]:
    if values is not None and not isinstance(values, Mapping):
        raise TypeError(f"{name} must be a dictionary, not {type(values).__name__}")
    return {text(f"a key of {name}", key): number(key, value) for key, value in (values or {}).items()}


def reals(name: str, values: Any) -> Reals:
    """Returns a C-contiguous array of doubles. An array that already is one is not copied."""
    if np.ma.is_masked(values):  # type: ignore[no-untyped-call, unused-ignore]
        raise ValueError(f"{name} has masked values. Select or fill them first")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be an array with equally long rows") from error
    if array.dtype.kind not in "fiub":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    return np.require(array, np.float64, ["C", "A"])


def hardware(backend: Backend, threads: int | None, precision: Precision = "double") -> tuple[str, int, str]:
    """Returns the choice of hardware as the engine takes it, where "" and 0 stand for the defaults."""
    count = 0 if threads is None else whole("threads", threads, 1, MOST_THREADS)
    return text("backend", "" if backend is None else backend), count, text("precision", precision)


def as_toml(key: str, value: object) -> str:
    """Writes a Python value as a TOML value. The key is only used in error messages."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return json.dumps(text(key, value), ensure_ascii=False)
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, Mapping):
        pairs = (f"{as_toml(key, str(name))} = {as_toml(f'{key}.{name}', entry)}" for name, entry in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(as_toml(key, entry) for entry in value) + "]"
    raise TypeError(f"{key} must be a number, string, list or dictionary, not {type(value).__name__}")


def flattened(key: str, value: object) -> Iterator[tuple[str, object]]:
    """Splits nested dictionaries into entries with dotted keys, so that they amend the card's tables.

    A dictionary of cuts stays whole, because it replaces all the cuts of the card. A result stands for its file.
    """
    if (
        not isinstance(value, Mapping)
        or isinstance(value, os.PathLike)
        or not value
        or key.rpartition(".")[2] == "cuts"
    ):
        yield key, value
        return
    for name, entry in value.items():
        yield from flattened(f"{key}.{name}", entry)


def card_and_entries(
    card: Card,
    keywords: Mapping[str, Any],
    merges_tables: bool = False,
    flatten: Callable[[str, object], Iterator[tuple[str, object]]] = flattened,
) -> tuple[str, list[tuple[str, str]]]:
    """Returns the path of the card, or "" if there is none, and the entries that override it as (key, TOML) pairs.

    Dictionaries are flattened, unless ``merges_tables`` says that the command itself merges them into the card.
    """
    given = [*(card.items() if isinstance(card, Mapping) else ()), *keywords.items()]
    given = [
        (key, {"name": value} if key == "model" and not isinstance(value, Mapping) else value)
        for key, value in given
        if value is not None
    ]
    if not merges_tables:
        given = [pair for key, value in given for pair in flatten(key, value)]
    path = "" if card is None or isinstance(card, Mapping) else text("card", card)
    return path, [(text("a key", key), as_toml(key, value)) for key, value in given]
