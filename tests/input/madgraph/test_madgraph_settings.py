"""Cuts, scales, beams and defaults mean what they do in MadEvent.

The cross sections named MadEvent's are from MadGraph5_aMC@NLO 3.5.7 (arXiv:1405.0301), for the same commands.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from support import (
    assert_agree,
    assert_refused,
    generate,
    hemera,
    integrate,
    read_weights,
    read_xml,
    run,
    shared,
)

HALF_HT = "dynamical_scale_choice 3"
Z_AND_JET = "u u~ > z g, z > e+ e-"
FREE_JET = "no_parton_cut; ptllmin 30; ptllmax 60"


def launch(process, settings, *words):
    """Runs a command file with a `set` line for each of the settings, which are separated by semicolons."""
    lines = [f"generate {process}", "launch", *(f"set {setting}" for setting in settings.split("; ") if setting)]
    Path("commands.mg5").write_text("\n".join(lines) + "\n")
    return run("generate", "commands.mg5", "--events", 0, "--json", *words)


def cross_section(done):
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    return result["sigma_pb"], result["error_pb"]


@pytest.mark.parametrize(
    ("process", "settings", "madevent"),
    [
        (Z_AND_JET, f"{HALF_HT}; ptllmin 100", (0.68385, 0.0024)),
        ("u u~ > z g", f"{HALF_HT}; ej 150", (31.329, 0.12)),
        ("u u~ > t t~", "scalefact 0.1; dynamical_scale_choice 1", (34.08, 0.081)),
        ("vm e- > vm e-", "ebeam 100", (12.079, 0.011)),
        ("e+ e- > mu+ mu- @1; add process e+ e- > u u~ @2", "ebeam 100; mmnl 50", (2.7906, 0.0044)),
        ("e+ e- > mu+ mu- a", "ebeam 80; mmll 100; mmllmax 80", (0.27768, 0.0014)),
        ("u d~ > w+ g g", f"{HALF_HT}; ht2min 150", (24.008, 0.086)),
        ("u d > h u d QCD=0", f"{HALF_HT}; xetamin 2.0", (0.17856, 0.00096)),
        (Z_AND_JET, "dynamical_scale_choice 2; scalefact 0.25; bwcutoff 2; dsqrt_shat 250", (2.284, 0.0096)),
        (Z_AND_JET, "dynamical_scale_choice 4; scalefact 3; lpp2 -1; cut_decays T; el 60; etal 1.5", (0.6208, 0.0017)),
        (Z_AND_JET, f"{FREE_JET}; dynamical_scale_choice 1; scalefact 0.2; xptb 50", (10.93, 0.11)),
        (Z_AND_JET, f"{FREE_JET}; fixed_scale 30; cut_decays T; mmll 92; mmllmax 90", (6.121, 0.064)),
        ("ve~ e- > ve~ e-", "ebeam2 1k", (4.46, 0.017)),
        ("ve~ e- > ve~ e-", "ebeam2 1k; polbeam1 0", (2.224, 0.0041)),
    ],
)
def test_against_madevent(process, settings, madevent):
    assert_agree(cross_section(launch(process, settings, "--accuracy", 0.003)), madevent)


@pytest.mark.parametrize(
    ("process", "settings", "madevent"),
    [
        (Z_AND_JET, {"cuts__ptllmin": 100}, 0.685),
        (Z_AND_JET, {"cuts__ej": 200}, 0.480),
        ("g g > t t~", {"collider__scale": "ET"}, 391.6),
        ("ve e- > ve e-", {}, 57.9),
    ],
)
def test_a_card_has_the_same_meanings(process, settings, madevent):
    found = integrate(process, "--accuracy", 0.002, collider__alpha_s="two_loops", **settings)
    assert_agree(found, (madevent, 0.003 * madevent))


@pytest.mark.parametrize(
    ("process", "named", "formula"),
    [
        ("u u~ > e+ e-", {"elmax": 40}, "sqrt_shat < 80"),
        ("u u~ > e+ e-", {"mmll": 100, "mmllmax": 80}, "not 80 < mass(l1 + l2) < 100"),
        ("u u~ > z g, z > ve ve~", {"ptllmax": 40}, "pt(nu1 + nu2) < 40"),
        ("u u~ > a a", {"xptj": 100, "xptb": 100, "xptl": 100, "ht2min": 100, "misset": 100}, "pt(a1) > 0"),
        ("e+ e- > u u~ g", {"ht2max": 400, "ht3min": 300}, "pt(j1) + pt(j2) < 400 and HT > 300"),
    ],
)
def test_a_named_cut_is_its_formula(process, named, formula):
    usual = {"ptj": 20, "drjj": 0.4, "ptl": 20, "pta": 20}
    expected = integrate(process, "--accuracy", 0.005, cuts=usual | {"formulas": [formula]})
    assert_agree(integrate(process, "--accuracy", 0.005, cuts=usual | named), expected)


def test_a_lepton_above_20_gev_is_not_cut():
    settings = {"model__parameters__MTA": 25}
    assert_agree(
        integrate("e+ e- > ta+ ta-", cuts={"ptl": 400}, **settings), integrate("e+ e- > ta+ ta-", cuts={}, **settings)
    )


@pytest.mark.parametrize("cut", ["mmnl", "htjmin", "ihtmin", "ptj1min", "ptl1min"])
def test_a_cut_that_asks_for_absent_objects_is_named(cut):
    assert_refused(run("generate", "e+ e- > z h", cuts={cut: 10}), cut)


@pytest.mark.parametrize(("process", "beam", "helicity"), [("vm e- > mu- ve", 0, -1), ("e+ vm~ > mu+ ve~", 1, 1)])
def test_a_neutrino_beam_has_one_helicity(process, beam, helicity):
    """Inverse muon decay has the cross section G_F^2 s / (pi (1 + s / MW^2))."""
    s, fermi, w_mass = 100.0**2, 1.16639e-5, 80.419
    exact = fermi**2 * s / (np.pi * (1 + s / w_mass**2)) * 0.3893794e9
    point = {"lighter": {"MZ": 90}}
    events = generate(process, 50, collider__sqrt_s=100, cuts={}, weights__parameters=point)
    assert {event.helicity[beam] for event in events} == {helicity}
    init = [float(word) for word in read_xml("events.lhe").find("init").text.split()[10:12]]
    assert_agree(init, (exact, 0), relative=1e-4)

    again = {"again": point["lighter"]}
    hemera("reweight", process, "events.lhe", "-o", "again.lhe", weights__parameters=again)
    weights = read_weights("again.lhe")[1]
    np.testing.assert_allclose(weights["again"], weights["lighter"], rtol=1e-6)


@pytest.mark.parametrize(("polarisation", "share"), [("default", 1), (-100, 1), (0, 0.5)])
def test_the_stored_card_repeats_a_neutrino_beam(polarisation, share):
    done = launch("ve e- > ve e-", f"ebeam1 500; polbeam1 {polarisation}", "--save-grid", "grid.json")
    assert_agree(cross_section(done), (57.9 * share, 0.1 * share))
    Path("card.toml").write_text(json.loads(Path("grid.json").read_text())["card"])
    assert_agree(integrate("card.toml"), cross_section(done))


@pytest.mark.parametrize(
    ("process", "settings", "sqrt_s"),
    [
        ("mu+ mu- > z h", "", 1000),
        ("ve ve~ > z h", "", 2000),
        ("a a > t t~", "lpp 0", 13000),
        ("e- a > ve w-", "lpp2 0; ebeam2 1k", 2000),
        ("w+ w- > t t~", "lpp 0", 30000),
        ("e+ e- > t t~", "fixed_ren_scale T; pdlabel lhapdf; ebeam2 500", 1000),
    ],
)
def test_the_energy_has_a_default_for_each_process(process, settings, sqrt_s):
    done = launch(process, settings)
    assert done.returncode == 0 and f"ee at {sqrt_s} GeV" in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("process", "settings", "words"),
    [
        ("w- w+ > t t~", "", "default lpp"),
        ("z mu- > z mu-", "ebeam 500", "Set lpp2 to 0"),
        ("ve e- > ve e-", "ebeam 500; polbeam1 100", "polbeam1"),
    ],
)
def test_a_default_that_does_not_suit_the_process_is_named(process, settings, words):
    assert_refused(launch(process, settings), words)


def test_other_particles_beside_the_jets_are_no_merging():
    parts = [integrate(process, "--accuracy", 0.005) for process in ("e+ e- > z h", "e+ e- > u u~ a")]
    done = launch("e+ e- > z h; add process e+ e- > u u~ a", "", "--accuracy", 0.005)
    assert_agree(cross_section(done), (parts[0][0] + parts[1][0], parts[1][1]))


def test_both_sides_of_a_wide_veto_are_found():
    low, high, both = (
        integrate("u u~ > e+ e-", cuts={"ptl": 20} | cuts)
        for cuts in ({"mmllmax": 40.1}, {"mmll": 2000}, {"mmllmax": 40.1, "mmll": 2000})
    )
    assert_agree(both, (low[0] + high[0], np.hypot(low[1], high[1])))


@pytest.mark.long
def test_no_production_setting_is_wrong_in_silence():
    folder = shared("production")
    for entry in json.loads((folder / "results.json").read_text()):
        done = run("generate", folder / entry["file"], "--events", 0, "--json")
        if done.returncode == 2 and entry["topic"] != "wrong":
            assert_refused(done)
        elif entry["topic"] == "scale":
            assert done.returncode == 0 and "by 20% or more" in done.stderr, entry["name"]
        else:
            assert_agree(cross_section(done), (entry["sigma_pb"], entry["error_pb"]))
