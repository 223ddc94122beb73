"""A card's likelihood, for other minimisers and samplers."""

import importlib
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hemera import _engine
from hemera._arguments import Backend, Card, Reals, card_and_entries, hardware, reals
from hemera._listener import Listener
from hemera._tables import source_of


class Likelihood:
    """-ln L of a fit's card and data, as a cost function of iminuit: `Minuit(likelihood, **likelihood.start)`.

    It takes the parameters' values in the card's order, one by one or as an array.
    """

    errordef = 0.5

    def __init__(
        self,
        card: Card = None,
        data: Any = None,
        *,
        backend: Backend = None,
        threads: int | None = None,
        **entries: Any,
    ) -> None:
        with Listener(False) as listener:
            given = card_and_entries(card, entries)
            self._likelihood = _engine.likelihood(
                *given, *source_of("data", data), hardware(backend, threads), listener
            )
        self._declared = self._likelihood.parameters()
        self._last: tuple[list[float], float, list[float]] = ([], math.nan, [])
        self.start = {name: value for name, value, *_ in self._declared}
        self.ndata = self._likelihood.events()
        # iminuit takes the names and limits from this.
        self._parameters = {name: (low, high) for name, _, _, low, high, _ in self._declared}

    def __call__(self, *values: ArrayLike) -> float:
        """Infinite where an event is impossible."""
        value = self._at(values)[1]
        return math.inf if math.isnan(value) else value

    def grad(self, *values: ArrayLike) -> Reals:
        """The exact gradient. It is 0 for a parameter that the card fixes."""
        return np.array(self._at(values)[2])

    def minuit(self) -> Any:
        """An `iminuit.Minuit` with the card's starting values, steps, limits and fixed parameters."""
        minuit = importlib.import_module("iminuit").Minuit(self, **self.start)
        for name, _, step, _, _, is_fixed in self._declared:
            minuit.errors[name], minuit.fixed[name] = step, is_fixed
        return minuit

    def _at(self, values: tuple[ArrayLike, ...]) -> tuple[list[float], float, list[float]]:
        """One pass over the data gives both the value and the gradient."""
        point = reals("the parameters", values).ravel().tolist()
        last = self._last
        if point != last[0] or not point:
            last = self._last = (point, *self._likelihood.at(point))
        return last
