"""Compares sWeights with RooStats::SPlot, and with the identities of Pivk and Le Diberder."""

import numpy as np
import pytest
from fitting import estimate, write_npy
from launching import needs_mpi, result_on
from roofitting import Judge, fit_columns, refusal, root, write_card
from scipy import stats
from tabular import read_table, write_table

SHAPES = {"m": (5, 3, 7), "s": (0.5, 0.1, 3), "k": (-0.2, -3, 3)}
YIELDS = {"n_signal": (500, -1e4, 1e5), "n_bump": (200, -1e4, 1e5), "n_background": (1300, -1e4, 1e5)}
NAMES = ["signal", "bump", "background"]
DENSITIES = {
    "signal": {"shape": "gaussian", "mean": "m", "sigma": "s"},
    "bump": {"shape": "gaussian", "mean": 3, "sigma": 0.7},
    "background": {"shape": "exponential", "slope": "k"},
    "model": {"shape": "sum", "of": NAMES, "yields": list(YIELDS)},
}


def events(scale=1):
    """Some events lie above the range, and a quarter are not `good`."""
    random = np.random.default_rng(1)
    parts = [
        random.normal(5, 0.5, 600 * scale),
        random.normal(3, 0.7, 300 * scale),
        random.exponential(4, 2000 * scale),
    ]
    x = random.permutation(np.concatenate(parts))
    return {"x": x, "good": 1 * (random.random(len(x)) < 0.75)}


def sweights(data, *words, **settings):
    card = write_card({"x": [0, 10]}, SHAPES | YIELDS, DENSITIES, select="good")
    result = fit_columns(card, data, "--sweights", "sweights.csv", *words, **settings)
    assert result["output"] == "sweights.csv"
    return result, read_table("sweights.csv")


def test_sweights_agree_with_splot_and_keep_the_rows_of_the_data():
    data = events()
    kept = (data["good"] == 1) & (data["x"] > 0) & (data["x"] < 10)
    parts = "Gaussian::signal(x, m, s)", "Gaussian::bump(x, 3, 0.7)", "Exponential::background(x, k)"
    total = "SUM::model(n_signal * signal, n_bump * bump, n_background * background)"
    judge = Judge({"x": [0, 10]}, SHAPES | YIELDS, *parts, total)
    judge.fit({"x": data["x"][kept]})
    for name in SHAPES:
        judge[name].setConstant(True)
    root().RooStats.SPlot("splot", "", judge.data, judge["model"], [judge[name] for name in YIELDS])
    expected = judge.data.to_numpy()
    _, table = sweights(data)
    np.testing.assert_array_equal(table["entry"], np.arange(len(kept)))
    np.testing.assert_array_equal(table["selected"], kept)
    for name in NAMES:
        np.testing.assert_allclose(table[f"sw_{name}"][kept], expected[f"n_{name}_sw"], atol=1e-3)
        assert not table[f"sw_{name}"][~kept].any()


@pytest.mark.parametrize("settings", [{}, {"observables__x": [[0, 4], [4.6, 10]]}], ids=["whole", "two_ranges"])
def test_sweights_add_up_to_one_in_each_event_and_to_the_yields(settings):
    result, table = sweights(events(), **settings)
    weights = np.array([table[f"sw_{name}"] for name in NAMES])
    np.testing.assert_allclose(weights.sum(0), table["selected"], atol=1e-3)
    for name, total in zip(YIELDS, weights.sum(1), strict=True):
        value, error = estimate(result, name)
        assert total == pytest.approx(value, abs=0.02 * error)


def test_a_sum_of_fractions_has_the_sweights_of_its_yields():
    _, expected = sweights(events())
    model = {"shape": "sum", "of": NAMES, "fractions": ["f", "g"]}
    _, found = sweights(events(), densities__model=model, parameters={"m": 5, "s": 0.5, "k": -0.2, "f": 0.2, "g": 0.1})
    for name in NAMES:
        np.testing.assert_allclose(found[f"sw_{name}"], expected[f"sw_{name}"], atol=1e-3)


def test_sweights_uncover_the_signals_distribution_of_another_variable():
    random = np.random.default_rng(2)
    x = np.concatenate([random.normal(5, 0.5, 3000), random.normal(3, 0.7, 1000), random.exponential(4, 9000)])
    t = np.append(random.exponential(1, 3000), random.uniform(0, 8, 10000))
    w = sweights({"x": x, "good": np.ones(len(x))})[1]["sw_signal"]
    edges = np.arange(9.0)
    found, variances = (np.histogram(t, edges, weights=weights)[0] for weights in (w, w**2))
    assert stats.chi2.sf(np.sum((found + 3000 * np.diff(np.exp(-edges))) ** 2 / variances), 8) > 1e-3


@needs_mpi
def test_sweights_are_the_same_on_threads_and_ranks():
    _, expected = sweights(events(15), "--threads", 1)
    result_on(2, "fit", "card.toml", "data.csv", "--sweights", "ranks.csv", "--threads", 2)
    np.testing.assert_equal(read_table("ranks.csv"), expected)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"density": "signal", "parameters": {"m": 5, "s": 1}}, "yields"),
        ({"binned": True}, "without bins"),
    ],
    ids=str,
)
def test_a_fit_that_has_no_sweights_is_refused(settings, words, tmp_path):
    card = write_card({"x": [0, 10]}, SHAPES | YIELDS, DENSITIES)
    assert words in refusal(card, write_npy(events()["x"]), "--sweights", "sweights.csv", **settings)
    assert not list(tmp_path.glob("sweights*"))


def test_sweights_do_not_replace_the_data():
    card = write_card({"x": [0, 10]}, SHAPES | YIELDS, DENSITIES)
    assert "is an input" in refusal(card, write_table("data.csv", events()), "--sweights", "data.csv")
