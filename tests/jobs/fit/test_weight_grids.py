"""Fits interpolate grids of weights, and their errors hold although the weights describe the events badly."""

import numpy as np
import pytest
from calibrating import covariance_of, grid_columns, values_of, write_columns, write_grid_card, write_weights
from fitting import estimate, fit
from scipy import interpolate, optimize

from support import assert_refused, run

SPREAD = np.array([[4, -0.6], [-0.6, 0.25]])


def wide_events(size, seed=1):
    return np.random.default_rng(seed).multivariate_normal([0.4, -0.7], SPREAD, size)


def test_three_parameters_in_any_order_find_the_maximum_of_a_correlated_gaussian():
    knots = {"M": [-2, 0, 0.5, 2], "J_S": [-2, 0, 2], "W": [-1.5, 0, 1, 3, 4]}
    curvature = np.array([[2, 0.8, -0.5], [0.8, 1, 0.1], [-0.5, 0.1, 1.5]])
    events = np.random.default_rng(2).normal([0.3, -0.4, 1.2], 1, (200, 3))
    columns = grid_columns(lambda point: -np.sum((events - point) @ curvature * (events - point), axis=1) / 2, knots)
    columns |= {f"{name}_error": 0.01 * column for name, column in columns.items()}
    data = write_columns("weights.csv", dict(reversed(columns.items())))
    card = write_grid_card(parameters=dict.fromkeys(knots, 0.1))
    for scan in (["M", "J_S", "W"], ["W", "M", "J_S"]):
        found = fit(card, data, densities__h__scan=scan)
        assert values_of(found) == pytest.approx(events.mean(axis=0), abs=1e-3)
        assert values_of(found, "hesse_error") ** 2 == pytest.approx(np.diag(np.linalg.inv(200 * curvature)), rel=1e-3)


def test_a_shape_that_is_no_parabola_agrees_with_scipys_splines():
    knots = {"M": np.linspace(-2, 2, 17), "S": np.linspace(0.5, 2.5, 17)}
    x = np.random.default_rng(3).normal(0.2, 1.4, 300)
    columns = grid_columns(lambda point: -(((x - point[0]) / point[1]) ** 2) / 2 - np.log(point[1]), knots)
    surface = interpolate.RectBivariateSpline(*knots.values(), -np.log(list(columns.values())).sum(1).reshape(17, 17))
    expected = optimize.minimize(lambda point: surface.ev(*point), [0, 1.3], method="Nelder-Mead", tol=1e-7)
    found = fit(write_grid_card(parameters={"M": 0.1, "S": 1.2}), write_columns("weights.csv", columns))
    assert values_of(found) == pytest.approx(expected.x, abs=1e-3)
    assert found["nll"] == pytest.approx(expected.fun, abs=1e-2)


def test_formulas_say_where_the_grid_is_read():
    events = wide_events(200)
    data = write_weights("weights.csv", events)
    found = fit(write_grid_card(parameters={"a": 0.1}), data, densities__h__at=["2*a", -1])
    assert estimate(found, "a")[0] == pytest.approx(events[:, 0].mean() / 2, abs=1e-3)
    done = run("fit", "fit.toml", data, densities__h__at=["a", 5])
    assert "S = 5 is outside the scan, from -4 to 4" in done.stderr


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"densities__h__scan": "M"}, "list all its parameters in `scan`"),
        ({"densities__h__scan": ["M", "T"]}, "0 column(s) named h_M_VALUE_T_VALUE"),
        ({"densities__h__scan": ["M", "M"]}, "up to 3 different ones"),
        ({"densities__h__scan": ["M", "S", "T", "U"]}, "up to 3 different ones"),
        ({"densities__h__scan": []}, "one parameter"),
        ({"densities__h__at": "M"}, "one formula for each parameter"),
    ],
    ids=str,
)
def test_a_fault_in_the_scan_is_named(settings, words):
    assert_refused(run("fit", write_grid_card(), write_weights("weights.csv", wide_events(5)), **settings), words)


