"""Beams of unequal energy, polarised and radiating leptons, effective bosons and elastic photons.

The cross sections named MadEvent's are from MadGraph5_aMC@NLO 3.5.7 (arXiv:1405.0301), for the same commands.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import integrate as quadrature
from scipy import special

from support import (
    assert_agree,
    assert_consistent,
    assert_refused,
    generate,
    hemera,
    integrate,
    mass,
    rapidity,
    read_events,
    read_weights,
    read_xml,
    run,
)

PDF = "NNPDF23_lo_as_0130_qed"
HALF_HT = "dynamical_scale_choice 3"
ISR = "lpp1 -3; lpp2 3; pdlabel isronlyll"
EVA_CARD = "lpp1 -4; lpp2 4; pdlabel eva; ebeam 5000; fixed_scale 1000; dsqrt_shat 1000"
MUONS = "e+ e- > mu+ mu-"
HERA = {"energies": [27.5, 920]}
EVA = {"beams": ["mu+", "mu-"], "sqrt_s": 3000, "scale": 500}
Z_MASS, Z_WIDTH = 91.188, 2.441404


def launch(process, settings, *words):
    lines = [f"generate {process}", "launch", *(f"set {setting}" for setting in settings.split("; "))]
    Path("commands.mg5").write_text("\n".join(lines) + "\n")
    return run("generate", "commands.mg5", "--events", 0, "--json", *words)


def beams_in(path):
    words = read_xml(path).find("init").text.split()
    return [int(word) for word in words[:2]], [float(word) for word in words[2:4]]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(
    ("process", "settings", "madevent"),
    [
        # This is with group_subprocesses False. Otherwise MadEvent cuts the mirrored subprocesses in another frame.
        ("p p > e+ e-", f"{HALF_HT}; ebeam1 7000; ebeam2 100", (70.12, 0.17)),
        ("e+ e- > w+ w-", "ebeam 250; polbeam1 30; polbeam2 -80", (16.736, 0.051)),
        (MUONS, f"{ISR}; ebeam 45.594", (1458.7, 5.6)),
        ("e- p > e- j", f"{HALF_HT}; ebeam1 27.5; ebeam2 920", (645.93, 2.4)),
        ("a a > mu+ mu-", "lpp1 2; lpp2 2; pdlabel edff", (0.95604, 0.0035)),
        # MadEvent's sum over the helicities, which it samples, is 0.9% lower than Hemera's. Its single ones agree.
        ("w+{0} w-{0} > t t~", EVA_CARD, (0.002, 2.7e-6)),
        ("w+{L} w-{0} > t t~", EVA_CARD, (0.001671, 1.7e-6)),
        ("w+{L} w-{R} > t t~", EVA_CARD, (0.001169, 1.6e-6)),
        ("w+{R} w-{0} > t t~", EVA_CARD, (1.686e-5, 3.4e-7)),
        slow("w+ w- > t t~", f"{EVA_CARD}; pt_min_pdg {{6: 300}}", (0.001955, 3.2e-6)),
        slow(MUONS, f"{ISR}; ebeam 125; polbeam2 -80", (3.949, 0.013)),
        slow("a a > w+ w-", "lpp1 2; lpp2 2; pdlabel chff", (0.06686, 0.00022)),
        slow("p e- > ve j", "ebeam2 60; polbeam2 -80; etaj 3", (324.8, 1.6)),
        slow("a a > w+ w-", "lpp1 2; lpp2 -4; pdlabel iww; ebeam2 1500", (0.3185, 0.0012)),
        slow(
            "z w- > w- h",
            "lpp1 -4; lpp2 4; ebeam1 5000; ebeam2 3000; polbeam1 60; polbeam2 -40; ievo_eva 1; dsqrt_shat 800; "
            "fixed_fac_scale False; dynamical_scale_choice 4",
            (0.03948, 0.00016),
        ),
    ],
)
def test_cross_sections_agree_with_madevent(process, settings, madevent):
    done = launch(process, settings, "--accuracy", 0.003)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert_agree((result["sigma_pb"], result["error_pb"]), madevent)
    assert "Warning" not in done.stderr


def z_peak(s):
    return s / ((s - Z_MASS**2) ** 2 + (Z_MASS * Z_WIDTH) ** 2)


@pytest.mark.parametrize(("lepton", "lepton_mass", "sqrt_s"), [("e", 0.511e-3, 91.0), ("mu", 0.105658, 160.0)])
def test_radiation_follows_the_radiator_of_both_beams(lepton, lepton_mass, sqrt_s):
    """Two leptons' densities convolve to one of twice the exponent (Kuraev and Fadin, Sov. J. Nucl. Phys. 41, 466)."""
    beta = 2 * 0.007562397 / np.pi * (2 * np.log(sqrt_s / lepton_mass) - 1)

    def shape(z):
        return z_peak(z * sqrt_s**2) / z_peak(sqrt_s**2)

    def hard(z):
        second_order = 4 * (1 + z) * np.log(1 - z) + (1 + 3 * z * z) / (1 - z) * np.log(z) + 5 + z
        log, log_rest = np.log(z), np.log(1 - z)
        poles = 1.5 * (1 + 8 * z + 3 * z * z) * log + 12 * (1 + z * z) * log * log_rest - (1 + 7 * z * z) / 2 * log**2
        third_order = (1 + z) * (6 * special.spence(1 - z) + 12 * log_rest**2 - 3 * np.pi**2)
        third_order += poles / (1 - z) + 6 * (z + 5) * log_rest + (39 + 15 * z) / 4
        # Each beam's density lacks its own third order, which is an eighth of the radiator's.
        return -beta * ((1 + z) / 2 + beta / 8 * second_order + 0.75 * beta**2 / 48 * third_order) * shape(z)

    norm = np.exp(beta * (0.75 - np.euler_gamma)) / special.gamma(1 + beta)
    soft = quadrature.quad(shape, 0, 1, weight="alg", wvar=(0, beta - 1), limit=500)[0]
    factor = norm * beta * soft + quadrature.quad(hard, 0, 1, limit=500)[0]
    process, beams = f"{lepton}+ {lepton}- > vt vt~", {"sqrt_s": sqrt_s, "scale": sqrt_s}
    born, _ = integrate(process, "--accuracy", 1e-4, collider=beams)
    found = integrate(process, "--accuracy", 5e-4, collider=beams | {"pdf": "isr"})
    assert_agree(found, (born * factor, 1e-4 * born * factor))


