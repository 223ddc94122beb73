"""Tests the reading of UFO folders, with their restrictions and widths."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from support import DATA, TOY, assert_refused, hemera, integrate, read_text, run

POINTS = DATA / "ufo_amplitudes/toy_majorana.json"
REFERENCE = json.loads(POINTS.read_text())
EXPECTED = np.array([point["me2"] for point in REFERENCE["points"]])
ME = ("me", REFERENCE["process"], "--momenta", POINTS, "--widths", "all", "--model")


@pytest.fixture
def model():
    return Path(shutil.copytree(TOY, "toy")).absolute()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def append(path, text):
    with path.open("a") as file:
        file.write(text + "\n")


def ratio(model, *words, **settings):
    ratios = hemera(*ME, model, *words, **settings)["me2"] / EXPECTED
    assert ratios == pytest.approx(ratios[0], rel=1e-10)
    return ratios[0]


def test_python_2_is_read_and_nothing_is_run_or_written(model):
    append(model / "object_library.py", "def f(x):\n\tprint 'old'\n\traise Error, 'old'\n")
    append(model / "__init__.py", "open('ran', 'w')")
    append(model / "CT_vertices.py", "V_R2 = CTVertex(name = 'V_R2')")
    append(model / "parameters.py", "print 'parameters are read'")
    before = sorted(Path().rglob("*"))
    assert ratio(model) == pytest.approx(1)
    assert sorted(Path().rglob("*")) == before


def test_irregular_files(model):
    (model / "coupling_orders.py").unlink()
    edit(model / "particles.py", "mass = Param.MN", "mass = 'MN'")
    (model / "vertices.py").write_bytes((model / "vertices.py").read_bytes().replace(b"\n", b"\r\n"))
    assert ratio(model) == pytest.approx(1)


def test_a_models_own_functions_and_parameters_in_any_order(model):
    append(model / "function_library.py", "twice = Function(name = 'twice', arguments = ('z',), expression = '2*z')")
    edit(model / "parameters.py", "cn*phase/cmath.cos(angle)", "twice(cn)*phase*late")
    append(model / "parameters.py", "late = Parameter(name='late', nature='internal', type='real', value='sec(angle)')")
    assert ratio(model) == pytest.approx(16)


def test_what_is_unsupported_is_refused_only_where_it_is_needed(model):
    edit(model / "lorentz.py", "softness*", "fortran_factor(P(-3,1)*P(-3,2))*")
    append(
        model / "particles.py",
        "r = Particle(pdg_code=9, name='r', antiname='r', spin=6, color=1, mass='MS', width='ZERO', charge=0)",
    )
    append(model / "lorentz.py", "RFV = Lorentz(name='RFV', spins=[2, 6, 3], structure='Metric(2,3)*Identity(2,1)')")
    append(
        model / "vertices.py",
        "V = Vertex(name='V', particles=[P.e__plus__, P.r, P.v__minus__], color=['1'], lorentz=[L.RFV],"
        " couplings={(0,0): C.GC_n})",
    )
    assert integrate("s0 > e+ e-", "--model", model)[0] == pytest.approx(0.09 * 120 / (8 * np.pi))
    assert_refused(run("generate", "g g > s0", "--model", model), "fortran_factor")
    assert_refused(run("generate", "r > e+ v-", "--model", model), "spin 5/2")


@pytest.mark.parametrize(("switch", "level", "factor"), [(True, 0, 2), (True, 1, 3), (False, 1, 4), (False, 2, 5)])
def test_only_the_branch_that_a_switch_selects_is_read(model, switch, level, factor):
    (model / "configuration.py").write_text(f"strong = {switch}\n")
    lines = ["import configuration", f"level = {level}", "if configuration.strong:", "  cn.value = 0.8"]
    lines += ["  if level:", "    cn.value = 1.2", "elif level < 2:", "  cn.value = 1.6", "else:", "  cn.value = 2.0"]
    lines += ["if not configuration.strong:", "  cy.value = 0.3"]
    append(model / "parameters.py", "\n".join(lines))
    assert ratio(model) == pytest.approx(factor**4)
    append(model / "parameters.py", "if cy.name == 'cy':\n  cy.value = 1")
    assert_refused(run(*ME, model), "parameters.py:")


def test_code_that_would_have_to_run_is_named(model):
    append(model / "vertices.py", "for vertex in all_vertices:\n    vertex.couplings = {}")
    assert_refused(run(*ME, model), "vertices.py:", "for")


def restriction(model, **values):
    """Gives the text of a restriction card that has the given values, and otherwise the model's own."""
    inputs = re.findall(
        r"(\w+) = .*value = (\S+), .*lhablock = '(\w+)', lhacode = \[ (\d+)", read_text(model / "parameters.py")
    )
    return "".join(
        f"{'DECAY' if block == 'DECAY' else f'BLOCK {block}{chr(10)}'} {code} {values.get(name, value)}\n"
        for name, value, block, code in inputs
    )


