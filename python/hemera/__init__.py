"""Amplitudes, cross sections, events, their weights and fits for collider physics. Units are GeV and pb."""

from hemera import _engine
from hemera._integral import Integral, integrate
from hemera._jobs import fit, generate, report, smear, weigh
from hemera._likelihood import Likelihood
from hemera._process import Breakdown, Process
from hemera._result import Result
from hemera._tables import read

__version__: str = _engine.version
__all__ = [
    "Breakdown",
    "Integral",
    "Likelihood",
    "Process",
    "Result",
    "fit",
    "generate",
    "integrate",
    "read",
    "report",
    "smear",
    "weigh",
]