def test_an_energy_spread_folds_the_peak_with_a_gaussian():
    nodes, weights = np.polynomial.hermite_e.hermegauss(120)
    s = Z_MASS**2 * np.outer(1 + 0.02 * nodes, 1 + 0.01 * nodes)
    factor = weights @ z_peak(s) @ weights / (2 * np.pi) / z_peak(Z_MASS**2)
    born, _ = integrate("e+ e- > vt vt~", "--accuracy", 1e-4, collider__sqrt_s=Z_MASS)
    beams = {"sqrt_s": Z_MASS, "energy_spread": [0.02, 0.01]}
    assert_agree(integrate("e+ e- > vt vt~", "--accuracy", 5e-4, collider=beams), (born * factor, 1e-4 * born))


def test_events_have_each_beams_spread():
    events = generate(MUONS, 4000, collider={"energies": [900, 400], "energy_spread": [0.002, 0.001]})
    energies = np.array([event.momenta[:2, 0] for event in events]) / [900, 400]
    np.testing.assert_allclose(energies.mean(0), 1, atol=1.5e-4)
    np.testing.assert_allclose(energies.std(0), [0.002, 0.001], rtol=0.05)
    assert abs(np.corrcoef(energies.T)[0, 1]) < 0.07


def test_a_single_particle_from_radiating_beams_is_its_narrow_resonance():
    beams = {"collider": {"sqrt_s": 120, "pdf": "isr", "scale": 120}, "cuts": {}}
    single = integrate("e+ e- > z", "--accuracy", 0.001, **beams)
    decayed = integrate("e+ e- > vt vt~", "--accuracy", 0.001, model__parameters__WZ=1e-3, **beams)
    ratio = integrate("z > vt vt~")[0] / 1e-3
    assert_agree((single[0] * ratio, single[1] * ratio), decayed)


