"""Named weights, from `generate` and from `reweight`."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from support import (
    ROOT,
    assert_agree,
    assert_refused,
    hemera,
    integrate,
    read_text,
    read_weights,
    read_xml,
    run,
    shared,
)

PROCESS = "p p > e+ e- j"
CENTRAL = {"cuts": {"ptj": 30, "mmll": 60}, "collider__scale": "HT/2"}
WEIGHTS = {"weights__scales": [0.5, 1, 2], "weights__parameters": {"strong": {"Gf": 1.3e-5, "WZ": 2.6}}}
SET = "NNPDF23_lo_as_0130_qed"


def mean(weights):
    return weights.mean(), weights.std() / np.sqrt(len(weights))


def sample(path, events, *words, **settings):
    return hemera(
        "generate", PROCESS, "--events", events, "--accuracy", 0.003, "-o", path, *words, **CENTRAL, **settings
    )


def test_weighted_samples_agree_with_direct_ones():
    result = sample("events.lhe", 10000, **WEIGHTS)
    own, named = read_weights("events.lhe")
    assert len(named) == 9 == len(list(read_xml("events.lhe").iter("weight")))
    assert result["weights"] == pytest.approx({name: values.mean() for name, values in named.items()}, rel=1e-6)
    for name, change in {
        "MUR2_MUF2": {"collider__scale": "HT"},
        "strong": {"model__parameters": WEIGHTS["weights__parameters"]["strong"]},
    }.items():
        ratio, error = mean(named[name] / own)
        assert abs(ratio - 1) > 10 * error
        reweighted = ratio * result["sigma_pb"], np.hypot(error * result["sigma_pb"], result["error_pb"])
        assert_agree(reweighted, integrate(PROCESS, "--accuracy", 0.003, **CENTRAL | change))


@pytest.mark.parametrize("backend", ["cpu", "opencl"])
def test_reweight_gives_the_same_weights_and_keeps_the_file(backend):
    sample("direct.lhe", 300, **WEIGHTS)
    sample("plain.lhe", 300)
    hemera("reweight", PROCESS, "plain.lhe", "-o", "later.lhe.gz", "--backend", backend, **WEIGHTS)
    for name, expected in read_weights("direct.lhe")[1].items():
        assert read_weights("later.lhe.gz")[1][name] == pytest.approx(expected, rel=1e-6)
    kept = iter(read_text("later.lhe.gz").split())
    assert all(word in kept for word in read_text("plain.lhe").split())
    assert_refused_with_files(run("reweight", PROCESS, "later.lhe.gz", **WEIGHTS), "MUR0.5_MUF0.5")
    assert_refused_with_files(run("reweight", "p p > t t~ j", "plain.lhe", **WEIGHTS), "plain.lhe:")


def test_reweight_adds_its_weights_once_to_those_of_each_event():
    sample("first.lhe", 20, weights__scales=[0.5, 1])
    hemera("reweight", PROCESS, "first.lhe", "-o", "second.lhe", weights__parameters__wide__WT=3)
    before, after = read_weights("first.lhe")[1], read_weights("second.lhe")[1]
    assert list(after) == [*before, "wide"]
    assert all(list(after[name]) == list(before[name]) for name in before)


def assert_refused_with_files(done, words):
    assert done.returncode == 2 and words in done.stderr and not Path("reweighted.lhe.gz").exists()


def test_pdf_members(monkeypatch):
    """A second member with twice the densities gives four times the weight."""
    source = ROOT / "data/pdf" / SET
    Path("twice").mkdir()
    info = read_text(source / f"{SET}.info").splitlines()
    Path("twice/twice.info").write_text(
        "\n".join([*(line for line in info if "NumMembers" not in line), "NumMembers: 2"])
    )
    shutil.copy(source / f"{SET}_0000.dat", "twice/twice_0000.dat")
    header, grid = read_text("twice/twice_0000.dat").split("---\n")[:2]
    rows = grid.splitlines()
    doubled = [" ".join(str(2 * float(word)) for word in row.split()) for row in rows[3:]]
    Path("twice/twice_0001.dat").write_text("\n".join([header + "---", *rows[:3], *doubled, "---\n"]))
    monkeypatch.setenv("LHAPDF_DATA_PATH", ".")
    sample("events.lhe", 100, weights__pdfs=["twice"])
    own, named = read_weights("events.lhe")
    assert named["twice_0"] == pytest.approx(own, rel=1e-6)
    assert named["twice_1"] == pytest.approx(4 * own, rel=1e-6)


def test_other_programs_read_the_weights():
    pythia8, pylhe, hepmc = (pytest.importorskip(name) for name in ("pythia8", "pylhe", "pyHepMC3"))
    sample("events.lhe", 20, **WEIGHTS)
    sample("events.hepmc3", 20, **WEIGHTS)
    named = read_weights("events.lhe")[1]
    assert [event.weights["strong"] for event in pylhe.LHEFile.fromfile("events.lhe").events] == list(named["strong"])

    reader = hepmc.HepMC3.ReaderAscii("events.hepmc3")
    reader.read_event(event := hepmc.HepMC3.GenEvent())
    assert event.weight("strong") / event.weight(0) == pytest.approx(
        named["strong"][0] / read_weights("events.lhe")[0][0]
    )

    pythia = pythia8.Pythia(f"{sys.prefix}/share/Pythia8/xmldoc", False)
    for setting in ("Beams:frameType = 4", "Beams:LHEF = events.lhe", "Print:quiet = on", "PartonLevel:all = off"):
        pythia.readString(setting)
    assert pythia.init() and pythia.next()
    assert pythia.infoPython().getWeightsDetailedValue("strong") == pytest.approx(named["strong"][0])


@pytest.mark.parametrize(
    ("name", "process", "model"),
    [
        ("files/pylhe-testfile-powheg-box-v2-Z.lhe", "p p > e+ e- j", "sm-no_b_mass"),
        ("events/ttbar_dilepton_mt173.lhe.gz", "p p > t t~, (t > w+ b, w+ > l+ vl), (t~ > w- b~, w- > l- vl~)", "sm"),
    ],
)
def test_other_generators_files(name, process, model):
    path = shared(name)
    hemera("reweight", process, path, "-o", "out.lhe", "--model", model, weights__scales=[2], collider__pdf=SET)
    assert read_text("out.lhe").count('<wgt id="MUR2_MUF2">') == read_text(path).count("</event>")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"weights__parameters": {"heavy": {"MT": 180}}}, "on shell"),
        ({"weights__parameters": {"x": {"MTT": 180}}}, "MTT"),
        ({"weights__parameters": {'"two\\nlines"': {"WZ": 2}}}, "name"),
        ({"weights__scales": [0]}, "from 0.001"),
        ({"weights__pdfs": ["absent"]}, "absent"),
    ],
)
def test_refusals(settings, words):
    assert_refused(run("generate", "g g > t t~", **settings), words)


def test_names_in_a_reweight_card_stay_text():
    Path("points.dat").write_text('launch --rwgt_name=<a&"b>\nset wz 2\nlaunch\nset decay 23 3.0\n')
    hemera("generate", "u u~ > e+ e-", "points.dat", "--events", 10, "-o", "events.lhe")
    assert list(read_weights("events.lhe")[1]) == ['<a&"b>', "rwgt_2"]
