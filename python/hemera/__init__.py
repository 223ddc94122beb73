"""Amplitudes, cross sections, events, their weights and fits for collider physics.

Energies, momenta and masses are in GeV, and cross sections in pb.

Calls release the global interpreter lock, and stop on Ctrl-C. An argument of the wrong type raises ``TypeError``, other
bad input raises ``ValueError``, and any other failure raises ``RuntimeError``. A lack of memory is both a
``RuntimeError`` and a ``MemoryError``. The engine's warnings are issued as ``RuntimeWarning``.
"""

from hemera import _engine
from hemera._integral import Integral, integrate
from hemera._jobs import calibrate, decay, fit, generate, histogram, report, smear, weigh
from hemera._likelihood import Likelihood
from hemera._process import Breakdown, Process
from hemera._pulses import pulses
from hemera._result import FitError, Result
from hemera._tables import read
from hemera._tracks import tracks

__version__: str = _engine.version
__all__ = [
    "Breakdown",
    "FitError",
    "Integral",
    "Likelihood",
    "Process",
    "Result",
    "calibrate",
    "decay",
    "fit",
    "generate",
    "histogram",
    "integrate",
    "pulses",
    "read",
    "report",
    "smear",
    "tracks",
    "weigh",
]