def test_a_lepton_on_a_proton_is_cut_and_written_in_the_laboratory():
    events = generate("e- p > e- j", 500, collider=HERA, cuts={"ptj": 20, "etaj": 1})
    assert beams_in("events.lhe") == ([11, 2212], [27.5, 920])
    for event in events:
        assert_consistent(event)
        np.testing.assert_allclose(event.momenta[0], [27.5, 0, 0, 27.5], rtol=1e-10)
        assert -920 < event.momenta[1, 3] < 0
    assert 0.98 < max(abs(rapidity(event.momenta[-1])) for event in events) <= 1


def test_unequal_protons_are_equal_ones_in_a_moving_frame():
    process, cuts = "p p > w+", {"cuts": {}}
    rapidities = [
        np.array([rapidity(event.momenta[-1]) for event in generate(process, 4000, collider=beams, **cuts)])
        for beams in ({"energies": [4000, 250]}, {"sqrt_s": 2000})
    ]
    assert abs(rapidities[0].mean() - np.log(4)) < 4 * rapidities[0].std() / np.sqrt(4000)
    assert rapidities[0].std() == pytest.approx(rapidities[1].std(), rel=0.05)


@pytest.mark.parametrize(
    ("beams", "same"),
    [
        ({"beams": "ppbar", "pdf": [PDF, f"{PDF}/0"]}, {"beams": "ppbar"}),
        ({"beams": ["pbar", "p"]}, {"beams": "ppbar"}),
        ({"beams": "ppbar", "energies": [0.938, 2e6]}, {"beams": "ppbar", "sqrt_s": (2 * 0.938 * 2e6) ** 0.5}),
    ],
)
def test_the_same_collision_has_one_cross_section(beams, same):
    assert_agree(integrate("p p > w+", collider=beams), integrate("p p > w+", collider=same))


def test_helicities_follow_the_polarisation():
    parts = np.array([integrate(f"e+{{{a}}} e-{{{b}}} > mu+ mu-")[0] for a, b in ("RL", "LR")])
    parts *= [1.3 * 1.6 / 4, 0.7 * 0.4 / 4]
    result = hemera("generate", MUONS, "--events", 4000, "-o", "events.lhe", collider__polarisation=[0.3, -0.6])
    assert_agree((result["sigma_pb"], result["error_pb"]), (parts.sum(), 0.001 * parts.sum()))
    helicities = np.array([event.helicity[:2] for event in read_events("events.lhe")])
    assert (helicities.sum(1) == 0).all()
    assert (helicities[:, 1] == 1).mean() == pytest.approx(parts[1] / parts.sum(), abs=0.02)


def test_weights_of_parameters_follow_the_polarisation():
    beams, point = {"sqrt_s": 120, "polarisation": [0, 0.8]}, {"other": {"aEWM1": 140}}
    generate(MUONS, 4000, collider=beams, weights__parameters=point)
    weights = read_weights("events.lhe")[1]["other"]
    expected = integrate(MUONS, collider=beams, model__parameters__aEWM1=140)
    assert_agree((weights.mean(), np.hypot(weights.std() / np.sqrt(4000), 0.002 * weights.mean())), expected)
    hemera("reweight", MUONS, "events.lhe", "-o", "again.lhe", weights__parameters={"again": point["other"]})
    np.testing.assert_allclose(read_weights("again.lhe")[1]["again"], weights, rtol=1e-6)


def test_weights_vary_the_protons_scale_alone():
    beams, process = HERA | {"scale": 20}, "e- u > e- u"
    generate(process, 4000, collider=beams, weights__factorisation=[1, 10])
    weights = read_weights("events.lhe")[1]["MUR1_MUF10"]
    expected = integrate(process, collider=beams | {"factorisation_scale": 200})
    assert_agree((weights.mean(), np.hypot(weights.std() / np.sqrt(4000), 0.003 * weights.mean())), expected)


def test_a_gridpack_repeats_the_beams():
    beams = {"energies": [200, 100], "pdf": "isr", "polarisation": [0, -1]}
    hemera("generate", MUONS, "--gridpack", "pack", collider=beams)
    hemera("generate", "pack", "--events", 500, "--seed", 2, "-o", "events.lhe")
    assert beams_in("events.lhe") == ([-11, 11], [200, 100])
    events = read_events("events.lhe")
    for event in events:
        assert_consistent(event)
        assert event.helicity[:2].tolist() == [1, -1]
    np.testing.assert_allclose(np.max([event.momenta[:2, 0] for event in events], axis=0), [200, 100], rtol=1e-10)
    assert sum(abs(mass(event.momenta[:2].sum(0)) - Z_MASS) < 5 for event in events) > 50


