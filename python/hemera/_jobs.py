"""The commands generate, decay, smear, weigh, fit, calibrate and report as Python functions."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hemera import _engine
from hemera._arguments import (
    Backend,
    Card,
    Entries,
    FilePath,
    Files,
    Precision,
    card_and_entries,
    entry_range,
    hardware,
    paths,
    text,
)
from hemera._histograms import fit_entries, fit_inputs
from hemera._listener import Listener, Progress
from hemera._result import FitError, Result
from hemera._tables import Source, joined_source_of

SCRATCH_NAMES = {"generate": "events.lhe", "decay": "decayed.lhe", "smear": "smeared.csv", "weigh": "weights.csv"}


def run(
    command: str,
    card: tuple[str, list[tuple[str, str]]],
    source: Source,
    output: FilePath | None,
    machine: tuple[str, int, str],
    progress: Progress,
    restart: bool = False,
    further_outputs: Mapping[str, FilePath | bool | None] | None = None,
) -> Result:
    """Runs a command in the engine.

    A table of events that is wanted but not named goes to a temporary folder that the result owns.
    """
    outputs = {"output": output, **(further_outputs or {})}
    unnamed = {"output": SCRATCH_NAMES[command]} if output is None and command in SCRATCH_NAMES else {}
    unnamed |= {"sweights": "sweights.csv"} if outputs.get("sweights") is True else {}
    folder = tempfile.TemporaryDirectory(prefix="hemera-") if unnamed else None
    if folder:
        outputs |= {keyword: Path(folder.name, name) for keyword, name in unnamed.items()}
    try:
        files = {keyword: os.path.abspath(text(keyword, path)) for keyword, path in outputs.items() if path is not None}
        with Listener(progress) as listener:
            printed, failure = _engine.run(command, *card, source, files, machine, bool(restart), listener)
        if failure and command != "fit":
            raise RuntimeError(failure)
    except BaseException:
        if folder:
            folder.cleanup()
        raise
    result = Result(json.loads(printed))
    if "runs" in result:
        result["runs"] = [Result(each) for each in result["runs"]]
    for each in (result, *result.get("runs", ())):
        each.notes, each._folder = listener.notes, folder
    if failure:
        raise FitError(failure, result)
    return result


def generate(
    card: Card = None,
    *,
    output: FilePath | None = None,
    histogram_file: FilePath | None = None,
    restart: bool = False,
    backend: Backend = None,
    threads: int | None = None,
    precision: Precision = "double",
    progress: Progress = None,
    **entries: Any,
) -> Result:
    """Computes the cross section of a process, or the width of a decay, and generates unweighted events.

    Args:
        card: A process in MadGraph's syntax, the path of a TOML card or of a MadGraph command file, or a card as a
            dictionary. It may be left out if the keywords give all entries.
        output: The event file to write. It is LHE, or HepMC3 if its name ends in .hepmc3 or .hepmc, and a further .gz
            compresses it. A name that ends in .hdf5 or .h5 gives LHEH5. By default it is a temporary LHE file that
            lasts as long as the result.
        histogram_file: The file to write the card's histograms to. Its name ends in .root, .yoda or .json. They are in
            the result in any case, and :meth:`Result.hist` gives them.
        restart: Whether to discard the journal of an earlier run with the same output. By default, a run that was
            stopped resumes from its journal.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        precision: The floating-point precision of the amplitudes: "double", "mixed" or "float". Numerically unstable
            points are recomputed in double precision.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **entries: Entries that override those of the card. A dictionary amends the card's table of that name. The
            exception is ``cuts``, which replaces all cuts. Common entries are ``events``, ``accuracy``, ``seed``,
            ``model`` and ``collider``. With ``events=0``, only the cross section is computed.

    Returns:
        The fields of ``hemera generate --json``. The cross section and its error are ``sigma_pb`` and ``error_pb``, in
        pb. A decay has ``width_gev`` and ``error_gev`` instead, in GeV. A parameter scan has a result for each of its
        points in ``runs``.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The process or the card is invalid, or the output cannot be created.
        RuntimeError: Anything else has failed, such as a device or the writing of the output.

    Example:
        >>> result = hemera.generate("p p > t t~", events=1000, collider={"sqrt_s": 13600})
        >>> sigma, error = result.sigma_pb, result.error_pb
    """
    given = card_and_entries(card, entries, merges_tables=True)
    machine = hardware(backend, threads, precision)
    return run("generate", given, Source(), output, machine, progress, restart, {"histogram_file": histogram_file})


def histogram(
    card: Card = None,
    events: FilePath | None = None,
    *,
    histogram_file: FilePath | None = None,
    progress: Progress = None,
    **entries: Any,
) -> Result:
    """Fills a card's histograms from an LHE file, with each of its weights.

    Args:
        card: The path of a TOML card with tables ``[histograms.NAME]``, or such a card as a dictionary. It may be left
            out if the keywords give all entries.
        events: The path of an LHE file from any generator, or a result of :func:`generate`.
        histogram_file: The file to write the histograms to. Its name ends in .root, .yoda or .json.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **entries: Entries that override those of the card. A dictionary amends the card's table of that name.

    Returns:
        The fields of ``hemera histogram --json``. :meth:`Result.hist` gives each histogram as an object.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card or the event file is invalid, or the output cannot be created.
        RuntimeError: Anything else has failed, such as the writing of the output.

    Example:
        >>> pairs = hemera.generate("p p > t t~", events=1000)
        >>> result = hemera.histogram(events=pairs, histograms={"pt": {"x": "pt(t1)", "edges": [0, 100, 500]}})
        >>> soft, hard = result.histograms["pt"]["values"]
    """
    given = card_and_entries(card, entries, merges_tables=True)
    source = Source([text("events", events)])
    return run(
        "histogram", given, source, None, hardware("cpu", 1), progress, False, {"histogram_file": histogram_file}
    )


def decay(
    card: Card = None,
    events: FilePath | None = None,
    *,
    output: FilePath | None = None,
    restart: bool = False,
    threads: int | None = None,
    progress: Progress = None,
    **entries: Any,
) -> Result:
    """Decays the particles in an LHE file, with spin correlations and widths.

    The process and the model are those in the file's header, unless the card gives them.

    Args:
        card: The path of a MadSpin card or of a TOML card with a table ``[decays]``, or such a card as a dictionary. It
            may be left out if the keywords give all entries.
        events: The path of an LHE file from any generator, or a result of :func:`generate`.
        output: The LHE file to write, which is compressed if its name ends in .gz. By default it is a temporary file
            that lasts as long as the result.
        restart: Whether to discard the journal of an earlier run with the same output. By default, a run that was
            stopped resumes from its journal.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **entries: Entries that override those of the card. A dictionary amends the card's table of that name.

    Returns:
        The fields of ``hemera decay --json``, such as the number of ``events``, the ``branching_ratio`` and the cross
        section ``sigma_pb`` of the decayed events.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card or the event file is invalid, or the output cannot be created.
        RuntimeError: Anything else has failed, such as the writing of the output.

    Example:
        >>> pairs = hemera.generate("p p > w+ w-", events=1000)
        >>> result = hemera.decay(events=pairs, decays={"chains": ["w+ > l+ vl", "w- > j j"]})
    """
    given = card_and_entries(card, entries, merges_tables=True)
    return run("decay", given, Source([text("events", events)]), output, hardware("cpu", threads), progress, restart)


def smear(
    card: Card,
    events: Files,
    *,
    entries: Entries = None,
    output: FilePath | None = None,
    progress: Progress = None,
    **settings: Any,
) -> Result:
    """Passes generated events through the detector that a card describes, and keeps those that it selects.

    Args:
        card: The path of a card for :func:`weigh`, or its content as a dictionary.
        events: The path of an LHE or HepMC3 file, or a result of :func:`generate`. A list of them, or a pattern such
            as ``"run*.lhe.gz"``, is read as one file.
        entries: The entries to read, counted from 0 over all files, as a range, a slice or a pair (first, end). By
            default all are read.
        output: The table to write. It is CSV, or ROOT if its name ends in .root. By default it is a temporary CSV file
            that lasts as long as the result.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **settings: Entries that override those of the card. A dictionary amends the card's table of that name. The
            exception is ``cuts``, which replaces all cuts.

    Returns:
        The fields of ``hemera smear --json``, such as the numbers of ``entries`` and of ``selected`` events, and the
        ``acceptance``. The result can be given to :func:`weigh` as its events.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card or the event file is invalid, or the output cannot be created.
        RuntimeError: Anything else has failed, such as the writing of the output.
    """
    source = Source(paths("events", events), None, entry_range(entries))
    return run("smear", card_and_entries(card, settings), source, output, hardware("cpu", 1), progress)


def weigh(
    card: Card = None,
    events: Any = None,
    *,
    entries: Entries = None,
    output: FilePath | None = None,
    restart: bool = False,
    backend: Backend = None,
    threads: int | None = None,
    precision: Precision = "double",
    progress: Progress = None,
    **settings: Any,
) -> Result:
    """Computes the weight of each observed event under each hypothesis, by the matrix element method.

    An event that cannot be weighed gets a status that says why, and raises no exception.

    Args:
        card: The path of a card with the detector's objects and the hypotheses, or its content as a dictionary. It may
            be left out if the keywords give all entries.
        events: The observed events, with momenta in GeV: the path of a file, a result of :func:`smear` or
            :func:`generate`, or arrays. Arrays may be a dictionary of NumPy arrays, a record array, or an Awkward array
            such as uproot's ``tree.arrays()`` returns. The fields of records are named as in NanoAOD, so ``Jet.pt``
            becomes ``Jet_pt``. A list of files, or a pattern such as ``"run*.root"``, is read as one file.
        entries: The entries to read, counted from 0 over all files, as a range, a slice or a pair (first, end). By
            default all are read.
        output: The table of weights to write. It is CSV, or ROOT if its name ends in .root. By default it is a
            temporary CSV file that lasts as long as the result.
        restart: Whether to discard the journal of an earlier run with the same output. By default, a run that was
            stopped resumes from its journal.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        precision: The floating-point precision of the amplitudes: "double", "mixed" or "float". Numerically unstable
            points are recomputed in double precision.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **settings: Entries that override those of the card. A dictionary amends the card's table of that name. The
            exception is ``cuts``, which replaces all cuts. For example, ``accuracy`` sets the relative error of each
            weight.

    Returns:
        The fields of ``hemera weigh --json``, such as the number of ``entries`` and their ``statuses``. In addition,
        ``result["NAME"]`` is the array of weights under the hypothesis NAME, in the order of the events.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card is invalid, the events lack a field that it needs, or the output cannot be created.
        RuntimeError: Anything else has failed, such as a device or the writing of the output.
    """
    machine = hardware(backend, threads, precision)
    source = joined_source_of("events", events, entries, with_labels=True)
    return run("weigh", card_and_entries(card, settings), source, output, machine, progress, restart)


def fit(
    card: Card = None,
    data: Any = None,
    *,
    entries: Entries = None,
    output: FilePath | None = None,
    plot: FilePath | None = None,
    sweights: FilePath | bool = False,
    workspace: FilePath | None = None,
    backend: Backend = None,
    threads: int | None = None,
    progress: Progress = None,
    **settings: Any,
) -> Result:
    """Fits the parameters of a card to events or to a histogram, by maximum likelihood.

    Args:
        card: The path of a card with the parameters and the densities, or its content as a dictionary. It may be left
            out if the keywords give all entries.
        data: The events to fit: the path of a file, the result of another job, or arrays. Arrays may be a dictionary of
            NumPy arrays, a record array, or an Awkward array such as uproot's ``tree.arrays()`` returns. A plain array
            is the field ``x``, and the columns of a two-dimensional one are ``x0``, ``x1`` and so on. The data may be
            left out if the card names their files, or asks only for toys. A list of files or results, or a pattern such
            as ``"weights*.csv"``, is read as one file. A histogram is what ``np.histogram`` or ``np.histogram2d``
            returns, or an object of hist, boost-histogram or uproot.
        entries: The entries to read, counted from 0 over all files, as a range, a slice or a pair (first, end). By
            default all are read.
        output: A table to write, with a row for the fit of each toy sample. It is CSV, or ROOT if its name ends in
            .root.
        plot: A file to draw the fit in, whose name ends in .svg, .png or .pdf. :meth:`Result.plot` needs no file.
        sweights: The table of sWeights to write, as CSV or ROOT, or True for a temporary one that lasts as long as the
            result. Either way, ``result["sw_NAME"]`` is the array of sWeights of the component NAME, for each entry.
        workspace: The file to write a fit of templates to, as a pyhf workspace in JSON.
        backend: The hardware to run on: "cpu", "cuda", "opencl", or "all" for the CPU and every GPU. By default it is
            the best that is present.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **settings: Entries that override those of the card. A dictionary amends the card's table of that name. For
            example, ``minos=True`` adds asymmetric errors, and ``toys=100`` fits that many toy samples.
            ``calibration`` takes the path of a calibration to apply, or a result of :func:`calibrate`. A histogram may
            also be the ``histogram`` of a sample or of a density, or the ``up`` or ``down`` of a variation.

    Returns:
        The fields of ``hemera fit --json``. For each parameter, ``parameters[NAME]`` has its ``"value"`` and
        ``"error"``. The field ``nll`` is the minimum of -ln L, and ``correlation`` has the correlation matrix.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card or the data are invalid.
        FitError: The fit has not converged. This is a RuntimeError, and its ``result`` has what the fit had reached.
        RuntimeError: Anything else has failed.
    """
    given, source = fit_inputs(card, data, entries, settings)
    further = {"plot": plot, "sweights": None if sweights is False else sweights, "workspace": workspace}
    return run("fit", given, source, output, hardware(backend, threads), progress, further_outputs=further)


def calibrate(
    card: Card = None,
    *,
    output: FilePath = "calibration.toml",
    threads: int | None = None,
    progress: Progress = None,
    **entries: Any,
) -> Result:
    """Measures the offsets, slopes and pull widths of a fit, by pseudo-experiments from simulated samples.

    Args:
        card: The path of a fit card whose table ``calibrate`` lists the samples, or its content as a dictionary. It may
            be left out if the keywords give all entries.
        output: The calibration to write.
        threads: The number of CPU threads. By default there is one for each core that the process may use.
        progress: True shows notes and a progress bar, and False hides them. A function is called as ``progress(stage,
            fraction)``, and stops the work if it raises an exception. By default a bar is shown in a terminal or a
            notebook, and elsewhere a long job prints a plain line now and then.
        **entries: Entries that override those of the card. A dictionary amends the card's table of that name, as in
            ``calibrate={"events": 3000}``.

    Returns:
        The fields of ``hemera calibrate --json``. The result can be given to :func:`fit` as its ``calibration``.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The card or a sample is invalid, or the output cannot be created.
        RuntimeError: Too many fits have failed, or anything else has.
    """
    return run("calibrate", fit_entries(card, entries), Source(), output, hardware("cpu", threads), progress)


def report(*runs: Result | FilePath, output: FilePath = "report.html", by: Sequence[str] = ()) -> Path:
    """Writes one HTML page with the plots and tables of some runs. The page needs no network.

    Args:
        *runs: Results of :func:`generate`, :func:`weigh` or :func:`fit`, or the paths of files: LHE events, tables of
            weights, or the saved JSON of those commands.
        output: The HTML file to write.
        by: The discriminants for the ROC curves, which compare the first table of weights with the others. Each is a
            formula of the tables' fields, and may start with ``NAME=``. By default they are the ratios of the first
            hypothesis's weight to each other's.

    Returns:
        The path of the page.

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: A file or a formula is invalid, or the output cannot be created.
    """
    with tempfile.TemporaryDirectory(prefix="hemera-") as folder, Listener(False) as listener:
        files = []
        for index, each in enumerate(runs):
            if isinstance(each, Result):
                stored = Path(folder, f"result {index + 1}")
                stored.write_text(json.dumps(each))
                files.append(str(stored))
            else:
                files.append(text("a run", each))
        formulas = [text("by", formula) for formula in ([by] if isinstance(by, str) else by)]
        _engine.report(files, formulas, text("output", output), listener)
    return Path(output)
