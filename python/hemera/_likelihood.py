"""Offers the likelihood of a fit card as a Python function, for use with other minimisers and samplers."""

import importlib
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hemera import _engine
from hemera._arguments import Backend, Card, Entries, Reals, hardware, reals, whole
from hemera._hepstats import calculator_of
from hemera._histograms import fit_inputs
from hemera._listener import Deaf, Listener
from hemera._luggage import MOST_COPIED_BYTES, Luggage, Rebuilt, check_version
from hemera._tables import Column, Source

PICKLE_VERSION = 1
MOST_TOYS = 10**9


def packed(engine: _engine.Likelihood, source: Source) -> tuple[Luggage, Source]:
    """Returns the card and all that it reads, with the files of the source under their names in the luggage."""
    card, named, data = engine.inputs()
    luggage = Luggage()
    luggage.add("card.toml", card)
    for index, paths in enumerate(named):
        for number, path in enumerate(paths):
            luggage.add_file(f"named/{index}/{number:09}", os.fsdecode(path), may_stay=True)
    files = [luggage.add_file(f"data/{index}", os.fsdecode(path), may_stay=True) for index, path in enumerate(data)]
    columns = source.columns
    if columns and sum(column.values.nbytes for column in columns) <= MOST_COPIED_BYTES:
        columns = [column._replace(values=column.values.copy()) for column in columns]
    return luggage, Source(files, columns, source.entries)


def rebuilder(state: dict[str, Any]) -> Callable[[Path], _engine.Likelihood]:
    """Returns the function that makes a pickled likelihood again in the folder of its luggage."""

    def build(folder: Path) -> _engine.Likelihood:
        files = [str(folder / name) for name in state["files"]]
        columns = state["columns"] and [Column(name, reals(name, x), *rest) for name, x, *rest in state["columns"]]
        source = Source(files, columns, state["entries"])
        engine = _engine.likelihood(str(folder / "card.toml"), [], source, state["hardware"], Deaf())
        found, expected = engine.at([start for _, start, *_ in state["declared"]])[0], state["value_at_start"]
        # Other hardware rounds differently.
        is_same = np.isclose(found, expected, rtol=1e-11, atol=1e-11 * state["ndata"], equal_nan=True)
        if engine.events() != state["ndata"] or not is_same:
            raise ValueError("the data of this likelihood have changed since it was made. Make it again")
        return engine

    return build


