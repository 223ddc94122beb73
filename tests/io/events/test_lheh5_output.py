"""Reads Hemera's LHEH5 output with h5py and pylhe, and compares it with the LHE file of the same seed."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at, needs_mpi, result_on

from support import HEMERA, command, generate, hemera, read_xml, run

h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.skipif(
    not (HEMERA.parent.parent / "lib/libhemera_hdf5.so").exists(), reason="Hemera was built without HDF5"
)

TOP_PAIRS = ("generate", "p p > t t~", "--events")
EVENT_COLUMNS = ["pid", "nparticles", "start", "trials", "scale", "fscale", "rscale", "aqed", "aqcd", "NOMINAL"]


def columns(dataset):
    return dict(zip(dataset.attrs["properties"], dataset[()].T, strict=True))


def particles_of(file):
    rows, events = file["particles"][()], columns(file["events"])
    return [
        rows[int(start) :][: int(count)] for start, count in zip(events["start"], events["nparticles"], strict=True)
    ]


@pytest.mark.parametrize(
    ("process", "settings"),
    [("p p > e+ e- j", {}), ("e+ e- > u u~", {"collider__beams": "ee", "collider__sqrt_s": 91.0}), ("t > b e+ ve", {})],
)
def test_it_holds_what_the_lhe_file_holds(process, settings):
    expected = generate(process, 1100, **settings)
    hemera("generate", process, "--events", 1100, "-o", "events.hdf5", **settings)
    xml = read_xml("events.lhe")
    with h5py.File("events.hdf5") as file:
        assert (list(file["version"]), list(file["events"].attrs["properties"])) == ([2, 1, 0], EVENT_COLUMNS)
        for rows, event in zip(particles_of(file), expected, strict=True):
            np.testing.assert_array_equal(rows, event.rows)
        heads = np.array([event.text.split()[:6] for event in xml.iter("event")], dtype=float).T
        events = columns(file["events"])
        for name, written in zip(("nparticles", "pid", "NOMINAL", "scale", "aqed", "aqcd"), heads, strict=True):
            np.testing.assert_allclose(events[name], written, rtol=1e-10)
        assert np.array_equal([events["fscale"], events["rscale"]], [events["scale"]] * 2)
        init = np.array(xml.find("init").text.split(), dtype=float)
        np.testing.assert_allclose([*file["init"], *file["procInfo"][0, 3:5]], init[:12], rtol=1e-10)
        assert events["NOMINAL"].sum() / events["trials"].sum() == pytest.approx(init[10], rel=1e-9)
        for element in xml.find("header"):
            assert file[element.tag].asstr()[()] == element.text.lstrip("\n")


def test_several_processes_are_laid_out_as_sherpa_and_pythia_read_them():
    Path("card.toml").write_text('process = ["p p > e+ e- @7", "p p > e+ e- j @3"]\nevents = 1500\n')
    expected = generate("card.toml", 1500)
    hemera("generate", "card.toml", "-o", "events.h5")
    with h5py.File("events.h5") as file:
        events, processes = columns(file["events"]), columns(file["procInfo"])
        row = events["pid"].astype(int) - 1
        assert list(processes["procId"][row]) == [event.process for event in expected]
        assert list(processes["npLO"]) == [events["nparticles"][row == i].max() for i in (0, 1)] == [6, 5]
        assert list(processes["npNLO"]) == [-1, -1]
        assert processes["unitWeight"].sum() == pytest.approx(np.median(events["NOMINAL"]), rel=1e-12)
        # A reader that starts at any event takes six rows for each event that is left.
        assert (events["start"] + 6 * np.arange(1500, 0, -1) <= len(file["particles"])).all()
        assert not file["particles"][int(events["nparticles"].sum()) :].any()


def test_pylhe_reads_the_events_and_their_further_weights():
    pytest.importorskip("pylhe.lheh5")
    pylhe = pytest.importorskip("pylhe")
    for name in ("events.lhe", "events.hdf5"):
        hemera(*TOP_PAIRS, 600, "-o", name, weights__scales=[0.5, 2], weights__parameters__wide__WT=3.0)
    text, binary = (pylhe.LHEFile.fromfile(name) for name in ("events.lhe", "events.hdf5"))
    assert (binary.init.initInfo, binary.init.generators[0].name) == (text.init.initInfo, "Hemera")
    for found, expected in zip(binary.events, text.events, strict=True):
        assert found.particles == expected.particles
        named = {name: weight for name, weight in expected.weights.items() if not name.isdigit()}
        assert found.weights == pytest.approx({name: named[name] for name in named.keys() - {"MUR1_MUF1"}}, rel=1e-8)
        assert {"wide", "MUR0.5_MUF2"} <= found.weights.keys()


@needs_mpi
def test_threads_and_ranks_change_no_byte():
    hemera(*TOP_PAIRS, 3000, "--threads", 1, "-o", "one.h5")
    result_on(3, *TOP_PAIRS, 3000, "--threads", 2, "-o", "three.h5")
    assert Path("one.h5").read_bytes() == Path("three.h5").read_bytes()


def test_a_killed_run_leaves_no_file_and_resumes():
    job = (*TOP_PAIRS, 40000, "--threads", 1, "--statistics", "-o")
    hemera(*job, "whole.h5")
    kill_at(1e6, "events.h5.journal", *job, "events.h5")
    assert not Path("events.h5").exists()
    assert hemera(*job, "events.h5")["statistics"]["items_from_journal"] > 0
    assert Path("events.h5").read_bytes() == Path("whole.h5").read_bytes()


def test_further_weights_that_were_written_before_a_kill_are_not_computed_again():
    job = (*TOP_PAIRS, 40000, "--set", "weights.scales=[0.25,0.5,1,2,4]", "--threads", 1, "--statistics", "-o")
    hemera(*job, "whole.h5")
    kill_at(0.8 * Path("whole.h5").stat().st_size, "events.h5.journal", *job, "events.h5")
    assert not Path("events.h5").exists()
    assert 0 < hemera(*job, "events.h5")["statistics"]["items_by_rank"][0] < 40000 // 512
    assert Path("events.h5").read_bytes() == Path("whole.h5").read_bytes()


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_file_that_does_not_fit_replaces_nothing(share):
    job = (*TOP_PAIRS, 10, "-o", "events.h5")
    hemera(*job)
    good = Path("events.h5").read_bytes()
    limit = (int(share * len(good)),) * 2
    done = subprocess.run(
        command(*job),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert (done.returncode, "File too large" in done.stderr, "HDF5-DIAG" in done.stderr) == (1, True, False), (
        done.stderr
    )
    assert Path("events.h5").read_bytes() == good


def test_outputs_that_cannot_be_lheh5_are_refused():
    os.symlink("/dev/stdout", "stream.h5")
    for name, settings, words in (
        ("events.h5.gz", {}, "Leave out the .gz"),
        ("stream.h5", {}, "pipe or device"),
        ("events.h5", {"weights__parameters__scale__WT": 3.0}, "Rename the weight"),
    ):
        done = run(*TOP_PAIRS, 10, "-o", name, **settings)
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert not {"events.h5", "events.h5.gz"} & set(os.listdir())


def test_an_installation_without_the_module_says_what_it_needs():
    for folder in ("bare/bin", "bare/share/hemera"):
        Path(folder).mkdir(parents=True)
    job = [shutil.copy(HEMERA, "bare/bin"), "generate", "t > b w+", "-o", "events.h5"]
    done = subprocess.run(job, capture_output=True, text=True)
    assert (done.returncode, "install HDF5" in done.stderr, os.listdir()) == (2, True, ["bare"]), done.stderr


@pytest.mark.parametrize(
    "words", [("info",), ("report",), ("reweight", "p p > t t~", "--set", "weights.scales=[2]", "-o", "more.lhe")]
)
def test_commands_that_read_events_refuse_it(words):
    hemera(*TOP_PAIRS, 10, "-o", "events.h5")
    done = run(*words, "events.h5")
    assert (done.returncode, "events.h5: this is an HDF5 file" in done.stderr) == (2, True), done.stderr
