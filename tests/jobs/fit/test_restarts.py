"""Restarts find the lowest of several minima, and list the others. RooFit judges each from a start beside it."""

import numpy as np
import pytest
from fitting import estimate, fit, normal, write_npy, write_peak_card
from launching import needs_mpi, result_on
from roofitting import Judge, assert_same_fit, refusal, write_card

PEAKS = {2: 100, 5: 300, 8: 180}
DENSITIES = {
    "peak": {"shape": "gaussian", "mean": "m", "sigma": 0.3},
    "flat": {"shape": "polynomial"},
    "model": {"shape": "sum", "of": ["peak", "flat"], "fractions": "f"},
}
PARAMETERS = {"m": (2, 0, 10), "f": (0.1, 0, 1)}


def events():
    random = np.random.default_rng(1)
    return np.concatenate([random.uniform(0, 10, 300), *(random.normal(m, 0.3, n) for m, n in PEAKS.items())])


def three_peaks(parameters=PARAMETERS):
    return write_card({"x": [0, 10]}, parameters, DENSITIES), write_npy(events())


def test_restarts_find_the_highest_peak_and_report_the_others():
    parts = "Gaussian::peak(x, m, 0.3)", "Uniform::flat(x)", "SUM::model(f * peak, flat)"
    judges = [Judge({"x": [0, 10]}, PARAMETERS | {"m": (start, 0, 10)}, *parts) for start in (5, 8, 2)]
    judged = [judge.fit({"x": events()}) for judge in judges]
    assert_same_fit(fit(*three_peaks()), judged[2])
    result = fit(*three_peaks(), "--restarts", 30)
    assert_same_fit(result, judged[0])
    assert sum(minimum["starts"] for minimum in result["minima"]) <= 31
    for minimum, judge, estimates in zip(result["minima"][:3], judges, judged, strict=True):
        assert minimum["delta_nll"] == pytest.approx(judge.nll.getVal() - judges[0].nll.getVal(), abs=1e-3)
        for name, (value, error) in estimates.items():
            assert minimum["parameters"][name] == pytest.approx(value, abs=0.02 * error)


def test_restarts_need_no_limits():
    assert estimate(fit(*three_peaks({"m": 2, "f": (0.1, 0, 1)}), restarts=40), "m")[0] == pytest.approx(5, abs=0.1)


def test_restarts_rescue_a_start_where_the_fit_sees_no_slope():
    card, data = three_peaks({"m": (-4, -5, 10), "f": (0.1, 0, 1)})
    result = fit(card, data, restarts=20, densities__peak__sigma=0.1)
    assert (result["valid"], estimate(result, "m")[0]) == (True, pytest.approx(5, abs=0.2))


def test_a_single_minimum_is_listed_once():
    limited = {"mean": {"value": 0, "limits": [-5, 5]}, "sigma": {"value": 1, "limits": [0.1, 9]}}
    (minimum,) = fit(write_peak_card(parameters=limited), write_npy(normal(300)), restarts=10)["minima"]
    assert (minimum["delta_nll"], minimum["starts"]) == (0, 11)


def test_equally_deep_minima_are_both_listed():
    card = write_peak_card(
        parameters={"root": {"value": 1, "limits": [-2, 2]}, "sigma": {"value": 1, "limits": [0.5, 2]}}
    )
    minima = fit(card, write_npy(x := normal(300)), restarts=12, densities__peak__mean="root^2")["minima"]
    assert sorted(m["parameters"]["root"] for m in minima) == pytest.approx(
        x.mean() ** 0.5 * np.array([-1, 1]), abs=1e-3
    )


@needs_mpi
def test_restarts_are_the_same_on_threads_and_ranks():
    words = (*three_peaks(), "--restarts", 8)
    expected = fit(*words, "--threads", 1)["minima"]
    assert (fit(*words, "--threads", 3)["minima"], result_on(2, "fit", *words)["minima"]) == (expected, expected)


def test_a_negative_number_of_restarts_is_refused():
    assert "restarts" in refusal(*three_peaks(), restarts=-1)
