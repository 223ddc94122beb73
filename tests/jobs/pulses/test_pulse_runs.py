"""The amplitudes are the same bytes on any hardware and after a resume. `compare` and `bench` work on pulses."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at, needs_mpi, peak_megabytes, result_on
from pulse_fitting import ECAL, HCAL, fit, load, read_columns, simulate

from support import assert_refused, hemera, run


def prepare(card, count, backend="cpu"):
    np.save("waveforms.npy", simulate(load(card), count, 5000).round())
    return ("pulses", card, "waveforms.npy", "--statistics", "--set", "out_of_time=true", "--backend", backend)


def output_of(*words):
    hemera(*words)
    return take_output()


def take_output():
    written = Path("amplitudes.csv").read_bytes()
    os.remove("amplitudes.csv")
    return written


@pytest.mark.parametrize(("card", "precision"), [(ECAL, "double"), (HCAL, "double"), (ECAL, "float")])
def test_threads_batches_and_vectors_give_the_same_bytes(card, precision):
    job = (*prepare(card, 2001), "--precision", precision)
    expected = output_of(*job, "--threads", 1)
    assert output_of(*job, "--threads", 3, "--batch-size", 77) == expected
    for width in {2, min(4, hemera(*job)["vector_width"])}:
        assert output_of(*job, "--vector-width", width) == expected
    hemera(*job, "-o", "amplitudes.csv.gz", "--batch-size", 500)
    assert gzip.decompress(Path("amplitudes.csv.gz").read_bytes()) == expected


def test_no_result_depends_on_its_neighbours():
    waveforms = simulate(load(ECAL), 1000, 5000)
    order = np.random.default_rng(1).permutation(1000)
    first, shuffled = fit(ECAL, waveforms), fit(ECAL, waveforms[order])
    for name in set(first) - {"entry"}:
        np.testing.assert_array_equal(first[name][order], shuffled[name])


@pytest.mark.parametrize(
    ("card", "precision"),
    [(HCAL, "double"), *(pytest.param(ECAL, p, marks=pytest.mark.long) for p in ("double", "float"))],
)
@pytest.mark.parametrize("backend", ["cuda", "opencl"])
def test_a_gpu_gives_the_same_bytes(card, precision, backend, stand_in):
    if not any(device["backend"] == backend and device["usable"] for device in hemera("devices")["devices"]):
        pytest.skip(f"there is no {backend} device")
    on_gpu, on_cpu = (
        output_of(*prepare(card, 700, each), "--precision", precision, "--batch-size", 300) for each in (backend, "cpu")
    )
    assert on_gpu == on_cpu


@needs_mpi
def test_ranks_give_the_same_bytes():
    job = (*prepare(ECAL, 30000), "--batch-size", 100)
    expected = output_of(*job)
    assert min(result_on(3, *job)["statistics"]["items_by_rank"]) > 0
    assert take_output() == expected
    assert result_on(2, "bench", ECAL, "--seconds", 0.05)["waveforms_per_second"] > 0


def test_a_killed_run_resumes_but_not_with_other_waveforms():
    job = (*prepare(ECAL, 150_000), "--batch-size", 64)
    expected, waveforms = output_of(*job), np.load("waveforms.npy")
    kill_at(1e5, "amplitudes.csv.journal", *job, "--threads", 1)
    assert not Path("amplitudes.csv").exists()
    assert_refused(run(*job, noise__rms=2), "--restart")
    np.save("waveforms.npy", waveforms + 1)
    assert_refused(run(*job), "other waveforms")
    np.save("waveforms.npy", waveforms)
    assert hemera(*job)["statistics"]["items_from_journal"] > 0
    assert take_output() == expected
    assert not Path("amplitudes.csv.journal").exists()


def test_a_killed_run_does_not_resume_once_a_column_of_its_channels_is_renamed():
    rows = "".join(f"0,{','.join(map(str, waveform))}\n" for waveform in simulate(load(ECAL), 100, 5000).round())
    header = ",".join(f"s{i}" for i in range(load(ECAL)["samples"]))
    Path("waveforms.csv").write_text(f"channel,{header}\n" + 1500 * rows)
    job = ("pulses", ECAL, "waveforms.csv", "--set", "channels.file=channels.csv", "--batch-size", 64)
    Path("channels.csv").write_text("channel,rms\n0,2\n")
    kill_at(1e5, "amplitudes.csv.journal", *job, "--backend", "cpu", "--threads", 1)
    Path("channels.csv").write_text("channel,pedestal\n0,2\n")
    assert_refused(run(*job, "--backend", "cpu"), "--restart")


@pytest.mark.long
def test_memory_does_not_grow_with_the_file():
    few, many = (peak_megabytes(*prepare(ECAL, count), "--threads", 2) for count in (200_000, 2_000_000))
    assert many < few + 30


def test_compare_finds_no_difference_between_vector_widths():
    result = hemera("compare", ECAL, "--backend", "cpu", "--vector-width", 2, "--points", 1000)
    assert (result["entries"], result["differing"], result["first_difference"]) == (1000, 0, None)
    assert result["amplitude"]["by_decade"][0] == 1000


def test_compare_names_the_first_difference_between_precisions_and_counts_all():
    waveforms = simulate(load(ECAL), 5000, 3000).round()
    waveforms[:7] = 0
    waveforms[3, 2] = np.nan
    double, single = fit(ECAL, waveforms), fit(ECAL, waveforms, "--precision", "float")
    result = hemera("compare", ECAL, "waveforms.npy", "--backend", "cpu", "--precision", "float", "-o", "both.csv")
    assert (result["first_difference"]["entry"], result["first_difference"]["stage"]) == (7, "fit")
    differences = np.abs(single["amplitude"].astype(np.float32) - double["amplitude"])
    edges = [0, *(float(f"1e{power}") for power in range(-12, 3)), np.inf]
    assert result["amplitude"]["by_decade"] == list(np.histogram(differences[~np.isnan(differences)], edges)[0])
    assert result["amplitude"]["greatest"] == np.nanmax(differences)
    np.testing.assert_array_equal(read_columns("both.csv")["reference_amplitude"], double["amplitude"])


def test_bench_times_the_stages_of_the_same_fits():
    expected = fit(HCAL, simulate(load(HCAL), 500, 1000))["amplitude"].sum()
    result = hemera("bench", HCAL, "waveforms.npy", "--seconds", 0.05, "--backend", "cpu")
    assert (result["waveforms"], result["checksum"]) == (500, pytest.approx(expected, rel=1e-12))
    assert list(result["stages"]) == ["templates", "fit", "copies"]
    assert sum(stage["share"] for stage in result["stages"].values()) == pytest.approx(1)
    assert_refused(run("bench", "g g > t t~", "waveforms.npy"), "only a card for reconstruction")
