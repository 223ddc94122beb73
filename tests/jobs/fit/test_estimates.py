"""Compares a fit's estimates, errors and curves with closed forms, and tests its toys and plots."""

import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np
import pytest
from calibrating import covariance_of, values_of
from fitting import EXAMPLES, PEAK, PEAK_PARAMETERS, estimate, fit, normal, write_npy, write_peak_card
from scipy import stats
from tabular import read_table, write_table

from support import run


def assert_estimate(result, name, value, error):
    found = estimate(result, name)
    assert (found[0], found[1]) == (pytest.approx(value, abs=0.01 * error), pytest.approx(error, rel=1e-3))


@pytest.mark.parametrize("size", [40, 1 << 24])
def test_a_gaussian_has_the_moments_of_its_sample(size):
    x = normal(size)
    result = fit(write_peak_card(), write_npy(x))
    assert_estimate(result, "mean", x.mean(), x.std() / np.sqrt(size))
    assert_estimate(result, "sigma", x.std(), x.std() / np.sqrt(2 * size))


def test_a_fixed_parameter_may_stand_anywhere():
    x = normal(500)
    result = fit(write_peak_card(), write_npy(x), parameters__mean={"value": 0.5, "fixed": True})
    sigma = np.sqrt(np.mean((x - 0.5) ** 2))
    assert_estimate(result, "sigma", sigma, sigma / np.sqrt(1000))


def test_a_line_far_from_the_origin_is_no_degeneracy():
    t = np.linspace(1000, 1001, 500)
    card = write_peak_card(parameters={"a": 0.1, "b": 1e-4}, densities={"peak": PEAK | {"mean": "a + b*t", "sigma": 1}})
    (slope, _), covariance = np.polyfit(t, x := normal(500), 1, cov="unscaled")
    assert_estimate(fit(card, write_table("data.csv", {"x": x, "t": t})), "b", slope, covariance[0, 0] ** 0.5)


def test_a_rare_signal_in_a_large_sample_does_not_depend_on_the_order():
    densities = {"peak": PEAK | {"sigma": 0.1}, "flat": {"shape": "polynomial"}}
    densities["all"] = {"shape": "sum", "of": ["peak", "flat"], "yields": ["s", "b"]}
    parameters = {"mean": {"value": 5, "limits": [4, 6]}, "s": {"value": 450, "min": 0}, "b": 3e5}
    card = write_peak_card(density="all", densities=densities, observables={"x": [0, 10]}, parameters=parameters)
    random = np.random.default_rng(1)
    x = np.concatenate([random.normal(5, 0.1, 450), random.uniform(0, 10, 300_000)])
    assert np.ptp([fit(card, write_npy(random.permutation(x)))["nll"] for _ in range(8)]) < 1e-3


def test_the_profile_and_minos_follow_the_closed_form():
    x = normal(12)
    result = fit(write_peak_card(), write_npy(x), "--minos", "--profile", "mean,sigma")

    def rise(mean):
        return len(x) / 2 * np.log(1 + (np.array(mean) - x.mean()) ** 2 / x.var())

    np.testing.assert_allclose(
        result["profiles"]["mean"]["delta_nll"], rise(result["profiles"]["mean"]["values"]), atol=1e-3
    )
    np.testing.assert_allclose(rise(x.mean() + np.array(result["parameters"]["mean"]["minos"])), 0.5, atol=0.01)


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_weighted_events_get_the_errors_of_their_scatter(unit):
    x = normal(3000)
    w = unit * (np.random.default_rng(2).normal(3, 2, len(x)) + x**2)
    result = fit(write_peak_card(weight="w"), write_table("data.csv", {"x": x, "w": w}), "--minos")
    mean = np.average(x, weights=w)
    variance = np.average((x - mean) ** 2, weights=w)
    assert_estimate(result, "mean", mean, np.linalg.norm(w * (x - mean)) / w.sum())
    assert_estimate(
        result, "sigma", variance**0.5, np.linalg.norm(w * ((x - mean) ** 2 - variance)) / w.sum() / (2 * variance**0.5)
    )
    assert result["parameters"]["mean"]["minos"][1] == pytest.approx(estimate(result, "mean")[1], rel=0.01)
    extended = {
        "densities__all": {"shape": "sum", "of": "peak", "yields": "n"},
        "density": "all",
        "parameters__n": 5000 * unit,
    }
    assert_estimate(fit("card.toml", "data.csv", **extended), "n", w.sum(), np.linalg.norm(w))


def test_resolutions_and_a_constraint_give_the_weighted_mean():
    dx = np.random.default_rng(2).uniform(0.5, 3, 200)
    x = 0.5 + dx * (normal(200) - 0.5)
    card = write_peak_card(
        parameters={"mean": {"value": 0, "constraint": [0.9, 0.2]}}, densities={"peak": PEAK | {"sigma": "dx"}}
    )
    w = np.append(dx, 0.2) ** -2
    result = fit(card, write_table("data.csv", {"x": x, "dx": dx}))
    assert_estimate(result, "mean", np.average(np.append(x, 0.9), weights=w), w.sum() ** -0.5)


