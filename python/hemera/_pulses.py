"""The command pulses as a Python function, which takes and gives arrays."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from hemera import _engine
from hemera._arguments import Backend, Card, Precision, card_and_entries, hardware
from hemera._listener import Listener, Progress
from hemera._tables import Library, awkward_for, is_awkward, offsets_of, rows_of, source_of


def without_events(waveforms: Any, ak: Any) -> tuple[Any, Callable[[Any], Any] | None]:
    """Joins the waveforms of all events. If there were events, it also returns what splits a column into them again."""
    if isinstance(waveforms, np.ndarray) and waveforms.ndim > 2:
        shape = waveforms.shape[:-1]
        return waveforms.reshape(-1, waveforms.shape[-1]), lambda column: column.reshape(shape)
    if is_awkward(waveforms) and getattr(waveforms, "ndim", 0) == (2 if waveforms.fields else 3):
        awkward = importlib.import_module("awkward")
        offsets = offsets_of(awkward.to_numpy(awkward.fill_none(awkward.num(waveforms, axis=1), 0)))
        return awkward.flatten(waveforms, axis=1), lambda column: rows_of(column, offsets, ak)
    return waveforms, None


def pulses(
    card: Card,
    waveforms: Any,
    *,
    library: Library | None = None,
    backend: Backend = None,
    threads: int | None = None,
    precision: Precision = "double",
    progress: Progress = None,
    **entries: Any,
) -> Any:
    """Fits the amplitudes of overlapping pulses to each waveform.

    A waveform that cannot be fitted gets a status that says why, and raises no exception.

    Args:
        card: The path of a card with the samples, the pulse and the noise, or its content as a dictionary.
        waveforms: A NumPy or Awkward array with one row of samples for each waveform, or the path of a file. With gains
            or channels, give a dictionary or records with the fields ``samples``, ``gains`` and ``channel``. An
            array may also have a list of waveforms or of such records for each event. The columns then have one too.
        library: "np" for a dictionary of NumPy arrays, or "ak" for an Awkward array. By default it is "ak" if the
            waveforms are an Awkward array.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        precision: The floating-point precision of the fit: "double" or "float". "mixed" is the same as "double".
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **entries: Entries that override those of the card. A dictionary amends the card's table of that name.

    Returns:
        The columns that ``hemera pulses`` writes, with one entry for each waveform. ``amplitude`` is the pulse in time,
        in the units of the samples. ``chi2`` and ``status`` say how well the fit went. With ``out_of_time=True``,
        ``amplitude_m1`` and ``amplitude_p1`` are the pulses one crossing earlier and later, and so on. The numbers are
        NaN where the status is "failed", "bad_input" or "unknown_channel".

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card is invalid, or the waveforms do not suit it.
        RuntimeError: Anything else has failed, such as a device.
        ImportError: The library is "ak", and the package awkward is not installed.

    Example:
        >>> card = {"samples": 4, "crossings": [-1, 0], "first_sample": 1, "noise": {"rms": 1}}
        >>> fits = hemera.pulses(card, [[10, 25, 11, 2]], pulse={"template": [1, 0.5, 0.1]}, out_of_time=True)
        >>> earlier, in_time = fits["amplitude_m1"], fits["amplitude"]
    """
    ak = awkward_for(library, waveforms)
    if waveforms is None:
        raise TypeError("waveforms must be a file or arrays, not None")
    waveforms, split = without_events(waveforms, ak)
    given = (*card_and_entries(card, entries), *source_of("waveforms", waveforms))
    with Listener(progress) as listener:
        numbers, statuses = _engine.pulses(*given, hardware(backend, threads, precision), listener)
    columns: dict[str, Any] = dict(numbers)
    columns["status"] = np.array(statuses)[numbers["status"].astype(np.intp)]
    for name in ("entry", "channel"):
        if name in numbers and not np.isnan(numbers[name]).any():
            columns[name] = numbers[name].astype(np.int64)
    if split:
        columns = {name: split(column) for name, column in columns.items()}
    return ak.zip(columns) if ak else columns