def test_restrictions_fix_and_tie_parameters_and_say_so(model):
    (model / "restrict_tight.dat").write_text(restriction(model, c4=0, cn=0.3, cq="9.999999e-1"))
    tight = f"{model}-tight"
    assert ratio(tight) == pytest.approx(0.75**4)
    assert ratio(tight, model__parameters={"cy": 0.6, "cq": 2}) == pytest.approx(1.5**4 * 2**4)
    assert_refused(run(*ME, tight, model__parameters__c4=1), "c4", "fixed at zero")
    assert_refused(run(*ME, tight, model__parameters__cn=1), "follows cy")
    assert_refused(run(*ME, f"{model}-loose"), "tight")


def test_restrictions_combine_their_differences_from_the_default(model):
    changes = {"default": {}, "weak_y": {"cy": 0.5}, "strong": {"cq": 2}, "both": {"cy": 0.5, "cq": 2}}
    for name, values in changes.items():
        (model / f"restrict_{name}.dat").write_text(restriction(model, **values))
    both = ratio(f"{model}-both")
    assert ratio(f"{model}-weak_y_strong") == ratio(f"{model}-strong_weak_y") == both != ratio(f"{model}-strong")
    assert_refused(run(*ME, f"{model}-strong_weak"), "no restriction")


def test_one_model_does_not_change_the_next(model):
    (model / "restrict_tight.dat").write_text(restriction(model, cy=0.5))
    launch = "generate s0 > e+ e-\nlaunch\nset nevents 0\ndone\n"
    Path("runs").write_text(f"import model toy-tight\n{launch}import model toy\n{launch}")
    first, second = hemera("generate", "runs")["runs"]
    assert [first["width_gev"], second["width_gev"]] == pytest.approx(np.array([0.25, 0.09]) * 120 / (8 * np.pi))


def automatic_width(done, name):
    return float(re.search(rf"{name} = (\S+) GeV", done.stderr)[1])


def test_automatic_widths_to_two_particles():
    done = run("generate", "u u~ > z", "--events", 0, model__parameters={"WZ": "auto", "WT": "Auto"})
    # The values in MadGraph's default card.
    assert automatic_width(done, "WT") == pytest.approx(1.4915, rel=1e-4)
    assert automatic_width(done, "WZ") == pytest.approx(2.441404, rel=2e-3)


def test_an_automatic_width_to_three_particles():
    light = {"MN": -60.0}
    done = run("generate", "u u~ > s0", "--events", 0, "--model", TOY, model__parameters=light | {"WN": "auto"})
    one, error = integrate("n > e- u d~", "--model", TOY, "--accuracy", 0.001, model__parameters=light)
    assert automatic_width(done, "WN") == pytest.approx(2 * one, abs=8 * error)


def test_a_stale_width_is_pointed_out():
    done = run("generate", "t > b w+", "--events", 0, model__parameters={"MT": 250})
    assert "branching ratio" in done.stderr


def test_a_tiny_width_integrates_to_the_narrow_limit():
    beams = {"collider__beams": "ee", "collider__sqrt_s": 250, "cuts": {}, "model__parameters__WH": 1e-9}
    production, _ = integrate("e+ e- > z h", "--accuracy", 1e-4, **beams)
    partial, _ = integrate("h > b b~")
    value, error = integrate("e+ e- > z b b~ / a", "--accuracy", 0.003, **beams)
    assert value == pytest.approx(production * partial / 1e-9, abs=4 * error)
