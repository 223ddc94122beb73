"""Tests gridpacks as the experiments' wrappers use them: moved, read-only, and with nothing else installed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from launching import needs_mpi, result_on

from support import ROOT, TOY, assert_agree, assert_consistent, hemera, read_events, read_text, read_weights, run

DEFAULT = "NNPDF23_lo_as_0130_qed"
JETS = """
process = ["p p > e+ e- j j @2", "p p > z{0} j QED=1 @7, z > mu+ mu-"]
accuracy = 0.02
[cuts]
ptj = 30
drjj = 0.4
mmll = 60
[weights]
scales = [1, 2]
factorisation = [0.5, 1]
"""


def script(path, *arguments, folder="."):
    """Runs a gridpack's script in a bare environment, with a home folder that does not exist."""
    bare = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent"}
    words = [str(word) for word in (path, *arguments)]
    return subprocess.run(words, cwd=folder, env=bare, capture_output=True, text=True, timeout=600)


def listing(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in [folder, *folder.rglob("*")]}


@pytest.fixture(scope="module")
def jets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gridpack")
    (folder / "jets.toml").write_text(JETS)
    result = hemera("generate", folder / "jets.toml", "--gridpack", f"{folder}/made/", "--backend", "cpu")
    assert (result["events"], sorted(os.listdir(folder))) == (0, ["jets.toml", "made"])
    return (folder / "made").rename(folder / "it's moved $HOME"), result


def test_the_scripts_make_the_same_events_on_any_threads_and_leave_the_gridpack_alone(jets):
    pack, made = jets
    before = listing(pack)
    Path("link.sh").symlink_to(pack / "run.sh")
    done = script("./link.sh", 700, 5, 1)
    assert (done.returncode, "traced again" in done.stderr) == (0, False), done.stderr
    assert script(pack / "runcmsgrid.sh", 700, 5, 3, "false", "el8_amd64_gcc11").returncode == 0
    assert read_text("events.lhe.gz") == read_text("cmsgrid_final.lhe")
    assert script(pack / "run.sh", "-p", 2, 700, 6).returncode == 0
    assert (listing(pack), sorted(os.listdir())) == (before, ["cmsgrid_final.lhe", "events.lhe.gz", "link.sh"])

    events, others = read_events("cmsgrid_final.lhe"), read_events("events.lhe.gz")
    assert len(events) == 700 and not {event.scale for event in events} & {event.scale for event in others}
    for event in events:
        assert_consistent(event)
    own, named = read_weights("cmsgrid_final.lhe")
    assert_agree((own.mean(), 0), (made["sigma_pb"], made["error_pb"]))
    assert [name for name in named if "MU" in name] == ["MUR1_MUF0.5", "MUR2_MUF0.5", "MUR2_MUF1"]


