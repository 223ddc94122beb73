"""Evaluates squared matrix elements at given momenta."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hemera import _engine
from hemera._arguments import Backend, FilePath, Precision, Reals, hardware, named_numbers, reals, text
from hemera._luggage import Luggage, Rebuilt, check_version

PICKLE_VERSION = 1

_Events = tuple[Reals, NDArray[np.int32], Reals]


class Breakdown(NamedTuple):
    """A squared matrix element, split into parts that add up to it.

    :meth:`Process.by_helicity` and :meth:`Process.by_colour_flow` return this.

    Attributes:
        values: The value of each part in each event, with the shape (events, parts).
        labels: The helicities or colour lines that identify each part. The first axis runs over the parts.
    """

    values: Reals
    labels: NDArray[np.int64]


class Parameters(Mapping[str, float]):
    """The input parameters of a process's model, as a mapping from their names to their values.

    Masses and widths are in GeV. Assigning to an entry changes the process for all later calls. Derived parameters
    cannot be set; they follow from the inputs.
    """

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
        """Changes several parameters at once. After an error, none of them has changed.

        Args:
            values: The new values by name.
            **more: Further new values, which take precedence.

        Raises:
            TypeError: A value is not a real number.
            ValueError: A name is not an input of the model, or a value is not allowed.
        """
        self._process.set_parameters(named_numbers("parameters", values) | named_numbers("parameters", more))


def compiled(recipe: dict[str, Any], model: str, param_card: str) -> _engine.Process:
    return _engine.Process(
        recipe["process"], model, param_card, recipe["widths"], recipe["parameters"], recipe["hardware"]
    )


def packed(model: str, param_card: str) -> tuple[Luggage, str, str]:
    """Returns the files of a model and of a parameter card, and the names that both have among those files."""
    luggage = Luggage()
    folder, restriction = _engine.find_model(model)
    if folder is not None:
        for path in sorted(Path(os.fsdecode(folder)).iterdir()):
            if path.suffix in (".py", ".dat") and path.is_file() and os.access(path, os.R_OK):
                luggage.add_file(f"ufo/{path.name}", path)
        model = "ufo" if restriction is None else f"ufo-{restriction}"
    return luggage, model, param_card and luggage.add_file("param_card.dat", param_card)


def rebuilder(recipe: dict[str, Any], values: Mapping[str, float]) -> Callable[[Path], _engine.Process]:
    """Returns the function that makes a pickled process again in the folder of its luggage, with these parameters."""

    def build(folder: Path) -> _engine.Process:
        model = str(folder / recipe["model"]) if recipe["model"].startswith("ufo") else recipe["model"]
        engine = compiled(recipe, model, recipe["param_card"] and str(folder / recipe["param_card"]))
        if changed := dict(values.items() - engine.parameters().items()):
            engine.set_parameters(changed)
        return engine

    return build


class Process:
    """The tree-level squared matrix element of a process, compiled for the CPU or a GPU.

    Call the object with momenta to evaluate it. Any number of threads may call it at once.

    It can be pickled, and so sent to the workers of Dask or coffea. The pickle holds the parameter card, the UFO model
    and the present values of the parameters, so a worker needs none of their files.

    Args:
        process: The process in MadGraph's syntax, such as ``"g g > t t~ g"``.
        model: "sm", "sm-full", "heft", or the path of a UFO folder. It may end in "-RESTRICTION" to choose one of the
            model's restrictions.
        param_card: The path of an SLHA parameter card. By default the model's own values are used.
        widths: Which propagators have a width. With "all", every one has. "madevent" leaves out those in the t-channel,
            and "stable" also those of species that are external particles of the process.
        parameters: Values of the model's inputs by name, which override the parameter card. Masses and widths are in
            GeV.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        precision: The floating-point precision of the amplitudes: "double", "mixed" or "float". Numerically unstable
            points are recomputed in double precision.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The process, the model, the parameter card or an option is invalid.
        RuntimeError: The amplitudes cannot be compiled, or the hardware fails.

    Example:
        >>> process = hemera.Process("u u~ > g g")
        >>> me2 = process([[[50, 0, 0, 50], [50, 0, 0, -50], [50, 30, 0, 40], [50, -30, 0, -40]]])
    """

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
        model, param_card = text("model", model), "" if param_card is None else text("param_card", param_card)
        self._recipe: dict[str, Any] = {
            "process": self._name,
            "widths": text("widths", widths),
            "parameters": named_numbers("parameters", parameters),
            "hardware": hardware(backend, threads, precision),
        }
        engine = compiled(self._recipe, model, param_card)
        self._luggage, self._recipe["model"], self._recipe["param_card"] = packed(model, param_card)
        self._engine: Callable[[], _engine.Process] = lambda: engine
        # These are the parameters of an unpickled process, until its engine is made.
        self._pending: dict[str, float] | None = None
        self._legs = len(self.subprocesses[0])

    def __getstate__(self) -> dict[str, Any]:
        values = self._process.parameters() if self._pending is None else self._pending
        made = {"recipe": self._recipe, "luggage": self._luggage.files(), "legs": self._legs}
        return {"version": PICKLE_VERSION, **made, "values": values}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state, PICKLE_VERSION)
        self._recipe, self._pending, self._legs = state["recipe"], state["values"], state["legs"]
        self._name, self._luggage = self._recipe["process"], Luggage(state["luggage"])
        self._engine = Rebuilt(self._luggage, rebuilder(self._recipe, state["values"]))

    @property
    def _process(self) -> _engine.Process:
        engine = self._engine()
        self._pending = None
        return engine

    def __repr__(self) -> str:
        return f"hemera.Process({self._name!r})"

    @property
    def parameters(self) -> Parameters:
        """The input parameters of the model, by name.

        They can be changed in place, as in ``process.parameters["MT"] = 172.5``. Masses and widths are in GeV.
        """
        return Parameters(self._process)

    @property
    def subprocesses(self) -> list[list[int]]:
        """The PDG codes of the particles of each subprocess.

        The incoming particles come first. A particle with a written decay is replaced by its products.
        """
        return self._process.subprocesses()

    def __call__(
        self, momenta: ArrayLike, particles: ArrayLike | None = None, *, alpha_s: ArrayLike | None = None
    ) -> Reals:
        """Computes the squared matrix element of each event.

        It is summed over all helicities and colours, averaged over those of the incoming particles, and divided by the
        symmetry factor of identical outgoing particles.

        Args:
            momenta: The four-momenta [E, px, py, pz] in GeV, with the shape (events, legs, 4). The incoming particles
                come first, and all energies are positive.
            particles: The PDG codes of the particles, which choose the subprocess and the order of the legs. The shape
                is (legs,) for all events alike, or else (events, legs). By default the legs are in the order of the
                process.
            alpha_s: The strong coupling, as one number or as one for each event. By default it is the model's.

        Returns:
            An array with one value for each event. For n legs, the unit is GeV to the power 8 - 2n.

        Raises:
            TypeError: An argument has the wrong type.
            ValueError: An array has the wrong shape, or the particles match no subprocess. It is also raised if a
                particle is off shell, or an event does not conserve momentum, by more than 1e-5 of the energy.
        """
        return self._process.evaluate(*self._events(momenta, particles, alpha_s))

    def by_helicity(
        self, momenta: ArrayLike, particles: ArrayLike | None = None, *, alpha_s: ArrayLike | None = None
    ) -> Breakdown:
        """Splits the squared matrix element into the contributions of the helicity configurations.

        Args:
            momenta: The four-momenta in GeV, as for calling the process.
            particles: The PDG codes, as for calling the process. All events must have the same particles.
            alpha_s: The strong coupling, as for calling the process.

        Returns:
            The contributions, and labels of the shape (parts, legs) with each particle's helicity. Helicities refer to
            the frame of the momenta, and those of a fermion are +1 and -1.

        Raises:
            TypeError: An argument has the wrong type.
            ValueError: The events are invalid, as for calling the process, or differ in their particles.
        """
        events = self._events(momenta, particles, alpha_s)
        labels, values = self._process.breakdown(*events, False)
        return Breakdown(
            values.reshape(len(events[0]), len(labels)), np.array(labels, np.int64).reshape(-1, self._legs)
        )

    def by_colour_flow(
        self, momenta: ArrayLike, particles: ArrayLike | None = None, *, alpha_s: ArrayLike | None = None
    ) -> Breakdown:
        """Shares the squared matrix element among the colour flows.

        The shares are in proportion to the squared amplitudes of the flows at leading colour. They add up to the full
        squared matrix element, which includes the interference between flows.

        Args:
            momenta: The four-momenta in GeV, as for calling the process.
            particles: The PDG codes, as for calling the process. All events must have the same particles.
            alpha_s: The strong coupling, as for calling the process.

        Returns:
            The shares, and labels of the shape (parts, legs, 2) with each particle's colour and anticolour line. Lines
            are numbered from 1, and 0 means that the particle has no such line.

        Raises:
            TypeError: An argument has the wrong type.
            ValueError: The events are invalid, as for calling the process, or differ in their particles.
        """
        events = self._events(momenta, particles, alpha_s)
        labels, values = self._process.breakdown(*events, True)
        return Breakdown(
            values.reshape(len(events[0]), len(labels)), np.array(labels, np.int64).reshape(-1, self._legs, 2)
        )

    def _events(self, momenta: ArrayLike, particles: ArrayLike | None, alpha_s: ArrayLike | None) -> _Events:
        """Checks the shapes of the arguments, and returns them as the engine takes them, with empty arrays for None."""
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
