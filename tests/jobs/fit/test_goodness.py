"""The goodness of fit gives uniform p-values for the right model, and small ones for a wrong model."""

import numpy as np
import pytest
from fitting import estimate, fit, normal, write_npy, write_peak_card
from roofitting import fit_columns, write_card
from scipy import special, stats

PEAK = {"shape": "gaussian", "mean": "m", "sigma": "s"}
DENSITIES = {"peak": PEAK, "flat": {"shape": "polynomial"}}
EXTENDED = DENSITIES | {"model": {"shape": "sum", "of": ["peak", "flat"], "yields": ["ns", "nb"]}}


def p_value(seed, size, bins, background=0.5, weighted=False, binned=False):
    random = np.random.default_rng(seed)
    x = np.append(random.normal(5, 1, random.poisson(size)), random.uniform(0, 10, random.poisson(background * size)))
    parameters = {"m": 5, "s": (1, 0.1, 5)} | ({"ns": size, "nb": background * size} if background else {})
    densities = EXTENDED if background else {"model": PEAK}
    card = write_card({"x": {"range": [0, 10], "bins": bins}}, parameters, densities, goodness=True, binned=binned)
    weight = {"weight": "w"} if weighted else {}
    (goodness,) = fit_columns(card, {"x": x, "w": random.uniform(0.2, 3, len(x))}, "--threads", 1, **weight)["goodness"]
    return goodness["p_value"]


# With few bins an unbinned fit takes less than one degree of freedom for each parameter. Many bins are mostly empty.
SETUPS = {
    "few_bins": {"size": 500, "bins": 6},
    "sparse": {"size": 100, "bins": 100, "background": 0},
    "weighted": {"size": 1000, "bins": 20, "weighted": True},
    "binned": {"size": 500, "bins": 12, "binned": True},
    "binned_sparse": {"size": 100, "bins": 100, "background": 0, "binned": True},
    "binned_weighted": {"size": 1000, "bins": 20, "weighted": True, "binned": True},
}


@pytest.mark.parametrize(
    ("name", "seeds"),
    [("few_bins", 40), ("sparse", 40), *(pytest.param(name, 400, marks=pytest.mark.long) for name in SETUPS)],
)
def test_p_values_of_the_right_model_are_uniform(name, seeds):
    values = np.array([p_value(seed, **SETUPS[name]) for seed in range(seeds)])
    print(f"Mean {values.mean():.3f}, and {np.mean(values < 0.05):.1%} below 0.05")
    assert stats.kstest(values, "uniform").pvalue > 1e-3
    assert stats.binomtest(int(np.sum(values < 0.05)), seeds, 0.05).pvalue > 1e-3


@pytest.mark.parametrize("binned", [False, True])
def test_a_wrong_model_has_a_small_p_value(binned):
    x = np.random.default_rng(1).logistic(0, 1, 5000)
    (goodness,) = fit(write_peak_card(observables={"x": [-8, 8]}, binned=binned), write_npy(x), "--goodness")[
        "goodness"
    ]
    assert (goodness["observable"], goodness["p_value"] < 1e-6) == ("x", True)


def test_a_full_histogram_has_the_usual_chi_squared():
    x, edges = normal(100_000), np.linspace(-2, 3, 21)
    result = fit(write_peak_card(observables={"x": {"range": [-2, 3], "bins": 20}}), write_npy(x), "--binned")
    counts = np.histogram(x, edges)[0]
    shares = np.diff(stats.norm.cdf(edges, estimate(result, "mean")[0], estimate(result, "sigma")[0]))
    deviance = 2 * special.kl_div(counts, counts.sum() * shares / shares.sum()).sum()
    (goodness,) = result["goodness"]
    expected = [deviance, 17, stats.chi2.sf(deviance, 17)]
    assert [goodness[key] for key in ("chi2", "ndf", "p_value")] == pytest.approx(expected, rel=0.02)


def test_the_sample_and_observable_that_fit_badly_are_told_apart():
    random = np.random.default_rng(1)
    y = np.append(random.normal(0, 1, 2000), random.uniform(-2, 2, 2000))
    data = {"x": random.normal(0, 1, 4000), "y": y, "kind": np.arange(4000) // 2000}
    densities = {"along_x": PEAK | {"of": "x"}, "along_y": PEAK | {"of": "y", "sigma": 1}}
    densities["model"] = {"shape": "product", "of": list(densities)}
    samples = {"good": {"select": "kind == 0"}, "bad": {"select": "kind == 1"}}
    card = write_card({"x": [-5, 5], "y": [-5, 5]}, {"m": 0.1, "s": 1.1}, densities, samples=samples, goodness=True)
    failed = {(g["sample"], g["observable"]): g["p_value"] < 1e-3 for g in fit_columns(card, data)["goodness"]}
    assert failed == {("good", "x"): False, ("good", "y"): False, ("bad", "x"): False, ("bad", "y"): True}
