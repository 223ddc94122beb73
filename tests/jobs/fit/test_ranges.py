"""Compares fits in several ranges, yields in named ranges, and derived parameters with RooFit and closed forms."""

import numpy as np
import pytest
from fitting import estimate, fit, normal, write_npy, write_peak_card
from roofitting import Judge, assert_same, assert_same_fit, fit_columns, refusal, root, write_card
from scipy import stats

WHOLE, SIDES, WINDOW = [100, 160], [[100, 118], [123, 160]], [120, 130]
SHAPES = {"m": (125, 120, 130), "s": (3, 0.5, 9), "k": (-0.03, -1, 1)}
PARAMETERS = SHAPES | {"ns": (600, 0, 1e4), "nb": (2400, 0, 1e5)}
DENSITIES = {
    "signal": {"shape": "gaussian", "mean": "m", "sigma": "s"},
    "background": {"shape": "exponential", "slope": "k"},
    "model": {"shape": "sum", "of": ["signal", "background"], "yields": ["ns", "nb"]},
}
PARTS = "Gaussian::signal(x, m, s)", "Exponential::background(x, k)"
SUM = "SUM::model(ns * signal, nb * background)"


def events():
    random = np.random.default_rng(1)
    background = stats.truncexpon(1.8, 100, 1 / 0.03).rvs(2400, random_state=random)
    return {"x": np.append(random.normal(125, 3, 600), background)}


def judge_of(parameters, *expressions):
    judge = Judge({"x": WHOLE}, parameters, *PARTS, *expressions)
    for name, ends in {"low": SIDES[0], "high": SIDES[1], "window": WINDOW}.items():
        judge["x"].setRange(name, *ends)
    return judge


def yields_in(judge, ranges):
    """RooFit's yields are those of the observable's whole range, so each is multiplied by its density's share."""
    shares = [
        judge[name].createIntegral(judge.observables, NormSet=judge.observables, Range=ranges)
        for name in ("signal", "background")
    ]
    terms = [judge["ns"], shares[0], judge["nb"], shares[1]]
    formulas = {"signal": "@0*@1", "background": "@2*@3", "total": "@0*@1 + @2*@3"}
    return {name: judge.propagated(root().RooFormulaVar(name, text, terms)) for name, text in formulas.items()}


def test_a_fit_in_two_ranges_and_its_yields_in_others_agree_with_roofit():
    judge, data = judge_of(PARAMETERS, SUM), events()
    judged = judge.fit(data, Range="low,high")
    judge["model"].removeStringAttribute("fitrange")
    ranges = {"window": {"x": WINDOW}, "whole": {"x": WHOLE}, "sides": {"x": SIDES}}
    result = fit_columns(write_card({"x": SIDES}, PARAMETERS, DENSITIES, ranges=ranges), data)
    fitted = yields_in(judge, "low,high")
    assert_same_fit(result, judged | {"ns": fitted["signal"], "nb": fitted["background"]})
    assert_same(result["yields"]["sides"], fitted)
    assert_same(result["yields"]["window"], yields_in(judge, "window"))
    assert_same(result["yields"]["whole"], {"signal": judged["ns"], "background": judged["nb"]})
    count = np.sum((data["x"] < 118) | (data["x"] > 123))
    assert result["events"] == count
    assert_same(result["yields"]["sides"], {"total": (count, count**0.5)})


@pytest.mark.parametrize("name", ["whole", "window"])
def test_a_sum_may_have_its_yields_in_another_range(name):
    judge, data = judge_of(PARAMETERS, SUM), events()
    judged = judge.fit(data, Range="low,high")
    if name == "window":
        in_window = yields_in(judge, "window")
        judged |= {"ns": in_window["signal"], "nb": in_window["background"]}
    card = write_card({"x": SIDES}, PARAMETERS, DENSITIES, ranges={"window": {"x": WINDOW}, "whole": {"x": WHOLE}})
    assert_same_fit(fit_columns(card, data, densities__model__range=name), judged)


def test_a_sum_may_have_its_fractions_in_another_range():
    parameters = SHAPES | {"f": (0.3, 0, 1)}
    judge, data = judge_of(parameters, "SUM::model(f * signal, background)"), events()
    judge["model"].fixCoefRange("window")
    model = {"shape": "sum", "of": ["signal", "background"], "fractions": "f", "range": "window"}
    card = write_card({"x": WHOLE}, parameters, DENSITIES | {"model": model}, ranges={"window": {"x": WINDOW}})
    assert_same_fit(fit_columns(card, data), judge.fit(data))


@pytest.mark.parametrize(
    "background", [DENSITIES["background"], {"shape": "formula", "formula": "exp(k*x)"}], ids=["shape", "formula"]
)
def test_a_yield_is_extrapolated_beyond_the_fitted_range(background):
    densities = {"background": background, "model": {"shape": "sum", "of": "background", "yields": "n"}}
    card = write_card({"x": [135, 160]}, {"k": -0.02, "n": 500}, densities, ranges={"far": {"x": [60, 90]}})
    result = fit_columns(card, events())
    (k, k_error), count = estimate(result, "k"), result["events"]

    def ratio(k):
        return (np.exp(90 * k) - np.exp(60 * k)) / (np.exp(160 * k) - np.exp(135 * k))

    slope = (ratio(k + 1e-6) - ratio(k - 1e-6)) / 2e-6
    error = np.hypot(count**0.5 * ratio(k), count * slope * k_error)
    assert_same(result["yields"]["far"], {"total": (count * ratio(k), error)})