def test_samples_share_parameters_whether_from_one_file_or_several():
    x, kind = normal(600), np.arange(600) % 3
    write_table("data.csv", {"x": x, "kind": kind})
    write_npy(x[kind == 2] + 7, "third.npy")
    samples = {
        "a": {"select": "kind == 0"},
        "b": {"select": "kind == 1"},
        "c": {"file": "third.npy", "density": "moved"},
    }
    card = write_peak_card(samples=samples, densities={"peak": PEAK, "moved": PEAK | {"mean": "mean + 7"}})
    assert_estimate(fit(card, "data.csv"), "mean", x.mean(), x.std() / np.sqrt(600))


def test_a_signal_fraction_and_a_mass_from_weights():
    random = np.random.default_rng(3)
    x = np.concatenate([random.normal(0.4, 1, 600), random.uniform(-6, 6, 1400)])
    table = {f"s_M_{name}": stats.norm.pdf(x, mass) for name, mass in (("m1", -1), ("0", 0), ("0p5", 0.5), ("2", 2))}
    table |= {"x": x, "b": np.full(len(x), 1 / 12), "normalised": np.ones(len(x))}
    write_table("weights.csv", {name: np.append(column, name == "normalised") for name, column in table.items()})
    total = {"shape": "sum", "of": ["peak", "flat"], "fractions": "f"}
    card = write_peak_card(
        density="total", observables={"x": [-6, 6]}, parameters={"M": 0.1, "f": {"value": 0.5, "limits": [0, 1]}}
    )
    direct = {"peak": PEAK | {"mean": "M", "sigma": 1}, "flat": {"shape": "polynomial"}, "total": total}
    weights = {
        "peak": {"shape": "weights", "hypothesis": "s", "scan": "M"},
        "flat": {"shape": "weights", "hypothesis": "b"},
        "total": total,
    }
    expected, found = fit(card, write_npy(x), densities=direct), fit(card, "weights.csv", densities=weights)
    for name in ("M", "f"):
        of_weights = found["parameters"][name]
        assert_estimate(expected, name, of_weights["value"], of_weights["hesse_error"])
    mass, fraction = values_of(found)
    peak = stats.norm.pdf(x, mass)
    scores = np.array([fraction * peak * (x - mass), peak - 1 / 12]) / (fraction * peak + (1 - fraction) / 12)
    inverse = covariance_of(expected)
    assert covariance_of(found) == pytest.approx(inverse @ scores @ scores.T @ inverse, rel=0.01)
    assert "1 more are without a weight" in run("fit", card, "weights.csv", densities=weights).stderr


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gaussian", ("--events", 1000, "--set", "parameters.mean.constraint=[0.3, 0.03]")),
        pytest.param("voigtian", ("--events", 20000), marks=pytest.mark.long),
        pytest.param("voigtian_exponential", (), marks=pytest.mark.long),
    ],
)
def test_pulls_over_500_toys_are_unit_gaussians(name, words):
    toys = fit(EXAMPLES / f"{name}.toml", "--toys", 500, "-o", "toys.csv", *words)["toys"]
    table = read_table("toys.csv")
    print(name, toys)
    assert toys["valid"] == 500
    for parameter, pulls in toys["pulls"].items():
        assert pulls["width"] == pytest.approx(table[f"{parameter}_pull"].std(ddof=1))
        assert (abs(pulls["mean"]) < 3.5 / 500**0.5, abs(pulls["width"] - 1) < 3.5 / 1000**0.5) == (True, True), (
            parameter
        )
        assert stats.kstest(table[f"{parameter}_pull"], "norm").pvalue > 1e-3


def test_a_toy_follows_an_extended_product_and_takes_resolutions_from_the_data():
    dx = np.random.default_rng(2).choice([0.2, 2.0], 3000, p=[0.75, 0.25])
    write_table("data.csv", {"x": dx * normal(3000), "t": np.random.default_rng(3).exponential(2, 3000), "dx": dx})
    densities = {
        "peak": PEAK | {"of": "x", "sigma": "sigma*dx"},
        "decay": {"shape": "exponential", "of": "t", "slope": "-1/tau"},
        "both": {"shape": "product", "of": ["peak", "decay"]},
        "all": {"shape": "sum", "of": "both", "yields": "n"},
    }
    card = write_peak_card(
        density="all",
        densities=densities,
        observables={"x": [-20, 20], "t": [0, 30]},
        parameters=PEAK_PARAMETERS | {"tau": 1.0, "n": 1000},
    )
    best = {
        name: entry["value"]
        for name, entry in fit(card, "data.csv", "--toy-sample", "toy.csv", "--plot", "fit.svg")["parameters"].items()
    }
    toy = read_table("toy.csv")
    assert (abs(len(toy["x"]) - 3000) < 200, abs(np.mean(toy["dx"] == 2) - np.mean(dx == 2)) < 0.01) == (True, True)
    assert stats.kstest((toy["x"] - best["mean"]) / toy["dx"], stats.norm(0, best["sigma"]).cdf).pvalue > 1e-3
    assert stats.kstest(toy["t"], stats.expon(0, best["tau"]).cdf).pvalue > 1e-3
    assert ">pull<" in Path("fit.svg").read_text()


def test_a_plot_has_data_model_parts_pulls_and_the_profile():
    card = EXAMPLES / "voigtian_exponential.toml"
    fit(card, "--toy-sample", "toy.csv")
    fit(card, "toy.csv", "--profile", "width", "--plot", "a [b].svg")
    texts = {element.text.strip() for element in ElementTree.parse("a [b].svg").iter() if element.tag.endswith("text")}
    assert {"data", "model", "signal", "background", "pull", "x", "width"} <= texts
