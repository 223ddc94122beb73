"""Tests the states of spin 3/2 by closed forms. test_ufo_amplitudes.py compares their amplitudes with MadGraph's."""

import json
from pathlib import Path

import numpy as np
import pytest

from support import DATA, assert_agree, assert_consistent, assert_refused, generate, hemera, integrate, run

MODEL = ("--model", DATA / "excited_model")


def write_points(points):
    Path("points.json").write_text(json.dumps({"points": [{"momenta": momenta} for momenta in points]}))


def test_a_width_agrees_with_its_closed_form():
    mass, scalar = 130, 60
    momentum = (mass**2 - scalar**2) / (2 * mass)
    expected = (0.3**2 + 0.7**2) / 1000**2 * momentum**4 / (24 * np.pi * mass)
    assert integrate("n > e- s+", *MODEL)[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("helicity", "shape"), [(3, lambda c: 3 * (1 - c**2)), (-1, lambda c: 1 + 3 * c**2)])
def test_each_helicity_decays_by_its_wigner_function(helicity, shape):
    """With equal chiral couplings, the rate is the sum of the squares of d^{3/2} for the helicities +-1/2."""
    cosines, momentum = np.array([-0.9, -0.2, 0.4, 0.7]), (130**2 - 60**2) / 260
    directions = [np.array([0.6 * np.sqrt(1 - c**2), 0.8 * np.sqrt(1 - c**2), c]) * momentum for c in cosines]
    write_points([[130, 0, 0, 0], [momentum, *p], [130 - momentum, *-p]] for p in directions)
    whole, part = (
        np.array(
            hemera("me", f"{parent} > e- s+", "--momenta", "points.json", *MODEL, model__parameters__cl=0.7)["me2"]
        )
        for parent in ("n", f"n{{{helicity}}}")
    )
    assert part / whole == pytest.approx(shape(cosines) / 2, rel=1e-10)


def test_events_have_each_helicity_by_its_cross_section():
    settings = {"collider__sqrt_s": 600, "cuts": {}}
    events = generate("e+ e- > r+ r-", 4000, *MODEL, **settings)
    assert_consistent(events[0])
    helicities = np.array([event.helicity[event.pdg == 9000001][0] for event in events])
    assert set(helicities) == {-3, -1, 1, 3}
    share = integrate("e+ e- > r+ r-{-3,3}", *MODEL, **settings)[0] / integrate("e+ e- > r+ r-", *MODEL, **settings)[0]
    assert_agree((np.mean(abs(helicities) == 3), np.sqrt(share * (1 - share) / len(events))), (share, 0))


def test_the_polarised_propagator_is_the_whole_one_on_the_peak():
    energy = np.hypot(200, 90)
    boost = np.array([[energy, 0, 90, 0], [0, 200, 0, 0], [90, 0, energy, 0], [0, 0, 0, 200]]) / 200
    products = np.array([[100, 48, 36, 80], [100, -48, -36, -80]]) @ boost
    write_points([[[energy, 0, 0, energy], [energy, 0, 0, -energy], *products.tolist(), [energy, 0, -90, 0]]])
    whole, summed = (
        hemera("me", f"e+ e- > {parent} r+, r- > e- a", "--momenta", "points.json", *MODEL)["me2"]
        for parent in ("r-", "r-{-3,-1,1,3}")
    )
    assert whole[0] > 0 and summed == pytest.approx(whole, rel=1e-10)


def test_a_massless_propagator_is_refused():
    assert_refused(run("check", "e- e- > s- s-", *MODEL, model__parameters__MN=0), "spin 3/2", "needs a mass")
