# The types of the compiled module, which src/apps/python defines and documents.

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

version: str
installation: str

_Reals = NDArray[np.float64]
_Hardware = tuple[str, int, str]
_Entries = Sequence[tuple[str, str]]
_Columns = Sequence[tuple[str, _Reals, NDArray[np.int64] | None, Sequence[str]]]
_Source = tuple[Sequence[str], _Columns | None, str]

class OutOfMemoryError(RuntimeError, MemoryError): ...

class _Listener(Protocol):
    def note(self, message: bytes, /) -> None: ...
    def progress(self, stage: str, fraction: float, /) -> None: ...

class ProgressLog:
    def line(self, stage: str, fraction: float, seconds: float, /) -> str: ...

class Process:
    def __init__(
        self,
        process: str,
        model: str,
        param_card: str,
        widths: str,
        parameters: Mapping[str, float],
        hardware: _Hardware,
        /,
    ) -> None: ...
    def subprocesses(self) -> list[list[int]]: ...
    def parameters(self) -> dict[str, float]: ...
    def set_parameters(self, values: Mapping[str, float], /) -> None: ...
    def evaluate(self, momenta: _Reals, particles: NDArray[np.int32], alpha_s: _Reals, /) -> _Reals: ...
    def breakdown(
        self, momenta: _Reals, particles: NDArray[np.int32], alpha_s: _Reals, by_colour: bool, /
    ) -> tuple[list[list[int]], _Reals]: ...

class Likelihood:
    def events(self) -> int: ...
    def inputs(self) -> tuple[bytes, list[list[bytes]], list[bytes]]: ...
    def parameters(self) -> list[tuple[str, float, float, float, float, bool]]: ...
    def at(self, point: Sequence[float], /) -> tuple[float, list[float]]: ...
    def is_weighted(self) -> bool: ...
    def best_fit(self, listener: _Listener, /) -> list[float]: ...
    def minimum(
        self, experiment: tuple[Sequence[float] | None, int | None], start: Sequence[float], held: Sequence[int], /
    ) -> tuple[list[float], float, float, str]: ...

def in_python_terms(message: str, /) -> str: ...
def find_model(model: str, /) -> tuple[bytes | None, str | None]: ...
def likelihood(
    card: str, entries: _Entries, source: _Source, hardware: _Hardware, listener: _Listener, /
) -> Likelihood: ...
def run(
    command: str,
    card: str,
    entries: _Entries,
    source: _Source,
    outputs: Mapping[str, str],
    hardware: _Hardware,
    restart: bool,
    listener: _Listener,
    /,
) -> tuple[str, str]: ...
def pulses(
    card: str, entries: _Entries, file: str, columns: _Columns | None, hardware: _Hardware, listener: _Listener, /
) -> tuple[dict[str, _Reals], list[str]]: ...
def tracks(
    card: str,
    entries: _Entries,
    events: Sequence[tuple[str, _Columns | None, NDArray[np.uint8] | None, bool]],
    keeps_hits: bool,
    keeps_doublets: bool,
    event_megabytes: int,
    hardware: _Hardware,
    listener: _Listener,
    /,
) -> tuple[
    dict[str, list[tuple[str, str, _Reals, NDArray[np.uint64]]]],
    tuple[list[tuple[bytes, bytes, bytes]], dict[str, NDArray[np.uint64]]],
]: ...
def report(files: Sequence[str], discriminants: Sequence[str], output: str, listener: _Listener, /) -> None: ...
def integrate(
    formula: str,
    limits: Sequence[tuple[str, float, float]],
    constants: Mapping[str, float],
    accuracy: float,
    seed: int,
    hardware: _Hardware,
    listener: _Listener,
    /,
) -> tuple[float, float, float, int, str]: ...
def read(
    files: Sequence[str], entries: str, tree: str, fields: Sequence[str] | None, listener: _Listener, /
) -> list[tuple[bytes, str, _Reals, NDArray[np.int64] | None, list[bytes]]]: ...
