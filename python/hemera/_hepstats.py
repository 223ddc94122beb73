"""Presents a likelihood to hepstats, as the parameters, model, data, loss and minimiser that it takes from zfit.

All samples of a card, together with its constraints, count as one model and one set of data. So the engine makes the
toys and the Asimov data, and the outside measurements behind the constraints vary with them. The test statistics and
their distributions are those of hepstats.
"""

import contextlib
import importlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hemera import _engine
from hemera._profiler import Experiment, Profiler


class Parameter:
    """A free parameter of the card, which hepstats holds by clearing ``floating``."""

    def __init__(self, index: int, name: str, value: float, limits: tuple[float, float]) -> None:
        self.index, self.name, self.limits = index, name, limits
        self.floating = True
        self._value = value

    def __repr__(self) -> str:
        return f"Parameter({self.name!r}, {self._value!r})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._value, dtype)

    def value(self) -> float:
        return self._value

    def set_value(self, value: float) -> contextlib.ExitStack:
        """Sets the value at once. If the result is used in a ``with`` statement, the old value returns at its end."""
        undo = contextlib.ExitStack()
        undo.callback(setattr, self, "_value", self._value)
        self._value = float(value)
        return undo


class Data:
    """The observed data, the Asimov data, or a sampler that holds one toy at a time."""

    obs = ("all samples",)
    # hepstats asks that these exist. The engine chooses the number of events in a toy by itself.
    weights = set_weights = space = None
    nevents = 0

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment


class Sampler(Data):
    """Toys at the values that the parameters had when it was made, which hepstats has just fitted."""

    def __init__(self, model: "Model") -> None:
        self._model, self._truth = model, model.point()
        self.params = {parameter.name: parameter for parameter in model.get_params()}
        self.resample({})

    def resample(self, param_values: Mapping[Parameter, float]) -> None:
        given = {parameter.index: float(value) for parameter, value in param_values.items()}
        truth = tuple(given.get(index, value) for index, value in enumerate(self._truth))
        self.experiment = Experiment(truth, next(self._model.toy_numbers))


class Model:
    # This keeps hepstats from scaling the Asimov data, which have their right size already.
    is_extended = True
    # hepstats asks that these exist, but its hypothesis tests do not call them.
    pdf = integrate = sample = space = get_yield = None

    def __init__(self, declared: Sequence[tuple[str, float, float, float, float, bool]]) -> None:
        self._start = [value for _, value, *_ in declared]
        self._free = [
            Parameter(index, name, value, (low, high))
            for index, (name, value, _, low, high, is_fixed) in enumerate(declared)
            if not is_fixed
        ]
        self.toy_numbers = itertools.count()

    def get_params(self) -> list[Parameter]:
        return list(self._free)

    def point(self) -> tuple[float, ...]:
        """Returns the present values of all parameters of the card."""
        free = {parameter.index: parameter.value() for parameter in self._free}
        return tuple(free.get(index, value) for index, value in enumerate(self._start))

    def create_sampler(self, n: object) -> Sampler:
        return Sampler(self)

    def to_binneddata(self) -> Data:
        return Data(Experiment(self.point()))


@dataclass
class Loss:
    model: list[Model]
    data: list[Data]
    profiler: Profiler
    constraints: list[object] = field(default_factory=list)

    def get_params(self) -> list[Parameter]:
        return self.model[0].get_params()

    def create_new(self, model: list[Model], data: list[Data], constraints: object) -> "Loss":
        return Loss(model, data, self.profiler)

    def value(self) -> float:
        """hepstats calls this in place of the minimiser when it holds every parameter."""
        return self.profiler.minimum(self.data[0].experiment, held_values(self.get_params())).nll


@dataclass
class FitResult:
    loss: Loss
    params: dict[Parameter, dict[str, float]]
    fmin: float
    valid: bool
    converged: bool
    covariance: None = None


def held_values(parameters: Sequence[Parameter]) -> dict[int, float]:
    held = [parameter for parameter in parameters if not parameter.floating]
    for parameter in held:
        low, high = parameter.limits
        if not low <= parameter.value() <= high:
            # hepstats would not release it after the error, and later fits would hold it unasked.
            parameter.floating = True
            raise ValueError(
                f"{parameter.name} = {parameter.value()} is outside its limits, {low} to {high}. Test only values "
                "within them, or widen them in the card"
            )
    return {parameter.index: parameter.value() for parameter in held}


class Minimizer:
    verbosity = 0

    def minimize(self, loss: Loss) -> FitResult:
        """Fits the floating parameters, and leaves them at the minimum."""
        found = loss.profiler.minimum(loss.data[0].experiment, held_values(loss.get_params()))
        floating = [parameter for parameter in loss.get_params() if parameter.floating]
        for parameter in floating:
            parameter.set_value(found.values[parameter.index])
        values = {parameter: {"value": parameter.value()} for parameter in floating}
        return FitResult(loss, values, found.nll, found.has_converged, found.has_converged)


class WithoutZfit:
    """Takes the place of the two parts of a calculator that know only the classes of zfit."""

    bestfit: FitResult
    # A loss that is listed as binned has its model make the Asimov data.
    UNBINNED_TO_BINNED_LOSS = {None: Loss}

    def set_params_to_bestfit(self) -> None:
        for parameter, found in self.bestfit.params.items():
            parameter.set_value(found["value"])


def calculator_of(engine: _engine.Likelihood, toys: int | None) -> Any:
    """Returns the asymptotic calculator of hepstats or, with a number of toys, its frequentist one."""
    calculators = importlib.import_module("hepstats.hypotests.calculators")
    if engine.is_weighted():
        raise ValueError(
            "the data are weighted, so the ratios of their likelihood give no p-values. Use events without weights, or "
            "a histogram of counts"
        )
    model, minimizer = Model(engine.parameters()), Minimizer()
    loss = Loss([model], [Data(Experiment())], Profiler(engine, model.point(), allows_flat=toys is not None))
    base = calculators.AsymptoticCalculator if toys is None else calculators.FrequentistCalculator
    counts = {} if toys is None else {"ntoysnull": toys, "ntoysalt": toys}
    return type(base.__name__, (WithoutZfit, base), {})(minimizer.minimize(loss), minimizer, **counts)
