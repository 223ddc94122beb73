"""VEGAS on a user's formula."""

from collections.abc import Mapping
from typing import NamedTuple

from hemera import _engine
from hemera._arguments import Backend, hardware, named_numbers, number, reals, text, whole
from hemera._listener import Listener, Progress


class Integral(NamedTuple):
    value: float
    error: float
    chi2_per_dof: float
    evaluations: int
    backend: str


def integrate(
    formula: str,
    limits: Mapping[str, tuple[float, float]],
    *,
    constants: Mapping[str, float] | None = None,
    accuracy: float = 1e-3,
    seed: int = 1,
    backend: Backend = None,
    threads: int | None = None,
    progress: Progress = None,
) -> Integral:
    """The integral of a formula, written as in a card, to that relative error. Limits may be infinite.

    integrate("exp(-a * x^2)", {"x": (0, math.inf)}, constants={"a": 2})
    """
    if not isinstance(formula, str):
        raise TypeError(f'formula must be a string such as "x * y", which is compiled, not {type(formula).__name__}')
    if not isinstance(limits, Mapping):
        raise TypeError(f'limits must be a dictionary such as {{"x": (0, 1)}}, not {type(limits).__name__}')
    ranges = []
    for name, given in limits.items():
        ends = reals(f"the limits of {name}", given)
        if ends.shape != (2,):
            raise ValueError(f"the limits of {name} must be two numbers, not of the shape {ends.shape}")
        ranges.append((text("a variable", name), float(ends[0]), float(ends[1])))
    goal = number("accuracy", accuracy), whole("seed", seed, 0, 2**63)
    with Listener(progress) as listener:
        known = named_numbers("constants", constants)
        return Integral(*_engine.integrate(formula, ranges, known, *goal, hardware(backend, threads), listener))
