"""Squared matrix elements at given momenta."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hemera import _engine
from hemera._arguments import Backend, FilePath, Precision, Reals, hardware, named_numbers, reals, text

_Events = tuple[Reals, NDArray[np.int32], Reals]


class Breakdown(NamedTuple):
    """|M|² in parts that add up to it. `values` has the shape (events, parts), and `labels` a row for each part."""

    values: Reals
    labels: NDArray[np.int64]


class Parameters(Mapping[str, float]):
    """The model's inputs. Setting one changes the process."""

    def __init__(self, process: _engine.Process) -> None:
        self._process = process

    def __getitem__(self, name: str) -> float:
        return self._process.parameters()[name]

    def __setitem__(self, name: str, value: float) -> None:
        self.update({name: value})

    def __iter__(self) -> Iterator[str]:
        return iter(self._process.parameters())

    def __len__(self) -> int:
        return len(self._process.parameters())

    def __repr__(self) -> str:
        return repr(self._process.parameters())

    def update(self, values: Mapping[str, float] | None = None, /, **more: float) -> None:
        """Changes several at once: all of them, or after an error none."""
        self._process.set_parameters(named_numbers("parameters", values) | named_numbers("parameters", more))


class Process:
    """The squared matrix element of a process in MadGraph's syntax, such as "g g > t t~ g"."""

    def __init__(
        self,
        process: str,
        model: FilePath = "sm",
        param_card: FilePath | None = None,
        widths: Literal["all", "madevent", "stable"] = "stable",
        *,
        parameters: Mapping[str, float] | None = None,
        backend: Backend = None,
        threads: int | None = None,
        precision: Precision = "double",
    ) -> None:
        self._name = text("process", process)
        self._process = _engine.Process(
            self._name,
            text("model", model),
            "" if param_card is None else text("param_card", param_card),
            text("widths", widths),
            named_numbers("parameters", parameters),
            hardware(backend, threads, precision),
        )
        self._legs = len(self.subprocesses[0])

    def __repr__(self) -> str:
        return f"hemera.Process({self._name!r})"

    @property
    def parameters(self) -> Parameters:
        """The model's inputs, which can be changed in place: `process.parameters["MT"] = 172.5`."""
        return Parameters(self._process)

    @property
    def subprocesses(self) -> list[list[int]]:
        """The PDG codes of each, with decay products in their parent's place."""
        return self._process.subprocesses()

    def __call__(
        self, momenta: ArrayLike, particles: ArrayLike | None = None, *, alpha_s: ArrayLike | None = None
    ) -> Reals:
        """|M|² of each event: summed over helicities and colours, and averaged over the incoming ones.

        `momenta` has the shape (events, legs, 4), as [E, px, py, pz] with the incoming particles first.
        `particles` has PDG codes, of the shape (legs,) or (events, legs). The default order is the process's.
        `alpha_s` is one number, or one for each event. The default is the model's.
        """
        return self._process.evaluate(*self._events(momenta, particles, alpha_s))

    def by_helicity(
        self, momenta: ArrayLike, particles: ArrayLike | None = None, *, alpha_s: ArrayLike | None = None
    ) -> Breakdown:
        """The labels have the shape (parts, legs). Helicities hold in the momenta's frame; a fermion's is ±1."""
        events = self._events(momenta, particles, alpha_s)
        labels, values = self._process.breakdown(*events, False)
        return Breakdown(
            values.reshape(len(events[0]), len(labels)), np.array(labels, np.int64).reshape(-1, self._legs)
        )

    def by_colour_flow(
        self, momenta: ArrayLike, particles: ArrayLike | None = None, *, alpha_s: ArrayLike | None = None
    ) -> Breakdown:
        """In proportion to the flows' squares at leading colour.

        The labels have the shape (parts, legs, 2): each particle's colour and anticolour line, as in an LHE file.
        """
        events = self._events(momenta, particles, alpha_s)
        labels, values = self._process.breakdown(*events, True)
        return Breakdown(
            values.reshape(len(events[0]), len(labels)), np.array(labels, np.int64).reshape(-1, self._legs, 2)
        )

    def _events(self, momenta: ArrayLike, particles: ArrayLike | None, alpha_s: ArrayLike | None) -> _Events:
        points = reals("momenta", momenta)
        if points.shape[1:] != (self._legs, 4):
            hint = ". For one event, give [momenta]" if points.shape == (self._legs, 4) else ""
            raise ValueError(
                f"momenta have the shape {points.shape}, but {self._name} needs (events, {self._legs}, 4){hint}"
            )

        codes = np.empty(0, np.int32) if particles is None else reals("particles (PDG codes)", particles)
        if particles is not None and codes.shape not in (points.shape[:2], (self._legs,)):
            raise ValueError(f"particles have the shape {codes.shape}, but need ({self._legs},) or {points.shape[:2]}")
        if not np.all((np.abs(codes) < 2**31) & (codes == np.round(codes))):
            raise ValueError("particles must be whole numbers: their PDG codes")

        couplings = np.empty(0) if alpha_s is None else reals("alpha_s", alpha_s)
        if alpha_s is not None:
            if couplings.shape not in ((), points.shape[:1]):
                raise ValueError(f"alpha_s has the shape {couplings.shape}, but needs () or {points.shape[:1]}")
            couplings = np.full(len(points), couplings)
        return points, codes.astype(np.int32), couplings
