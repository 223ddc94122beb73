"""Toys and plots hold a peak however narrow it is, and a formula that cannot be normalised is named."""

import json

import numpy as np
import pytest
from fitting import fit, write_npy, write_peak_card
from scipy import stats
from tabular import read_table, write_table

from support import run

MEAN, WIDTH = 31.4159, 5e-5
NEEDLE = {"shape": "gaussian", "of": "x", "mean": "mean", "sigma": "width"}


def write_card(peak, **entries):
    parameters = {"mean": {"value": MEAN}, "width": {"value": WIDTH, "min": 0}, "f": {"value": 0.01, "limits": [0, 1]}}
    densities = {"peak": peak, "flat": {"shape": "polynomial", "of": "x"}}
    densities["all"] = {"shape": "sum", "of": ["peak", "flat"], "fractions": "f"}
    usual = {"density": "all", "observables": {"x": [0, 100]}, "parameters": parameters, "densities": densities}
    return write_peak_card(**(usual | entries))


def toy_of(card, *words, **settings):
    fit(card, *words, "--toy-sample", "toy.csv", "--events", 40000, **settings)
    return read_table("toy.csv")


def assert_peak(t, distribution, expected=400):
    """Checks a peak's size and shape. `t` is each event's distance from the peak, in widths.

    Within 100 widths, 4 events of the background are expected.
    """
    near = t[abs(t) < 100]
    low, high = distribution.cdf([-100, 100])
    assert abs(len(near) - 4 - expected * (high - low)) < 4 * expected**0.5
    assert stats.kstest(near, lambda x: (distribution.cdf(x) - low) / (high - low)).pvalue > 1e-3


@pytest.mark.parametrize(
    ("peak", "distribution"),
    [
        (NEEDLE, stats.norm()),
        ({"shape": "breit_wigner", "mean": "mean", "width": "2*width"}, stats.cauchy()),
        ({"shape": "relativistic_breit_wigner", "mean": "mean", "width": "2*width"}, stats.cauchy()),
        (NEEDLE | {"shape": "voigtian", "width": "width/1000"}, stats.norm()),
        (NEEDLE | {"shape": "crystal_ball", "alpha": 1, "n": 3}, stats.crystalball(1, 3)),
        ({"shape": "histogram", "file": "needle.csv"}, stats.uniform()),
        ({"shape": "exponential", "slope": "-1/width"}, stats.expon()),
    ],
    ids=lambda value: value["shape"] if isinstance(value, dict) else "",
)
def test_a_toy_has_the_events_of_a_narrow_peak(peak, distribution):
    write_table("needle.csv", {"x_low": [0, MEAN], "x_high": [MEAN, MEAN + WIDTH], "content": [0, 1]})
    x = toy_of(write_card(peak), parameters__mean__fixed=True, parameters__width__fixed=True)["x"]
    t = (x - (0 if peak["shape"] == "exponential" else MEAN)) / WIDTH
    assert_peak(t, distribution)
    assert stats.kstest(x[abs(t) > 100], stats.uniform(0, 100).cdf).pvalue > 1e-3


def test_a_peak_may_be_narrow_in_two_observables_of_which_one_moves_the_other():
    densities = {
        "along": NEEDLE | {"mean": "y + 7"},
        "across": NEEDLE | {"of": "y"},
        "peak": {"shape": "product", "of": ["along", "across"]},
        "flat": {"shape": "formula", "of": ["x", "y"], "formula": "1", "points": 8},
        "all": {"shape": "sum", "of": ["peak", "flat"], "fractions": "f"},
    }
    toy = toy_of(write_card(NEEDLE, densities=densities, observables={"x": [0, 100], "y": [0, 100]}))
    assert_peak((toy["y"] - MEAN) / WIDTH, stats.norm())
    assert_peak((toy["x"] - toy["y"] - 7) / WIDTH, stats.norm())


def test_a_peak_in_the_gap_leaves_its_tails_at_the_edges():
    x = toy_of(write_card(NEEDLE), select="x < 31 or x > 31.4159 + 50*5e-5")["x"]
    assert_peak((x - MEAN - 50 * WIDTH) / (WIDTH / 50), stats.expon())


def test_toys_of_a_narrow_peak_are_fitted_and_plotted():
    toys = fit(write_card(NEEDLE), "--toys", 60, "--events", 10000)["toys"]
    assert toys["valid"] == 60
    for pulls in toys["pulls"].values():
        assert (abs(pulls["mean"]) < 3.5 / 60**0.5, abs(pulls["width"] - 1) < 3.5 / 120**0.5) == (True, True)
    toy_of("card.toml")
    (panel,) = fit("card.toml", "toy.csv")["report"]["panels"]
    assert stats.chi2(48).sf(np.sum(np.square(panel["pulls"]))) > 1e-3


@pytest.mark.parametrize(
    ("of", "formula"),
    [
        ("x", "1e-4 + exp(-((x - mean)/width)^2/2)"),
        ("x", "1 + 1e4*if(abs(x - mean) < width, 1, 0)"),
        (["x", "y"], "1e-10 + exp(-((x - mean)^2 + (y - 3)^2)/width^2/2)"),
    ],
)
def test_a_formula_with_a_peak_that_its_rule_misses_is_named(of, formula):
    card = write_card(
        {"shape": "formula", "of": of, "formula": formula},
        density="peak",
        observables={"x": [0, 100], "y": [0, 10]},
        parameters={"mean": {"value": MEAN, "fixed": True}, "width": {"value": WIDTH, "fixed": True}},
    )
    for words in ("--toy-sample", "toy.csv", "--events", 20000), ("toy.csv",):
        done = run("fit", card, *words)
        assert (done.returncode, "fits and toys are not reliable" in done.stderr) == (0, True), done.stderr
    assert np.sum(abs(read_table("toy.csv")["x"] - MEAN) < 5 * WIDTH) > 100


def test_a_formula_that_its_rule_misses_entirely_says_why_it_cannot_start():
    card = write_card({"shape": "formula", "formula": "exp(-((x - mean)/width)^2/2)"})
    for words in ("--toy-sample", "toy.csv", "--events", 100), (write_npy(np.array([MEAN, 3.0])),):
        done = run("fit", card, *words)
        assert (done.returncode, "give a narrow peak a built-in shape" in done.stderr) == (2, True), done.stderr


def test_a_moving_kink_in_two_observables_gets_a_warning():
    random = np.random.default_rng(1)
    data = write_table("data.csv", {"x": random.laplace(0, 1, 300), "y": random.uniform(0, 1, 300)})
    densities = {"peak": {"shape": "formula", "of": ["x", "y"], "formula": "exp(-abs(x - mean) / sigma)"}}
    card = write_peak_card(observables={"x": [-9, 9], "y": [0, 1]}, densities=densities)
    assert "moves with a parameter" in run("fit", card, data).stderr
    assert "moves with a parameter" not in run("fit", card, data, parameters__mean={"value": 0, "fixed": True}).stderr


def test_an_error_at_a_kink_is_right_or_gets_a_warning():
    """The error of the median of n events of a Laplace distribution is its scale over sqrt(n)."""
    card = write_peak_card(densities={"peak": {"shape": "formula", "formula": "exp(-abs(x - mean) / sigma)"}})
    for seed in range(4):
        done = run("fit", card, write_npy(np.random.default_rng(seed).laplace(0.5, 1, 2001)), "--json")
        if done.returncode == 0 and "far from a parabola in mean" not in done.stderr:
            assert json.loads(done.stdout)["parameters"]["mean"]["error"] > 0.5 / 2001**0.5
