"""Turns histograms from NumPy, hist, boost-histogram and uproot into the tables of a fit card.

Objects are read by the protocol of the Unified Histogram Interface (UHI). Their underflow and overflow are left out.
"""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hemera._arguments import Card, Entries, Reals, card_and_entries, flattened, reals
from hemera._tables import Source, joined_source_of

Table = dict[str, Any]
GivenCard = tuple[str, list[tuple[str, str]]]

TABLE_KEYS = {"edges", "contents", "variances"}


def is_histogram_object(value: object) -> bool:
    # The class is asked, since some tables take any name for a field's, and hist's objects get their axes late.
    return callable(getattr(type(value), "variances", None)) and hasattr(value, "axes")


def edges_of(key: str, axis: Any) -> Reals:
    """Returns the edges of an axis. As in hist, the bin of a whole number n reaches from n to n + 1."""
    bins = list(axis)
    if not axis.traits.discrete:
        return np.array([bins[0][0], *(high for _, high in bins)], np.float64)
    if isinstance(bins[0], str) or np.any(np.diff(bins) != 1):
        raise ValueError(f"{key} has an axis of categories. Select one, or give the pair (contents, edges)")
    return np.arange(bins[0], bins[-1] + 2, dtype=np.float64)


def table_of_object(key: str, histogram: Any, needs_variances: bool) -> Table:
    if histogram.kind != "COUNT":
        raise ValueError(f"{key} holds means, as a profile does. Give a histogram of counts")
    table = table_of_arrays(key, histogram.values(), [edges_of(key, axis) for axis in histogram.axes])
    if (variances := histogram.variances()) is not None:
        table["variances"] = reals(key, variances)
    elif needs_variances:
        warnings.warn(
            f"{key} was weighted or scaled and has lost its variances, so they are taken to be its contents. Fill it "
            "with the storage Weight.",
            RuntimeWarning,
            stacklevel=2,
        )
    return table


def table_of_arrays(key: str, contents: Any, axes: Any) -> Table:
    contents, edges = reals(key, contents), [reals(key, axis) for axis in axes]
    if contents.ndim not in (1, 2):
        raise ValueError(f"{key} has {contents.ndim} axes. Project it onto one or two")
    if [axis.shape for axis in edges] != [(bins + 1,) for bins in contents.shape]:
        raise ValueError(
            f"{key} has contents of the shape {contents.shape}, but {' and '.join(str(axis.size) for axis in edges)} "
            "edges. Give the contents first, and then one edge more than there are bins, as np.histogram does"
        )
    return {"edges": edges[0] if len(edges) == 1 else edges, "contents": contents}


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | list | tuple) and len(value) > 0 and not isinstance(value[0], str)


def is_numpy_histogram(value: object) -> bool:
    """Returns whether the value is a tuple of contents and edges. Rows of events would be arrays of one shape."""
    if not isinstance(value, tuple) or len(value) not in (2, 3) or not all(map(is_array, value)):
        return False
    contents, edges = value[:2]
    return is_array(contents[0]) or is_array(edges[0]) or (len(value) == 2 and len(contents) != len(edges))


def table_of(key: str, value: Any, needs_variances: bool = True) -> Table | None:
    """Returns the card's table for a histogram, or None if the value is anything else."""
    if is_histogram_object(value):
        return table_of_object(key, value, needs_variances)
    if is_numpy_histogram(value):
        # np.histogramdd gives the edges of all axes in one list.
        return table_of_arrays(key, value[0], value[1] if is_array(value[1][0]) else value[1:])
    if isinstance(value, dict) and "contents" in value and value.keys() <= TABLE_KEYS:
        return value
    return None


def with_tables(key: str, value: object) -> Iterator[tuple[str, object]]:
    """Flattens an entry of a fit card. A histogram stays whole, so that it replaces the card's."""
    owner, _, name = key.rpartition(".")
    is_variation = name in ("up", "down") and ".variations." in key
    is_of_density = name == "histogram" and owner.startswith("densities.") and owner.count(".") == 1
    is_of_data = key == "histogram" or (name == "histogram" and owner.startswith("samples.") and owner.count(".") == 1)
    if (is_variation or is_of_density or is_of_data) and (table := table_of(key, value, not is_variation)):
        yield from flattened(owner, table) if is_of_density else [(key, table)]
    elif is_variation and is_array(value):
        yield key, {"contents": reals(key, value)}
    elif is_of_density or (is_of_data and is_array(value)):
        raise TypeError(f"{key} must be a tuple (contents, edges), or an object of hist, boost-histogram or uproot")
    elif is_histogram_object(value) or (is_numpy_histogram(value) and owner in ("densities", "samples")):
        raise TypeError(f'{key} cannot be a histogram. That of a sample or a density goes under its key "histogram"')
    elif isinstance(value, Mapping) and value and not isinstance(value, os.PathLike):
        for inner, entry in value.items():
            yield from with_tables(f"{key}.{inner}", entry)
    else:
        yield key, value


def fit_entries(card: Card, settings: Mapping[str, Any]) -> GivenCard:
    return card_and_entries(card, settings, flatten=with_tables)


def fit_inputs(card: Card, data: Any, entries: Entries, settings: Mapping[str, Any]) -> tuple[GivenCard, Source]:
    """Returns the card and the events of a fit. Data that are a histogram become an entry of the card."""
    if (table := table_of("data", data)) is None:
        return fit_entries(card, settings), joined_source_of("data", data, entries)
    if settings.get("histogram") is not None:
        raise ValueError("data is a histogram, and so is histogram. Give one of them")
    if entries is not None:
        raise ValueError("entries selects events, but data is a histogram. Leave it out")
    return fit_entries(card, {**settings, "histogram": table}), Source()
