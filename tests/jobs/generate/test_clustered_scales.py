"""Scales from clustering, and separate factorisation scales.

The cross sections named MadEvent's are from MadGraph5_aMC@NLO 3.5.7 (arXiv:1405.0301), for the same commands.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from support import (
    JETS,
    TOY,
    assert_agree,
    assert_refused,
    generate,
    hemera,
    integrate,
    mass,
    pt,
    read_weights,
    read_xml,
    run,
)

CLUSTERED = {"collider__scale": "clustering"}
QUICK = ("--accuracy", 0.02)
VBF = "$$ w+ w- z QCD=0"


@pytest.mark.parametrize(
    ("process", "settings", "madevent"),
    [
        ("p p > w+, w+ > e+ ve", "", (9115.9, 19)),
        ("p p > mu+ mu- a", "mmll 50", (7.9234, 0.041)),
        ("p p > t t~", "", (506.25, 0.99)),
        ("g g > t t~ g", "ptj 100", (66.827, 0.35)),
        ("p p > z j j", "", (4670.9, 20)),
        (f"p p > h j j {VBF}", "", (2.5997, 0.0091)),
        (f"u u > h u u {VBF}", "MH 400", (0.028784, 0.00012)),
        ("p p > t t~", "fixed_scale 600; scale 60", (685.57, 1.3)),
        ("u d~ > w+ g g", "ickkw 0; xqcut 40", (33.754, 0.1)),
        ("u d~ > w+ b b~", "", (97.134, 0.45)),
        ("g u > t b~ d", "", (38.563, 0.17)),
        ("g u > t b~ d", "ickkw 1; xqcut 20", (48.033, 0.23)),
        ("g u > z h u", "ickkw 1; xqcut 20", (0.03253, 0.00016)),
        ("g u > w+ h d g", "ickkw 1; xqcut 20", (0.058915, 0.0003)),
        ("g u > w+ w- u", "ickkw 1; xqcut 20", (6.0157, 0.036)),
        ("g u > t t~ u, t > b w+, t~ > b~ w-", "ickkw 1; xqcut 20", (45.807, 0.31)),
    ],
)
def test_cross_sections_are_madevents(process, settings, madevent):
    lines = [f"generate {process}", "launch", *(f"set {setting}" for setting in settings.split("; ") if setting)]
    Path("commands.mg5").write_text("\n".join(lines) + "\n")
    assert integrate("commands.mg5", "--accuracy", 0.003)[0] == pytest.approx(madevent[0], rel=0.02)


def transverse_mass(p):
    return np.hypot(pt(p), mass(p))


def test_a_colourless_state_has_its_mass_as_the_scale():
    for event in generate("p p > e+ e-", 200, *QUICK, **CLUSTERED, cuts__mmll=20):
        assert event.scale == pytest.approx(mass(event.outgoing(11, -11).sum(0)), rel=1e-8)


@pytest.mark.parametrize("process", ["p p > t t~", "p p > t t~, t > b w+, t~ > b~ w-"])
def test_a_top_pair_has_a_transverse_mass_as_the_scale(process):
    for event in generate(process, 200, *QUICK, collider__scale="clustering/2"):
        masses = transverse_mass(event.momenta[np.abs(event.pdg) == 6])
        assert min(abs(2 * event.scale / value - 1) for value in (*masses, np.sqrt(masses.prod()))) < 1e-7


def test_a_boson_with_a_softer_gluon_has_its_transverse_mass_as_the_scale():
    for event in generate("u u~ > z g", 200, *QUICK, **CLUSTERED):
        assert event.scale == pytest.approx(transverse_mass(event.outgoing(23)[0]), rel=1e-7)


def test_each_beam_of_vector_boson_fusion_has_the_pt_of_its_jet():
    events = generate(f"u d > h u d {VBF} / w+", 500, *QUICK, **CLUSTERED, cuts={"ptj": 20, "ptjmax": 60})
    softest = np.array([pt(event.outgoing(*JETS))[1] for event in events])
    scales = np.array([event.scale for event in events])
    assert np.median(scales) < 60
    assert (scales > softest * (1 - 1e-7)).all()


def test_point_like_beams_cluster_by_energies():
    events = generate("e+ e- > u u~ g", 100, *QUICK, **CLUSTERED, collider__sqrt_s=200)
    assert [event.scale for event in events] == pytest.approx([200] * 100)


def test_a_contact_vertex_is_clustered():
    process = json.loads((TOY.parent / "ufo_amplitudes/toy_four_fermion.json").read_text())["process"]
    events = generate(process, 50, *QUICK, "--model", TOY, **CLUSTERED)
    assert all(0 < event.scale <= mass(event.momenta[:2].sum(0)) * (1 + 1e-9) for event in events)


def test_each_beam_has_its_own_factorisation_scale():
    """The beams are alike, so swapping their scales must mirror the rapidities, and keep the cross section."""
    results = []
    for scales in ([5, 2000], [2000, 5]):
        events = generate("p p > z", 4000, collider__factorisation_scale=scales)
        assert {event.scale for event in events} == {2000}
        forward = np.mean([event.momenta[-1, 3] > 0 for event in events])
        results.append((forward, np.mean([event.weight for event in events])))
    assert results[0][1] == pytest.approx(results[1][1], rel=0.02)
    assert results[0][0] + results[1][0] == pytest.approx(1, abs=0.04)
    assert results[0][0] > 0.6


def test_the_renormalisation_scale_only_moves_alpha_s():
    def sample(scale):
        settings = {"collider__scale": scale, "collider__factorisation_scale": "HT/2"}
        result = hemera("generate", "u u~ > t t~", "--events", 1, "--accuracy", 0.001, "-o", "e.lhe", **settings)
        alpha_s = float(read_xml("e.lhe").find("event").text.split()[5])
        return result["sigma_pb"] / alpha_s**2, result["error_pb"] / alpha_s**2

    assert_agree(sample(20), sample(2000))


@pytest.mark.parametrize(("renormalisation", "factorisation"), [(2, 0.5), (0.5, 1)])
def test_a_scale_weight_gives_the_run_at_that_scale(renormalisation, factorisation):
    process = "g u > z u"
    hemera("generate", process, "--events", 20000, "-o", "e.lhe", **CLUSTERED, weights__scales=[0.5, 1, 2])
    varied = read_weights("e.lhe")[1][f"MUR{renormalisation}_MUF{factorisation}"]
    scales = {
        "collider__scale": f"{renormalisation}*clustering",
        "collider__factorisation_scale": f"clustering*{factorisation}",
    }
    assert_agree((varied.mean(), 0.002 * varied.mean()), integrate(process, **scales))


@pytest.mark.parametrize(
    ("process", "settings", "words"),
    [
        ("p p > z", {"collider__scale": "max(clustering, 10)"}, "2*clustering"),
        ("p p > z", {"collider__scale": "0*clustering"}, "factor"),
        ("p p > z", {"collider__factorisation_scale": [10, 20, 30]}, "one for each beam"),
        ("p p > z j", {"collider__factorisation_scale": "HT - 300"}, "HT - 300"),
        ("e+ e- > z h", {"collider__factorisation_scale": 10}, "no factorisation scale"),
        ("t > b w+", CLUSTERED, "not clustered"),
    ],
)
def test_a_scale_that_cannot_apply_is_refused(process, settings, words):
    assert_refused(run("generate", process, "--events", 0, **settings), words)
