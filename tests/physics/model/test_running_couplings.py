"""Tests the couplings of a UFO model's running.py against the solutions of their equations."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.linalg import expm

from support import TOY, assert_agree, assert_refused, generate, hemera, integrate, read_text, read_weights, run

BETA_0 = 11 - 2 * 4 / 3
# The rows and columns are cy and cq.
GAMMA = np.array([[-1.1, 0.7], [0.4, 0.2]])
MIXING = [
    (f"P.{target}, P.{source}, P.aS", GAMMA[row, column])
    for row, target in enumerate(["cy", "cq"])
    for column, source in enumerate(["cy", "cq"])
]
SCATTERING = ("e+ e- > u u~ / y", "--model", "toy")


def write_model(terms):
    shutil.copytree(TOY, "toy", dirs_exist_ok=True)
    lines = [f"R = Running(name='R', run_objects=[[{objects}]], value='{value}')" for objects, value in terms]
    Path("toy/running.py").write_text("\n".join(["import parameters as P", *lines]) + "\n")


def alpha_s(scale):
    """Solves the equation of two loops and five flavours."""
    slope = lambda _, a: -23 / (6 * np.pi) * a**2 - 29 / (6 * np.pi**2) * a**3  # noqa: E731
    return solve_ivp(slope, np.log([91.188, scale]), [0.118], rtol=1e-11, atol=0).y[0, -1]


def cy(at, start=(0.3, 0.2), given_at=0.118):
    return (expm(2 * np.pi / BETA_0 * np.log(given_at / at) * GAMMA) @ start)[0]


def coupling_in_decay(scale, *words, **settings):
    width, _ = integrate("s0 > e+ e-", "--model", "toy", *words, collider__scale=scale, **settings)
    return np.sqrt(width * 8 * np.pi / 120)


@pytest.mark.parametrize("scale", [10, 3000])
@pytest.mark.parametrize("first", [0.3, 0])
def test_couplings_mix_and_one_that_is_zero_is_generated(scale, first):
    write_model(MIXING)
    expected = abs(cy(alpha_s(scale), (first, 0.2)))
    assert coupling_in_decay(scale, model__parameters__cy=first) == pytest.approx(expected, rel=1e-4)


def test_a_term_with_one_power_of_g():
    write_model([("P.cy, P.cq, P.G", 0.05)])
    g, g0 = np.sqrt(4 * np.pi * np.array([alpha_s(1000), 0.118]))
    expected = 0.3 + 0.2 * 0.05 * 16 * np.pi**2 / BETA_0 * (1 / g - 1 / g0)
    assert coupling_in_decay(1000) == pytest.approx(expected, rel=1e-4)


def test_the_values_are_given_at_the_scale_of_their_block():
    write_model(MIXING)
    given = {"model__parameters": {"toy__scale": 500}}
    fixed = coupling_in_decay(50, **given, collider__alpha_s="fixed")
    assert fixed == pytest.approx(0.3) and coupling_in_decay(500, **given) == pytest.approx(fixed, rel=1e-11)
    generate("s0 > e+ e-", 1, "--model", "toy", **given)
    card = read_text("events.lhe").split("<slha>")[1].split("</slha>")[0]
    assert "Block toy Q= 500" in card
    Path("card.dat").write_text(card)
    expected = cy(alpha_s(50), given_at=alpha_s(500))
    assert coupling_in_decay(50, "--param-card", "card.dat") == pytest.approx(expected, rel=1e-4)


def test_each_point_has_the_couplings_of_its_own_scale():
    """The exchange of a scalar is isotropic, and goes as the fourth power of cy."""
    write_model(MIXING)
    settings = {"collider__sqrt_s": 400, "cuts": {}}
    fixed = np.array(integrate(*SCATTERING, collider__alpha_s="fixed", **settings))
    mean, _ = quad(lambda c: (cy(alpha_s(6 + 400 * c**2)) / 0.3) ** 4, 0, 1, epsrel=1e-5)
    found = integrate(*SCATTERING, collider__scale="406 - HT**2/400", **settings)
    assert_agree(found, fixed * mean)


def test_the_weights_of_other_scales_and_parameters_follow_the_running():
    write_model(MIXING)
    weights = {"weights__scales": [1, 2], "weights__parameters": {"more": {"cq": 1}}}
    process, *model = SCATTERING
    generate(process, 5, *model, collider__sqrt_s=400, collider__scale=300, **weights)
    own, others = read_weights("events.lhe")
    ratios = sorted({round(float(values[0] / own[0]), 9) for values in others.values()})
    expected = np.array([cy(alpha_s(600)), cy(alpha_s(300)), cy(alpha_s(300), (0.3, 1))]) / cy(alpha_s(300))
    assert ratios == pytest.approx(sorted(expected**4), rel=1e-4)


@pytest.mark.parametrize("objects", ["P.cy, P.cy", "P.cy, P.cy, P.cq, P.aS", "P.gn, P.cy, P.aS", "P.aS, P.cy, P.aS"])
def test_other_equations_are_refused_with_their_place(objects):
    write_model([(objects, 1)])
    assert_refused(run("check", *SCATTERING), "running.py:2", "linear")


def test_what_cannot_be_run_is_refused():
    write_model([*MIXING, ("P.cy, P.MS, P.aS", 0)])
    assert hemera("check", *SCATTERING)["passed"]
    assert_refused(run("check", *SCATTERING, model__parameters={"toy__scale": 200}), "different scales")
    assert_refused(run("check", *SCATTERING, model__parameters={"toy__scale": 0}), "toy__scale", "at least 1")
    Path("run.mg5").write_text("import model toy\ngenerate e+ e- > u u~\nlaunch\nset mue_over_ref 2\n")
    assert_refused(run("generate", "run.mg5"), "mue_over_ref")
