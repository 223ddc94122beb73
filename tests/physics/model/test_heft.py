"""Tests the built-in model with effective Higgs couplings. test_ufo_amplitudes.py compares it with MadGraph's."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from support import TOY, assert_consistent, assert_refused, generate, hemera, integrate, read_text, run

ALPHA, FERMI, ALPHA_S, MZ = 1 / 132.507, 1.16639e-5, 0.118, 91.188
MW = np.sqrt(MZ**2 / 2 + np.sqrt(MZ**4 / 4 - np.pi * ALPHA * MZ**2 / (np.sqrt(2) * FERMI)))


@pytest.fixture(autouse=True)
def no_folder_of_that_name(monkeypatch):
    monkeypatch.delenv("HEMERA_MODEL_PATH", raising=False)


def test_widths_agree_with_the_whole_loops_for_a_light_higgs_boson():
    """The loops and widths are those of Djouadi, hep-ph/0503172 and hep-ph/0503173."""
    mass = 20
    top, w = mass**2 / (4 * 173**2), mass**2 / (4 * MW**2)
    f_top, f_w = np.arcsin(np.sqrt([top, w])) ** 2
    of_top = 2 * (top + (top - 1) * f_top) / top**2
    of_w = -(2 * w**2 + 3 * w + 3 * (2 * w - 1) * f_w) / w**2
    unit = FERMI * mass**3 / (np.sqrt(2) * np.pi**3)
    expected = {
        "h > g g": unit * ALPHA_S**2 / 36 * (3 / 4 * of_top) ** 2,
        "h1 > g g": unit * ALPHA_S**2 / 36 * (3 / 2 * f_top / top) ** 2,
        "h > a a": unit * ALPHA**2 / 128 * (4 / 3 * of_top + of_w) ** 2,
    }
    for decay, width in expected.items():
        found, _ = integrate(decay, "--model", "heft", model__parameters={"MH": mass, "MP": mass})
        assert found == pytest.approx(width, rel=1e-8)


@pytest.mark.parametrize("process", ["g g > h g", "g g > h1 g", "u u~ > h > a a g"])
def test_gauge_invariance(process):
    assert hemera("check", process, "--model", "heft")["passed"]


def test_a_command_file_makes_events_whose_card_has_madgraphs_defaults():
    Path("run.mg5").write_text("import model heft-no_b_mass\ngenerate g g > h, h > a a\noutput\nlaunch\n")
    for event in generate("run.mg5", 20):
        assert_consistent(event)
    for line in ("6 164.5 # ymt", "9000006 125.0001 # MP", "Block QNUMBERS 9000006", "5 0 # b"):
        assert line in read_text("events.lhe")


def test_a_folder_of_that_name_comes_first():
    assert_refused(run("check", "g g > s0", "--model", "heft"), "s0")
    shutil.copytree(TOY, "heft")
    assert hemera("check", "g g > s0", "--model", "heft")["passed"]


def test_bad_choices_are_named():
    assert_refused(run("check", "g g > h", "--model", "heft-tight"), "tight", "no_b_mass")
    assert_refused(run("check", "g g > h g", "--model", "heft", model__parameters__MC=1), "fixed at zero", "heft")
