"""Tests the sampling of many assignments, grids of parameters, and the examples on showered events."""

import json
import os

import numpy as np
import pytest
from weighing import HIGGS_OBJECTS, assert_same_weights, weigh, write_higgs_card, write_higgs_events

from support import HEMERA, ROOT, hemera, shared, succeeds

TOP_CARD = ROOT / "examples/top-mass-jets/weigh.toml"
TTH_CARD = ROOT / "examples/tth-bb/weigh.toml"
ONE_POINT = {"hypothesis__ttbar__grid": {}, "normalise": False, "max_evaluations": 2e6}


def showered(name):
    pytest.importorskip("uproot")
    if not hemera("devices")["parts"]["root"]:
        pytest.skip("this build reads no ROOT files")
    return shared(f"showered/{name}.root")


def random_jets(count, seed):
    random = np.random.default_rng(seed)
    ranges = {"pt": (31, 150), "eta": (-2, 2), "phi": (-3, 3), "mass": (5, 9), "btagScore": (0, 1)}
    return {f"jet{i + 1}_{key}": random.uniform(*ends) for i in range(count) for key, ends in ranges.items()}


def test_a_grid_has_the_weights_of_single_runs():
    jet = HIGGS_OBJECTS["jet"] | {"energy_scale": "JES", "select": "pt > 30"}
    card = write_higgs_card(parameters={"JES": 1}, objects=HIGGS_OBJECTS | {"jet": jet}, accuracy=0.003)
    events = write_higgs_events({}, {"jet2_pt": -1})
    lost = {"hypothesis__h__lost": {"jet": 1}}
    grid = weigh(card, events, **lost, hypothesis__h__grid={"MH": [121, 160], "MB": [2, 30], "JES": [0.9, 1, 1.1]})
    assert set(grid["status"]) == {"ok"}
    for higgs, bottom, scale in ((121, 2, 0.9), (160, 2, 1), (121, 30, 1.1), (160, 30, 0.9)):
        name = f"h_MH_{higgs}_MB_{bottom}_JES_{scale}".replace(".", "p")
        single = weigh(card, events, **lost, model__parameters={"MH": higgs, "MB": bottom}, parameters__JES=scale)
        assert np.all(grid[f"{name}_error"] <= 0.003 * grid[name])
        assert_same_weights(single, {"h": grid[name], "h_error": grid[f"{name}_error"]})


def test_cross_sections_are_smooth_over_a_grid():
    jet = HIGGS_OBJECTS["jet"] | {"energy_scale": "JES", "select": "pt > 50"}
    card = write_higgs_card(parameters={"JES": 1}, objects=HIGGS_OBJECTS | {"jet": jet}, normalise=True)
    scales = [0.94, 0.97, 1, 1.03, 1.06]

    def logarithms(key, accuracy):
        settings = {f"hypothesis__h__{key}": {"JES": scales}, "normalisation_accuracy": accuracy}
        accepted = hemera("weigh", card, write_higgs_events({}), **settings)["accepted"]
        return np.log([accepted[f"h_JES_{scale}".replace(".", "p")]["sigma_pb"] for scale in scales])

    smooth = logarithms("grid", 0.01)
    assert np.abs(np.diff(smooth, 3)).max() < 1e-9
    np.testing.assert_allclose(smooth, logarithms("scan", 0.003), atol=0.03)


def test_pooled_assignments_add_up_to_those_that_are_integrated_one_by_one():
    """Listing many assignments in the output gives each a grid of its own."""
    events = showered("mt178.5")
    pooled = weigh(TOP_CARD, events, "--entries", "0:6", **ONE_POINT, accuracy=0.02, objects__jet__hardest=5)
    each = weigh(
        TOP_CARD,
        events,
        "--entries",
        "0:6",
        **ONE_POINT,
        accuracy=0.02,
        objects__jet__hardest=5,
        output__assignments=1000,
    )
    assert pooled["ttbar_evaluations"].sum() < each["ttbar_evaluations"].sum() / 5
    assert_same_weights(pooled, each, "ttbar")


def test_nine_jets_have_the_same_weight_for_any_seed_and_threads():
    muon = {"Muon_pt": 45.0, "Muon_eta": 2.3, "Muon_phi": 0.3, "Muon_charge": 1}
    events = write_higgs_events(*(random_jets(9, seed) | muon for seed in (1, 2)))
    first, threaded, other = (
        weigh(TTH_CARD, events, *words, select=[], output={}, max_evaluations=3e6)
        for words in (["--threads", 1], ["--threads", 2], ["--seed", 2])
    )
    for name in ("tth", "ttbb"):
        assert np.array_equal(first[name], threaded[name])
        assert_same_weights(first, other, name)


@pytest.mark.long
def test_pulls_and_bias_of_pooled_weights():
    events = [showered("mt166.5"), "--entries", "0:400"]
    exact = weigh(TOP_CARD, *events, "--seed", 7, **ONE_POINT, accuracy=0.01)
    rough = weigh(TOP_CARD, *events, **ONE_POINT, accuracy=0.05)
    used = (exact["status"] == "ok") & (rough["status"] == "ok")
    pulls = (rough["ttbar"] - exact["ttbar"])[used] / np.hypot(rough["ttbar_error"], exact["ttbar_error"])[used]
    bias = np.mean(rough["ttbar"][used] / exact["ttbar"][used]) - 1
    print(f"rms {np.sqrt(np.mean(pulls**2)):.2f}, greatest pull {np.abs(pulls).max():.1f}, bias {bias:.4f}")
    assert used.mean() > 0.95
    assert 0.7 < np.sqrt(np.mean(pulls**2)) < 1.25
    assert abs(bias) < 0.02
    if np.sum(np.abs(pulls) >= 4.5) == 1:
        pytest.xfail("about one weight in 800 misses an assignment in a pool, as docs/reference/limits.md says")
    assert np.abs(pulls).max() < 4.5


def last_line_of(script, *words):
    return json.loads(succeeds(script, *words, env=os.environ | {"HEMERA": str(HEMERA)}).splitlines()[-1])


@pytest.mark.long
def test_the_top_mass_example(minuit):
    """This sample took part in the calibration, so the test only shows that the stored cards still fit the code."""
    found = last_line_of(ROOT / "examples/top-mass-jets/run", showered("mt178.5"))["parameters"]
    assert abs(found["MT"]["value"] - 178.5) < 1.5 * found["MT"]["error"]
    assert abs(found["JES"]["value"] - 1) < 1.5 * found["JES"]["error"]


@pytest.mark.long
def test_the_tth_example():
    pytest.importorskip("pythia8")
    found = last_line_of(ROOT / "examples/tth-bb/run", "200")
    assert found["auc"] > max(0.7, found["auc_delta_eta"])
