"""Minimises a likelihood with some parameters held, on its own data, on Asimov data or on toys."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hemera import _engine
from hemera._listener import Listener

#: A change of -ln L that is too small to matter to a test statistic.
NEGLIGIBLE_GAIN = 1e-3


class Experiment(NamedTuple):
    """The data of one fit. Without a truth they are the observed ones, and without a toy's number the Asimov data."""

    truth: tuple[float, ...] | None = None
    toy: int | None = None

    def __str__(self) -> str:
        return "the data" if self.truth is None else "the Asimov data" if self.toy is None else "a toy"


class Minimum(NamedTuple):
    """The end of a fit. ``is_flat`` says that the failure is a direction in which the likelihood does not curve."""

    values: list[float]
    nll: float
    failure: str
    is_flat: bool

    @property
    def has_converged(self) -> bool:
        """A test statistic needs only the depth of a minimum, and not its place along a flat valley."""
        return not self.failure or self.is_flat


class Profiler:
    """Finds the conditional minima of which test statistics are made.

    Every fit starts from the best fit of the observed data. So its result does not depend on earlier fits, and a toy
    that equals the data gets exactly their test statistic, as the p-value of a few counts needs.
    """

    def __init__(self, engine: _engine.Likelihood, start: Sequence[float], allows_flat: bool) -> None:
        self._engine, self._allows_flat = engine, allows_flat
        with Listener(False) as listener:
            self._starts = [engine.best_fit(listener), list(start)]
        self._last_free: tuple[Experiment, Minimum] | None = None
        first = self._search(Experiment(), {})
        if not first.has_converged:
            raise RuntimeError(f"the fit of the data did not converge: {first.failure}.")

    def minimum(self, experiment: Experiment, held: Mapping[int, float]) -> Minimum:
        """Fits all free parameters but those whose indices are held, and warns if the result is in doubt."""
        last = self._last_free
        if last and last[0] == experiment and all(last[1].values[index] == value for index, value in held.items()):
            return last[1]
        found = self._search(experiment, held)
        if not held:
            self._last_free = experiment, found
        if not found.has_converged:
            self._warn(f"a fit of {experiment} did not converge, so p-values may be wrong", found, experiment)
        elif found.is_flat and not self._allows_flat:
            self._warn("the asymptotic formulas do not hold, and toys are needed", found, experiment)
        return found

    @staticmethod
    def _warn(consequence: str, found: Minimum, experiment: Experiment) -> None:
        # The warnings of all toys have one text, so that Python shows it once.
        cause = found.failure if experiment.toy is None else "limits on the parameters, such as min = 0, may help"
        warnings.warn(f"{consequence}: {cause}.", RuntimeWarning, stacklevel=2)

    def _fit(self, experiment: Experiment, held: Mapping[int, float], start: Sequence[float]) -> Minimum:
        point = [held.get(index, value) for index, value in enumerate(start)]
        values, nll, edm, failure = self._engine.minimum(experiment, point, list(held))
        return Minimum(values, nll, failure, bool(failure) and math.isnan(edm) and math.isfinite(nll))

    def _search(self, experiment: Experiment, held: Mapping[int, float]) -> Minimum:
        """Tries the starts in turn. A valley counts only if another fit from its floor gets no lower."""
        ends = []
        for start in self._starts:
            ends.append(self._fit(experiment, held, start))
            if not ends[-1].failure and ends[-1].nll <= min(end.nll for end in ends) + NEGLIGIBLE_GAIN:
                return ends[-1]
        lowest = min(ends, key=lambda end: end.nll)
        again = self._fit(experiment, held, lowest.values)
        if again.nll > lowest.nll + NEGLIGIBLE_GAIN:
            return lowest
        return again._replace(is_flat=again.is_flat and again.nll > lowest.nll - NEGLIGIBLE_GAIN)