def test_the_stored_work_changes_no_event(jets):
    job = ("--events", 500, "--seed", 3, "-o")
    hemera("generate", jets[0], *job, "stored.lhe")
    shutil.copytree(jets[0], "damaged", ignore=shutil.ignore_patterns("bin", "lib"))
    content = bytearray(Path("damaged/setup.bin").read_bytes())
    content[len(content) // 2] ^= 1
    Path("damaged/setup.bin").write_bytes(content)
    assert "traced again" in run("generate", "damaged", *job, "traced.lhe").stderr
    assert read_text("stored.lhe") == read_text("traced.lhe")
    hemera("generate", jets[0].parent / "jets.toml", "--grid", jets[0] / "grid.json", *job, "plain.lhe")
    for stored, plain in zip(read_events("stored.lhe"), read_events("plain.lhe"), strict=True):
        assert (stored.weight, stored.momenta[-2:].tolist()) == (plain.weight, plain.momenta[-2:].tolist())


def test_the_program_needs_only_the_c_library_of_the_node(jets):
    listed = subprocess.run(["ldd", jets[0] / "bin/hemera"], capture_output=True, text=True, timeout=60).stdout
    needed = {line.split()[0] for line in listed.splitlines() if "=>" in line}
    missing = {name.split(".")[0] for name in needed - set(os.listdir(jets[0] / "lib"))}
    assert "libc" in missing and missing <= {"libc", "libm", "libdl", "librt", "libpthread"}


def test_a_run_card_makes_an_archive_with_its_model_and_pdfs(monkeypatch):
    shutil.copytree(TOY, "sources/toy")
    shutil.copytree(ROOT / "data/pdf" / DEFAULT, "sources/own")
    for path in Path("sources/own").iterdir():
        path.rename(path.with_name(path.name.replace(DEFAULT, "own")))
    Path("sources/pdfsets.index").write_text("990000 own 1\n")
    monkeypatch.setenv("LHAPDF_DATA_PATH", "sources")
    Path("job.mg5").write_text(
        "import model sources/toy\ngenerate u u~ > s0\noutput\nlaunch\nset gridpack True\nset nevents 20\n"
        "set pdlabel lhapdf\nset lhaid 990000\nset dynamical_scale_choice 3\n"
    )
    assert "gridpack" not in hemera("generate", "job.mg5", "--events", 0, "--accuracy", 0.05)
    made = hemera("generate", "job.mg5", "--accuracy", 0.05)
    assert (made["gridpack"], len(read_events("events.lhe.gz"))) == ("gridpack.tar.gz", 20)
    shutil.rmtree("sources")
    for folder in ("here", "there"):
        os.mkdir(folder)
        subprocess.run(["tar", "-xaf", "../gridpack.tar.gz"], cwd=folder, check=True, timeout=600)
        done = script("./runcmsgrid.sh", 30, 2, 1, folder=folder)
        assert done.returncode == 0, done.stderr
    assert read_text("here/cmsgrid_final.lhe") == read_text("there/cmsgrid_final.lhe")
    assert " 990000 990000 " in read_text("here/cmsgrid_final.lhe")
    assert "Unpack it" in run("generate", "gridpack.tar.gz").stderr


@needs_mpi
def test_a_scan_under_mpi_makes_a_gridpack_for_each_point():
    words = ("--accuracy", 0.05, "--set", 'model.parameters.MZ="scan:[80,100]"', "--gridpack", "z")
    runs = result_on(2, "generate", "u u~ > z", *words)["runs"]
    for number, mass in ((1, 80), (2, 100)):
        assert script(f"{runs[number - 1]['gridpack']}/run.sh", 3, 1).returncode == 0
        assert read_events("events.lhe.gz")[0].rows[-1, 10] == mass


def test_refusals(jets):
    pack = jets[0]
    shutil.copytree(pack, "newer", ignore=shutil.ignore_patterns("bin", "lib"))
    Path("newer/gridpack.json").write_text(json.dumps({"format": "hemera-gridpack", "version": 2}))
    for done, words in [
        (run("generate", "newer"), "needs a newer Hemera"),
        (run("generate", pack, process="u u~ > z"), "belongs to another card"),
        (run("generate", "u u~ > z", "--gridpack", "newer"), "exists already"),
        (run("generate", "g g > t t~", "--gridpack", "none", weights__pdfs=["absent"]), "absent"),
        (script(pack / "run.sh", 10), "EVENTS SEED"),
        (script(pack / "runcmsgrid.sh", "many", 1, 1), "events must be"),
    ]:
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert os.listdir() == ["newer"]


@pytest.mark.parametrize(
    "settings",
    [
        {"integration__bias": "(pt(j1) / 20)^2"},
        {"decays": {"chains": ["z > e+ e-"]}},
        {"merging": {"xqcut": 20}, "weights__scales": [0.5, 1]},
    ],
    ids=["bias", "decays", "merging"],
)
def test_a_job_repeats_the_makers_events_and_cross_section(settings):
    job = ("--events", 200, "--seed", 4, "-o")
    made = hemera("generate", "p p > z j", "--accuracy", 0.02, "--gridpack", "pack", *job, "made.lhe", **settings)
    done = run("generate", "pack", *job, "again.lhe", "--json")
    assert "integrated" not in done.stderr
    assert json.loads(done.stdout)["sigma_pb"] == pytest.approx(made["sigma_pb"], rel=1e-12)
    for first, again in zip(read_events("made.lhe"), read_events("again.lhe"), strict=True):
        assert (first.weight, first.scale, first.pdg.tolist()) == (again.weight, again.scale, again.pdg.tolist())