class Likelihood:
    """The negative log-likelihood of a fit card and its data, as a function of the parameters.

    It has the interface of a cost function of iminuit, and serves any other minimiser or sampler as well. Unlike
    :func:`fit`, it does not need Hemera's Minuit2 module.

    It can be pickled, and so sent to the workers of Dask. The pickle holds the card and any arrays. It also holds the
    files that they name, up to 16 MB in all, and a worker must find larger ones under the same absolute path.

    Args:
        card: The path of a fit card, or its content as a dictionary. It may be left out if the keywords give all
            entries.
        data: The events or the histogram, in any form that :func:`fit` takes. They may be left out if the card names
            their files.
        entries: The entries to read, counted from 0 over all files, as a range, a slice or a pair (first, end). By
            default all are read.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        **settings: Entries that override those of the card. A dictionary amends the card's table of that name.

    Attributes:
        start (dict[str, float]): The card's starting value of each parameter, in the order of the card.
        ndata (int): The number of events that enter the likelihood.
        errordef (float): The rise of the function at one standard deviation, which is 0.5.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card is invalid, or there are no usable data.

    Example:
        >>> likelihood = hemera.Likelihood("examples/fit/gaussian.toml", data)
        >>> minuit = likelihood.minuit().migrad()
    """

    errordef = 0.5

    def __init__(
        self,
        card: Card = None,
        data: Any = None,
        *,
        entries: Entries = None,
        backend: Backend = None,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        given, source = fit_inputs(card, data, entries, settings)
        self._hardware = hardware(backend, threads)
        with Listener(False) as listener:
            engine = _engine.likelihood(*given, source, self._hardware, listener)
        self._luggage, self._source = packed(engine, source)
        self._engine: Callable[[], _engine.Likelihood] = lambda: engine
        self._value_at_start: float | None = None
        self._declare(engine.parameters(), engine.events())

    def _declare(self, declared: list[tuple[str, float, float, float, float, bool]], events: int) -> None:
        self._declared = declared
        self._last: tuple[list[float], float, list[float]] = ([], math.nan, [])
        self.start = {name: value for name, value, *_ in declared}
        self.ndata = events
        # iminuit looks for an attribute of this name to find the parameters and their limits.
        self._parameters = {name: (low, high) for name, _, _, low, high, _ in declared}

    def __getstate__(self) -> dict[str, Any]:
        """The value at the card's start goes along, so that the copy notices if large data have changed meanwhile."""
        if self._value_at_start is None:
            self._value_at_start = self._engine().at([start for _, start, *_ in self._declared])[0]
        files, columns, entries = self._source
        return {
            "version": PICKLE_VERSION,
            "luggage": self._luggage.files(),
            "files": files,
            "columns": columns and [tuple(column) for column in columns],
            "entries": entries,
            "hardware": self._hardware,
            "declared": self._declared,
            "ndata": self.ndata,
            "start": self.start,
            "value_at_start": self._value_at_start,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state, PICKLE_VERSION)
        self._luggage, self._hardware = Luggage(state["luggage"]), state["hardware"]
        self._source = Source(state["files"], state["columns"], state["entries"])
        self._engine = Rebuilt(self._luggage, rebuilder(state))
        self._value_at_start = state["value_at_start"]
        self._declare(state["declared"], state["ndata"])
        self.start = dict(state["start"])

    def __call__(self, *values: ArrayLike) -> float:
        """Computes the negative natural logarithm of the likelihood.

        Args:
            *values: The values of all parameters in the order of the card, as separate arguments or as one array.

        Returns:
            The value of -ln L. It is infinite if some event is impossible at these values.

        Raises:
            TypeError: A value is not a real number.
            ValueError: The number of values is not the number of parameters.
        """
        value = self._at(values)[1]
        return math.inf if math.isnan(value) else value

    def grad(self, *values: ArrayLike) -> Reals:
        """Computes the gradient of -ln L by automatic differentiation.

        The value and the gradient come from one pass over the data, so asking for both at a point costs no more than
        asking for one.

        Args:
            *values: The values of all parameters in the order of the card, as separate arguments or as one array.

        Returns:
            The derivative with respect to each parameter. It is 0 for a parameter that the card fixes.

        Raises:
            TypeError: A value is not a real number.
            ValueError: The number of values is not the number of parameters.
        """
        return np.array(self._at(values)[2])

    def minuit(self) -> Any:
        """Sets up iminuit to minimise this likelihood.

        Returns:
            An ``iminuit.Minuit`` with the card's starting values, steps, limits and fixed parameters. It has not run
            yet.

        Raises:
            ImportError: The package iminuit is not installed.
        """
        minuit = importlib.import_module("iminuit").Minuit(self, **self.start)
        for name, _, step, _, _, is_fixed in self._declared:
            minuit.errors[name], minuit.fixed[name] = step, is_fixed
        return minuit

    def hepstats(self, toys: int | None = None) -> Any:
        """Sets up hepstats to find significances, upper limits and confidence intervals with this likelihood.

        Hemera's minimiser does the fits, so zfit is not needed.

        Args:
            toys: The number of toys under each hypothesis, which follow from the card's ``seed``. By default there are
                none, and the asymptotic formulas are used.

        Returns:
            An ``AsymptoticCalculator`` or, with toys, a ``FrequentistCalculator``. Its ``get_parameter(NAME)`` gives a
            free parameter of the card, for a ``POI`` or a ``POIarray``.

        Raises:
            ValueError: The data are weighted.
            RuntimeError: The fit of the data has not converged.
            ImportError: The package hepstats is not installed.
        """
        return calculator_of(self._engine(), None if toys is None else whole("toys", toys, 1, MOST_TOYS))

    def _at(self, values: tuple[ArrayLike, ...]) -> tuple[list[float], float, list[float]]:
        """Returns the point, the value and the gradient. It reuses the last result if the point is the same."""
        point = reals("the parameters", values).ravel().tolist()
        last = self._last
        if point != last[0] or not point:
            last = self._last = (point, *self._engine().at(point))
        return last
