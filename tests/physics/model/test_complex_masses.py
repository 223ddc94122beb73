"""Tests the complex-mass scheme against MadGraph, and by the Ward identity at large widths."""

import json
from pathlib import Path

import pytest

from support import DATA, TOY, assert_agree, assert_refused, hemera, integrate, read_text, run

WIDE = {"WW": 20, "WZ": 10, "WT": 30, "WH": 5}
SCHEME = {"model__complex_mass_scheme": True}
POINTS = DATA / "ufo_amplitudes/complex_udx_epvea.json"
ME = ("me", "u d~ > e+ ve a", "--momenta", POINTS)
LAUNCH = "generate e+ e- > mu+ mu-\noutput\nlaunch\nset use_syst False\nset ebeam 45\nset WZ 40\nset WW 2\n"


@pytest.mark.parametrize("process", ["u d~ > e+ ve a", "e+ e- > mu+ vm e- ve~ a", "g b > b e+ ve mu- vm~"])
def test_the_ward_identity_holds_at_finite_widths(process):
    (row,) = hemera("check", process, "--points", 8, model__parameters=WIDE, **SCHEME)["subprocesses"]
    assert row["gauge"] < 1e-10 and row["lorentz"] < 1e-10


def test_the_check_keeps_the_widths_and_so_sees_an_unstable_external_particle():
    done = run("check", "g g > t t~", **SCHEME)
    assert done.returncode == 1 and "external particle that has a width" in done.stderr
    assert hemera("check", "g g > t t~", model__parameters__WT=0, **SCHEME)["passed"]
    assert "these have a width: t." in run("generate", "e+ e- > t t~", "--events", 0, **SCHEME).stderr


@pytest.mark.parametrize("start", ["set complex_mass_scheme True\nimport model sm\n", "set complex_mass_scheme\n"])
def test_a_command_file_agrees_with_madevent(start):
    Path("run.mg5").write_text(start + LAUNCH)
    # MadEvent 3.5.7 gave this for the first of the two files.
    assert_agree(integrate("run.mg5", "--accuracy", 3e-4), (12.911, 0.013), errors=3)


def test_the_card_in_an_event_file_repeats_the_run():
    Path("run.mg5").write_text("set complex_mass_scheme True\n" + LAUNCH)
    first = hemera("generate", "run.mg5", "--events", 10, "-o", "events.lhe")
    card = read_text("events.lhe").split("<hemeracard>")[1].split("</hemeracard>")[0]
    Path("again.toml").write_text(card.replace("<![CDATA[", "").replace("]]>", ""))
    assert hemera("generate", "again.toml", "-o", "again.lhe")["sigma_pb"] == first["sigma_pb"]


def test_without_widths_the_scheme_changes_nothing():
    stable = {"model__parameters": dict.fromkeys(WIDE, 0)}
    assert hemera(*ME, **stable, **SCHEME)["me2"] == pytest.approx(hemera(*ME, **stable)["me2"], rel=1e-12)


def test_automatic_widths_are_those_of_real_masses():
    notes = [run(*ME, model__parameters__WW="auto", **scheme).stderr for scheme in ({}, SCHEME)]
    widths = [[line for line in text.splitlines() if "Automatic width" in line] for text in notes]
    assert widths[0] and widths[0] == widths[1]


def test_a_parameter_card_gives_the_w_mass():
    Path("card.dat").write_text(read_text(DATA / "cards/sm.dat").replace("8.041900e+01", "7.9e+01"))
    done = run(*ME, "--param-card", "card.dat", "--json", **SCHEME)
    assert "Gf (sminputs 2) follows from the masses" in done.stderr
    assert json.loads(done.stdout)["me2"] == hemera(*ME, model__parameters__MW=79, **SCHEME)["me2"]


def test_what_does_not_apply_is_named():
    assert_refused(run(*ME, "--widths", "stable", **SCHEME), "model.widths")
    assert_refused(run(*ME, model__parameters__Gf=1e-5, **SCHEME), "Gf is not an input")
    assert_refused(run(*ME, model__parameters__ymt=160, **SCHEME), "ymt is not an input", "MT")
    assert_refused(run("check", "e+ e- > u u~", "--model", TOY, **SCHEME), "propagator of s0")
    Path("run.mg5").write_text("set complex_mass_scheme maybe\n" + LAUNCH)
    assert_refused(run("generate", "run.mg5"), "run.mg5:1", "True or False")
