"""Compares MINOS errors, profiles and contours with RooFit and with closed forms, on small samples."""

import numpy as np
import pytest
from fitting import estimate, fit, normal, write_npy, write_peak_card
from roofitting import Judge, fit_columns, refusal, write_card
from scipy import stats

PARAMETERS = {"m": (5, 3, 7), "s": (0.4, 0.05, 3), "k": (-0.2, -3, 3), "ns": (40, 0, 1e3), "nb": (100, 0, 1e3)}
DENSITIES = {
    "signal": {"shape": "gaussian", "mean": "m", "sigma": "s"},
    "background": {"shape": "exponential", "slope": "k"},
    "model": {"shape": "sum", "of": ["signal", "background"], "yields": ["ns", "nb"]},
}


@pytest.fixture
def judge():
    parts = "Gaussian::signal(x, m, s)", "Exponential::background(x, k)", "SUM::model(ns * signal, nb * background)"
    judge = Judge({"x": [0, 10]}, PARAMETERS, *parts)
    judge.fit(judge.draw(140))
    return judge


def fit_like(judge, *words, **settings):
    return fit_columns(write_card({"x": [0, 10]}, PARAMETERS, DENSITIES), judge.data.to_numpy(), *words, **settings)


@pytest.mark.parametrize(
    ("words", "settings"),
    [(("--minos-of", "s,ns"), {}), ((), {"minos": ["s", "ns"]}), ((), {"minos": "s,ns"})],
    ids=str,
)
def test_minos_of_chosen_parameters_agrees_with_roofit(judge, words, settings):
    found = fit_like(judge, *words, **settings)["parameters"]
    assert {name for name, entry in found.items() if entry.get("minos")} == {"s", "ns"}
    judge.minimiser.minos([judge["s"], judge["ns"]])
    for name in ("s", "ns"):
        assert found[name]["minos"] == pytest.approx([judge[name].getErrorLo(), judge[name].getErrorHi()], rel=0.01)


def test_profiles_over_given_ranges_agree_with_roofit(judge):
    profiles = fit_like(judge, profile={"ns": {"range": [10, 90], "points": 9}, "s": [0.2, 0.8]})["profiles"]
    assert profiles["ns"]["values"] == pytest.approx(np.linspace(10, 90, 9))
    assert (profiles["s"]["values"][0], profiles["s"]["values"][-1]) == pytest.approx((0.2, 0.8))
    for name, profile in profiles.items():
        assert profile["delta_nll"] == pytest.approx([judge.rise(**{name: v}) for v in profile["values"]], abs=1e-3)


def test_the_points_of_contours_lie_where_roofits_profile_has_their_level(judge):
    contours = fit_like(judge, "--contours", "s:ns,m:k")["contours"]
    assert [(c["x"], c["y"], c["level"]) for c in contours] == [
        (*pair, level) for pair in (("s", "ns"), ("m", "k")) for level in (0.683, 0.954)
    ]
    for contour in contours:
        assert contour["delta_nll"] == pytest.approx(stats.chi2.ppf(contour["level"], 2) / 2)
        rises = [judge.rise(**{contour["x"]: x, contour["y"]: y}) for x, y in contour["points"][::2]]
        assert rises == pytest.approx([contour["delta_nll"]] * len(rises), rel=0.01)


def gaussian_rise(x, mean, sigma):
    return len(x) * (np.log(sigma / x.std()) + (x.var() + (mean - x.mean()) ** 2) / (2 * sigma**2) - 0.5)


def area_of(points):
    x, y = np.transpose(points)
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


@pytest.mark.parametrize("lowest_mean", [-20, 0.6])
def test_a_contour_encloses_the_region_of_the_closed_form_also_at_a_limit(lowest_mean):
    x = normal(8)
    card = write_peak_card(contours=[["mean", "sigma"]], contour_levels=[0.9])
    (contour,) = fit(card, write_npy(x), parameters__mean={"value": 1, "min": lowest_mean})["contours"]
    mean, sigma = np.meshgrid(np.arange(-3, 4, 0.005) + 0.0025, np.arange(0.1, 4, 0.005))
    assert x.mean() > lowest_mean
    region = (gaussian_rise(x, mean, sigma) < np.log(10)) & (mean > lowest_mean)
    assert area_of(contour["points"]) == pytest.approx(region.sum() * 0.005**2, rel=0.03)
    free = np.array([point for point in contour["points"] if point[0] > lowest_mean + 1e-4])
    np.testing.assert_allclose(gaussian_rise(x, *free.T), np.log(10), rtol=0.01)


def test_a_contour_of_strongly_correlated_parameters_is_their_ellipse():
    t = np.linspace(100, 101, 200)
    line = {"peak": {"shape": "gaussian", "mean": "a + b*t", "sigma": 1}}
    card = write_peak_card(parameters={"a": 0.1, "b": 1e-3}, densities=line, contours="b:a", contour_levels=[0.683])
    best, covariance = np.polyfit(t, x := normal(200), 1, cov="unscaled")
    (contour,) = fit_columns(card, {"x": x, "t": t})["contours"]
    offsets, chi2 = np.array(contour["points"]) - best, 2 * contour["delta_nll"]
    np.testing.assert_allclose(np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=1), chi2, rtol=0.01)
    assert area_of(offsets) == pytest.approx(np.pi * chi2 * np.linalg.det(covariance) ** 0.5, rel=0.03)


def test_a_contour_of_weighted_events_reaches_as_far_as_their_errors():
    x = normal(4000)
    card = write_peak_card(weight="w", contours="mean:sigma", contour_levels=[1 - np.exp(-0.5)])
    result = fit_columns(card, {"x": x, "w": np.random.default_rng(2).exponential(5, 4000)})
    reach = np.ptp(result["contours"][0]["points"], axis=0) / 2
    assert reach == pytest.approx([estimate(result, name)[1] for name in ("mean", "sigma")], rel=0.02)


def test_a_profile_may_lie_far_from_the_minimum_and_on_one_side():
    x = normal(200)
    profiles = fit(write_peak_card(), write_npy(x), "--profile", "mean=1.5:3,sigma")["profiles"]
    mean, sigma = (np.array(profiles[name]["values"]) for name in ("mean", "sigma"))
    assert (mean[0], mean[-1]) == pytest.approx((1.5, 3))
    best_sigma = np.hypot(x.std(), mean - x.mean())
    np.testing.assert_allclose(profiles["mean"]["delta_nll"], gaussian_rise(x, mean, best_sigma), atol=1e-3)
    np.testing.assert_allclose(profiles["sigma"]["delta_nll"], gaussian_rise(x, x.mean(), sigma), atol=1e-3)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"minos": ["sigm"]}, "'sigm'"),
        ({"minos": ["mean"], "parameters__mean": {"value": 0, "fixed": True}}, "'mean'"),
        ({"profile": "mean=2:1"}, "range"),
        ({"profile": "mean=1:x"}, "mean=1:x"),
        ({"profile": {"sigma": [-2, -1]}}, "limits"),
        ({"profile": {"mean": {"range": [0, 1], "points": 1}}}, "points"),
        ({"contours": "mean"}, "pairs"),
        ({"contours": "mean:mean"}, "different"),
        ({"contours": "mean:width"}, "'width'"),
        ({"contours": "mean:sigma", "contour_levels": [68]}, "between 0 and 1"),
    ],
    ids=str,
)
def test_a_faulty_request_is_named(settings, words):
    assert words in refusal(write_peak_card(), write_npy(normal(10)), **settings)