def test_a_range_in_two_observables_and_two_samples():
    random = np.random.default_rng(1)
    data = {"x": random.uniform(0, 4, 900), "y": random.uniform(0, 2, 900), "kind": np.arange(900) % 3}
    densities = {name: {"shape": "polynomial", "of": name[-1]} for name in ("flat_x", "flat_y")}
    densities["flat"] = {"shape": "product", "of": ["flat_x", "flat_y"]}
    densities |= {name: {"shape": "sum", "of": "flat", "yields": f"n_{name}"} for name in "ab"}
    samples = {"a": {"density": "a", "select": "kind == 0"}, "b": {"density": "b", "select": "kind > 0"}}
    ranges = {"corner": {"x": [0, 1], "y": [[0, 0.5], [1.5, 2]]}, "strip": {"y": [0, 1]}}
    card = write_card(
        {"x": [0, 4], "y": [0, 2]}, {"n_a": 100, "n_b": 100}, densities, density="a", samples=samples, ranges=ranges
    )
    found = fit_columns(card, data)["yields"]
    for name, share in ("corner", 1 / 8), ("strip", 1 / 2):
        assert_same(found[name], {"a.flat": (300 * share, 300**0.5 * share), "b.flat": (600 * share, 600**0.5 * share)})


def test_a_bernstein_polynomial_spans_the_gap_between_ranges():
    parameters = {"a": (1, -5, 9), "b": (0.5, -5, 9)}
    judge, data = judge_of(SHAPES | parameters, "Bernstein::model(x, {1, a, b})"), events()
    card = write_card({"x": SIDES}, parameters, {"model": {"shape": "bernstein", "coefficients": [1, "a", "b"]}})
    assert_same_fit(fit_columns(card, data), judge.fit(data, Range="low,high"))


def test_derived_parameters_and_their_errors_agree_with_roofit():
    parameters = SHAPES | {"n": (3000, 0, 1e4), "f": (0.3, 0, 1)}
    derived = {"ns": "n*f", "nb": "n - ns", "significance": "ns/sqrt(nb)", "relative_width": "2.355*s/m"}
    uses = {"ns": "n, f", "nb": "n, ns", "significance": "ns, nb", "relative_width": "s, m"}
    judge = judge_of(parameters, *(f"expr::{name}('{text}', {uses[name]})" for name, text in derived.items()), SUM)
    result = fit_columns(write_card({"x": WHOLE}, parameters, DENSITIES, derived=derived), events())
    assert_same_fit(result, judge.fit(events()))
    assert_same(result["derived"], {name: judge.propagated(judge[name]) for name in derived})


def test_a_derived_parameter_has_the_error_of_weighted_events():
    x, w = normal(2000), np.random.default_rng(2).uniform(0, 5, 2000)
    card = write_peak_card(weight="w", derived={"twice": "2*mean", "constant": "3"})
    result = fit_columns(card, {"x": x, "w": w})
    mean = np.average(x, weights=w)
    assert_same(result["derived"], {"twice": (2 * mean, 2 * np.linalg.norm(w * (x - mean)) / w.sum())})
    assert result["derived"]["constant"] == {"value": 3, "error": 0}


def test_a_derived_parameter_may_be_tiny_or_far_from_zero():
    x = normal(2000)
    result = fit(write_peak_card(derived={"tiny": "1e-20*mean", "far": "1e9 + mean"}), write_npy(x))
    error = x.std() / len(x) ** 0.5
    assert_same(result["derived"], {"tiny": (1e-20 * x.mean(), 1e-20 * error), "far": (1e9 + x.mean(), error)})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"observables__x": [[100, 130], [120, 160]]}, "overlap"),
        ({"observables__x": [[100, 110], [160, 120]]}, "range"),
        ({"observables__x": []}, "range"),
        ({"ranges": {"window": {"y": WINDOW}}}, "ranges.window.y"),
        ({"ranges": {"window": {"x": [130, 120]}}}, "range"),
        ({"ranges": {"window": {"x": WINDOW}}, "densities__model__range": "widow"}, "Did you mean 'window'"),
        ({"derived": {"a": "2*nss"}}, "Did you mean 'ns'"),
        ({"derived": {"a": "2*x"}}, "'x'"),
        ({"derived": {"a": "b", "b": "a"}}, "'b'"),
        ({"derived": {"a": "a + 1"}}, "'a'"),
        ({"derived": {"ns": "2*nb"}}, "derived.ns"),
        ({"derived": {"a": "2*ns"}, "minos": ["a"]}, "'a'"),
    ],
    ids=str,
)
def test_a_faulty_range_or_derived_parameter_is_named(settings, words):
    assert words in refusal(
        write_card({"x": WHOLE}, PARAMETERS, DENSITIES), write_npy(np.array([105.0, 125.0])), **settings
    )