def test_hepmc_has_the_beams_before_the_incoming_particles():
    hemera("generate", "e- u > e- u", "--events", 1, "-o", "events.hepmc", collider=HERA)
    rows = [line.split() for line in Path("events.hepmc").read_text().splitlines() if line.startswith("P ")]
    assert [(int(row[3]), int(row[-1])) for row in rows[:4]] == [(11, 4), (2212, 4), (11, 21), (2, 21)]


def test_other_jobs_refuse_what_they_cannot_follow():
    hemera("generate", "w+{0} w-{0} > t t~", "--events", 20, "-o", "in.events", "--accuracy", 0.05, collider=EVA)
    point = {"other": {"ymt": 150}}
    assert_refused(run("reweight", "w+ w- > t t~", "in.events", weights__parameters=point), "eva")
    Path("madspin.dat").write_text("decay t > b w+\nlaunch\n")
    assert_refused(run("decay", "madspin.dat", "in.events"), "eva")


@pytest.mark.parametrize(
    ("process", "settings", "words"),
    [
        ("p p > t t~", {"collider__polarisation": [0.5, 0]}, "collider.polarisation"),
        ("p p > t t~", {"collider__energy_spread": 0.01}, "collider.energy_spread"),
        ("p p > t t~", {"collider__pdf": "isr"}, "collider.pdf"),
        ("p p > t t~", {"collider__pdf": "edff"}, "photons from two protons"),
        ("p p > t t~", {"collider": {"sqrt_s": 900, "energies": [400, 500]}}, "both given"),
        ("p p > t t~", {"collider__energies": [7000, 0.5]}, "the mass 0.938"),
        ("p p > t t~", {"collider__energies": 7000}, "one for each beam"),
        ("t > b w+", {"collider__polarisation": [1, 0]}, "a decay has no use"),
        (MUONS, {"collider__pdf": [PDF, PDF]}, "collider.pdf"),
        (MUONS, {"collider__polarisation": [30, -80]}, "collider.polarisation"),
        (MUONS, {"collider__polarisation": [1, 1]}, "vanishes"),
        (MUONS, {"collider__pdf": "isr", "weights__scales": [1, 2]}, "weights.factorisation"),
        ("e+ e-{L} > mu+ mu-", {"collider__polarisation": [0, 0.5]}, "Remove one"),
        ("e+ e- > z", {"collider": {"sqrt_s": 91, "energy_spread": 0.01}}, "energy_spread"),
        ("w- w+ > t t~", {"collider": EVA}, "beam 1 is mu+"),
        ("a a > t t~", {"collider__pdf": ["edff", PDF]}, "use iww"),
        ("e- p > e- j", {"merging__xqcut": 20}, "MLM merging"),
    ],
)
def test_a_setting_that_does_not_apply_is_named(process, settings, words):
    assert_refused(run("generate", process, **settings), words)


@pytest.mark.parametrize(
    ("process", "settings", "words"),
    [
        (MUONS, "pdlabel isronlyll", "pdlabel"),
        (MUONS, "lpp1 -3; lpp2 3; pdlabel ilc500ll", "beamstrahlung"),
        (MUONS, "lpp1 3; lpp2 -3; pdlabel isronlyll", "pdlabel"),
        ("p p > t t~", "pdlabel eva", "pdlabel"),
        ("p p > t t~", "lpp2 9", "lpp2"),
        ("e- p > e- j", "polbeam2 50", "polbeam2"),
    ],
)
def test_a_run_cards_setting_that_does_not_apply_is_named(process, settings, words):
    assert_refused(launch(process, settings), words)


def test_a_pdf_set_beside_point_like_beams_is_noted_but_a_misspelt_spectrum_is_refused():
    words = ("generate", "e+ e- > mu+ mu-", "--events", 0, "--accuracy", 0.05)
    done = run(*words, collider__pdf=PDF)
    assert (done.returncode, "collider.pdf is not used" in done.stderr) == (0, True)
    assert run(*words, collider__pdf="isrr").returncode == 2
