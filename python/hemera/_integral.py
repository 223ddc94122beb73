"""Integrates a user's formula with VEGAS."""

from collections.abc import Mapping
from typing import NamedTuple

from hemera import _engine
from hemera._arguments import Backend, hardware, named_numbers, number, reals, text, whole
from hemera._listener import Listener, Progress


class Integral(NamedTuple):
    """The result of :func:`integrate`.

    Attributes:
        value: The estimate of the integral.
        error: The statistical error of that estimate, as one standard deviation.
        chi2_per_dof: The chi-square per degree of freedom of the iterations that were averaged. A value far above 1
            means that they disagree.
        evaluations: The number of points at which the formula was evaluated.
        backend: The back end that did the work, such as "cpu".
    """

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
    """Integrates a formula over a box by adaptive Monte Carlo (VEGAS).

    The formula is compiled for the CPU or a GPU, so it must be a string and not a Python function. A narrow peak on a
    broad background can be missed; if you know of one, split the range there.

    Args:
        formula: The integrand, written as a formula in a card.
        limits: The lower and upper limit of each variable, by its name. A limit may be infinite.
        constants: The values of any other names in the formula.
        accuracy: The relative error to reach.
        seed: The seed of the random numbers.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.

    Returns:
        The integral with its error.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The formula or its limits are invalid, or the integral diverges. A finite integral that is nearly as
            singular, such as that of ``x^-0.9``, may be refused too.

    Example:
        >>> integral = hemera.integrate("exp(-a * x^2)", {"x": (0, math.inf)}, constants={"a": 2})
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