def test_a_grid_with_a_hole_or_a_short_axis_is_refused():
    columns = grid_columns(lambda point: np.zeros(3))
    del columns["h_M_0_S_0"]
    assert_refused(run("fit", write_grid_card(), write_columns("weights.csv", columns)), "11 column", "12 combinations")
    columns = grid_columns(lambda point: np.zeros(3), {"M": [1, 2, 3], "S": [1, 2]})
    assert_refused(run("fit", "fit.toml", write_columns("weights.csv", columns)), "three points or more in S")


def test_errors_minos_and_profiles_follow_the_scatter_of_the_events():
    events = wide_events(400)
    found = fit(write_grid_card(), write_weights("weights.csv", events), "--minos", "--profile", "M")
    assert covariance_of(found) == pytest.approx(np.cov(events.T, ddof=0) / 400, rel=1e-3)
    assert values_of(found, "hesse_error") == pytest.approx([0.05, 0.05], rel=1e-3)
    assert values_of(found, "minos") == pytest.approx(np.outer(values_of(found, "error"), [-1, 1]), rel=0.02)
    value, error = estimate(found, "M")
    distances = (np.array(found["profiles"]["M"]["values"]) - value) / error
    assert found["profiles"]["M"]["delta_nll"] == pytest.approx(distances**2 / 2, abs=0.02)


def test_a_few_events_keep_the_errors_of_the_curvature():
    data = write_weights("weights.csv", wide_events(16))
    assert values_of(fit(write_grid_card(), data), "error") == pytest.approx([0.25, 0.25], rel=1e-3)
    assert "With fewer than 50 events" in run("fit", "fit.toml", data).stderr


def test_a_fraction_at_its_limit_keeps_its_one_sided_error():
    ratios = np.random.default_rng(4).uniform(0, 1, 200)
    densities = {name: {"shape": "weights", "hypothesis": name} for name in "sb"}
    card = write_grid_card(
        parameters={"f": {"value": 0.5, "limits": [0, 1]}},
        densities=densities | {"h": {"shape": "sum", "of": ["s", "b"], "fractions": "f"}},
    )
    found = fit(card, write_columns("weights.csv", {"s": ratios, "b": np.ones(200)}))["parameters"]["f"]
    assert found["at_limit"]
    assert -np.log(1 + found["error"] * (ratios - 1)).sum() == pytest.approx(0.5, rel=0.01)


@pytest.mark.long
def test_pulls_of_a_wrong_model_with_noisy_weights_have_unit_width():
    card, seeds = write_grid_card(), 400
    results = []
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        events = [0.4, -0.7] + random.standard_t(8, (500, 2)) * [1.7, 0.3]
        columns = grid_columns(lambda point, x=events: -((x - point) ** 2).sum(axis=1) / 2)
        noisy = {name: column * random.lognormal(0, 0.5, 500) for name, column in columns.items()}
        results.append(fit(card, write_columns("weights.csv", noisy)))
    misses = np.array([values_of(result) for result in results]) - [0.4, -0.7]
    robust, plain = (
        np.sqrt(np.mean((misses / [values_of(result, key) for result in results]) ** 2, axis=0))
        for key in ("error", "hesse_error")
    )
    print(robust, plain)
    assert robust == pytest.approx([1, 1], abs=3 / np.sqrt(2 * seeds))
    assert plain[0] > 1.7
    assert plain[1] < 0.5


def test_in_a_mixture_a_zero_at_one_point_counts_for_the_whole_grid():
    columns = grid_columns(lambda point: -((wide_events(100) - point) ** 2).sum(axis=1) / 2) | {"b": np.full(100, 0.1)}
    card = write_grid_card(
        density="both",
        densities={
            "h": {"shape": "weights", "hypothesis": "h", "scan": ["M", "S"]},
            "b": {"shape": "weights", "hypothesis": "b"},
            "both": {"shape": "sum", "of": ["h", "b"], "fractions": 0.8},
        },
    )
    expected = fit(card, write_columns("weights.csv", {name: column[1:] for name, column in columns.items()}))
    columns["h_M_4_S_4"][0] = 0
    found = fit(card, write_columns("weights.csv", columns))
    assert values_of(found) == pytest.approx(values_of(expected), abs=1e-3)
    assert found["nll"] == pytest.approx(expected["nll"] - np.log(0.2 * 0.1))
