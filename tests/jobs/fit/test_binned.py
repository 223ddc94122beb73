"""Compares binned fits with RooFit and with closed forms. The bins are so coarse that they must be integrated over."""

import numpy as np
import pytest
from fitting import estimate, fit, write_npy
from roofitting import Judge, assert_same, assert_same_fit, estimates_of, fit_columns, fixed, refusal, write_card
from scipy import special, stats
from tabular import write_table

from support import needs_root, run

EVEN, UNEVEN = np.linspace(0, 10, 11), np.array([0, 2, 3.5, 4.2, 4.9, 5.3, 6, 7.5, 10])
SHAPES = {"m": (5, 3, 7), "s": (0.7, 0.1, 3), "k": (-0.2, -3, 3)}
PARAMETERS = SHAPES | {"ns": (1000, 0, 1e5), "nb": (2000, 0, 1e5)}
DENSITIES = {
    "signal": {"shape": "gaussian", "mean": "m", "sigma": "s"},
    "background": {"shape": "exponential", "slope": "k"},
    "model": {"shape": "sum", "of": ["signal", "background"], "yields": ["ns", "nb"]},
}
PARTS = "Gaussian::signal(x, m, s)", "Exponential::background(x, k)"
SUM = "SUM::model(ns * signal, nb * background)"
VALUES = {"m": 5.1, "s": 0.6, "k": -0.25, "ns": 1000, "nb": 2000}


def events(seed=1):
    random = np.random.default_rng(seed)
    return np.append(random.normal(5.1, 0.6, 1000), stats.truncexpon(2.5, 0, 4).rvs(2000, random_state=random))


def centres(edges):
    return (edges[1:] + edges[:-1]) / 2


def binned_card(edges, parameters=PARAMETERS, densities=DENSITIES, **entries):
    return write_card({"x": {"range": [0, 10], "bins": edges.tolist()}}, parameters, densities, **entries)


def expected_counts(edges, m, s, k, ns, nb):
    signal, background = np.diff(stats.norm.cdf(edges, m, s)), np.diff(np.exp(k * edges))
    return ns * signal / signal.sum() + nb * background / background.sum()


def half_deviance(counts, expected):
    return special.kl_div(counts, expected).sum()


def judged(edges, contents, parameters, *expressions):
    judge = Judge({"x": [edges[0], edges[-1]]}, parameters, *expressions)
    return judge.fit(judge.histogram(contents, edges), IntegrateBins=1e-9)


@pytest.mark.parametrize("edges", [EVEN, UNEVEN], ids=["even", "uneven"])
@pytest.mark.parametrize("extended", [True, False])
def test_a_binned_fit_agrees_with_roofit(edges, extended):
    parameters, densities, total = PARAMETERS, DENSITIES, SUM
    if not extended:
        parameters, total = SHAPES | {"f": (0.3, 0, 1)}, "SUM::model(f * signal, background)"
        densities = DENSITIES | {"model": {"shape": "sum", "of": ["signal", "background"], "fractions": "f"}}
    result = fit(binned_card(edges, parameters, densities), write_npy(events()), "--binned")
    assert_same_fit(result, judged(edges, np.histogram(events(), edges)[0], parameters, *PARTS, total))


def test_a_formula_with_empty_bins_agrees_with_roofit():
    x = np.random.default_rng(1).gamma(3, 0.5, 60)
    parameters = {"a": (2, 0, 9), "b": (0.6, 0.05, 5)}
    card = binned_card(EVEN, parameters, {"model": {"shape": "formula", "formula": "x^a * exp(-x/b)"}}, binned=True)
    gamma = "Gamma::model(x, expr::shape('a + 1', a), b, 0)"
    assert_same_fit(fit(card, write_npy(x)), judged(EVEN, np.histogram(x, EVEN)[0], parameters, gamma))


def test_a_resonance_within_one_bin_is_measured_by_its_tails():
    edges = np.linspace(70, 110, 51)
    counts = np.histogram(91.05 + 0.02 * np.random.default_rng(1).standard_cauchy(30_000), edges)[0]
    parameters = {"m": 91.1, "w": (0.02, 0.001, 9)}
    resonance = {"shape": "breit_wigner", "mean": "m", "width": "w"}
    card = write_card({"x": [70, 110]}, parameters, {"model": resonance})
    expected = judged(edges, counts, parameters | {"m": (91.1, 90.9, 91.2)}, "BreitWigner::model(x, m, w)")
    assert_same_fit(fit(card, write_histogram(edges, content=counts)), expected)


@pytest.mark.parametrize("sigma", [0.6, 0.05, 1e-4])
@pytest.mark.parametrize("shape", ["gaussian", "voigtian"])
def test_the_nll_is_half_the_deviance_however_narrow_the_peak(sigma, shape):
    values = VALUES | {"s": sigma, "m": 4.9 + sigma / 2}
    signal = DENSITIES["signal"] | ({"shape": "voigtian", "width": 1e-14} if shape == "voigtian" else {})
    card = binned_card(UNEVEN, fixed(values), DENSITIES | {"signal": signal}, binned=True)
    expected = half_deviance(np.histogram(events(), UNEVEN)[0], expected_counts(UNEVEN, **values))
    assert fit(card, write_npy(events()))["nll"] == pytest.approx(expected, rel=1e-8)


def test_a_bin_far_in_a_tail_keeps_its_precision():
    counts = np.array([1, 0, 0, 0, 40, 60, 0, 0, 0, 2])
    card = write_card({"x": [0, 10]}, fixed({"m": 5, "s": 0.2}), {"model": DENSITIES["signal"]})
    found = fit(card, histogram={"edges": EVEN.tolist(), "contents": counts.tolist()})["nll"]
    half = np.diff(stats.norm.cdf(EVEN[:6], 5, 0.2))
    assert found == pytest.approx(half_deviance(counts, 103 * np.append(half, half[::-1])), rel=1e-9)


def assert_same_result(found, expected):
    assert found["nll"] == pytest.approx(expected["nll"], abs=1e-4)
    assert_same_fit(found, {name: estimate(expected, name) for name in expected["parameters"]})


def write_histogram(edges, **columns):
    return write_table("histogram.csv", {"x_low": edges[:-1], "x_high": edges[1:]} | columns)


def test_every_form_of_counts_gives_the_same_fit():
    counts = np.histogram(events(), UNEVEN)[0]
    expected = fit(card := binned_card(UNEVEN), write_npy(events()), binned=True)
    rows = {"x": centres(UNEVEN)[::-1], "n": counts[::-1]}
    assert_same_result(fit_columns(card, rows, counts="n"), expected)
    assert_same_result(fit(card, write_histogram(UNEVEN, content=counts)), expected)
    card = write_card({"x": [0, 10]}, PARAMETERS, DENSITIES)
    assert_same_result(fit(card, write_histogram(UNEVEN, content=counts, error=counts**0.5)), expected)
    assert_same_result(fit(card, histogram={"file": "histogram.csv"}), expected)
    assert_same_result(fit(card, histogram={"edges": UNEVEN.tolist(), "contents": counts.tolist()}), expected)


def test_counts_given_as_weights_get_a_warning():
    rows = write_table("data.csv", {"x": centres(EVEN), "n": np.histogram(events(), EVEN)[0]})
    assert "counts" in run("fit", binned_card(EVEN, weight="n"), rows).stderr


def weighted_histogram():
    x = events()
    w = np.random.default_rng(2).normal(1 + x / 5, 1)
    return {"x": x, "w": w}, np.histogram(x, UNEVEN, weights=w)[0], np.histogram(x, UNEVEN, weights=w**2)[0]


def test_a_weighted_histogram_has_roofits_values_and_the_errors_of_its_variances():
    data, contents, variances = weighted_histogram()
    judge = Judge({"x": [0, 10]}, PARAMETERS, *PARTS, SUM)
    values = {
        name: value for name, (value, _) in judge.fit(judge.histogram(contents, UNEVEN), IntegrateBins=1e-9).items()
    }
    matrix = judge.result.covarianceMatrix()
    inverse_hessian = np.array([[matrix[i][j] for j in range(5)] for i in range(5)])

    def logarithms(name, step):
        return np.log(expected_counts(UNEVEN, **values | {name: values[name] * (1 + step)}))

    scores = np.array([(logarithms(name, 1e-6) - logarithms(name, -1e-6)) / (2e-6 * values[name]) for name in values])
    errors = np.diag(inverse_hessian @ (scores * variances) @ scores.T @ inverse_hessian) ** 0.5
    expected = dict(zip(values, zip(values.values(), errors, strict=True), strict=True))
    card = binned_card(UNEVEN)
    assert_same_fit(fit_columns(card, data, "--binned", weight="w"), expected)
    assert_same_fit(fit(card, write_histogram(UNEVEN, content=contents, variance=variances)), expected)
    assert_same_fit(fit(card, write_histogram(UNEVEN, content=contents, error=variances**0.5)), expected)
    inline = {"edges": UNEVEN.tolist(), "contents": contents.tolist(), "variances": variances.tolist()}
    assert_same_fit(fit(card, histogram=inline), expected)


def test_a_scaled_histogram_agrees_with_roofits_correction():
    counts = np.histogram(events(), EVEN)[0]
    judge = Judge({"x": [0, 10]}, PARAMETERS, *PARTS, SUM)
    judge.fit(data := judge.histogram(3 * counts, EVEN, 9.0 * counts), IntegrateBins=1e-9)
    corrected = judge["model"].fitTo(data, IntegrateBins=1e-9, SumW2Error=True, Save=True, PrintLevel=-1, Offset=True)
    found = fit(binned_card(EVEN), write_histogram(EVEN, content=3 * counts, error=3 * counts**0.5))
    assert_same_fit(found, estimates_of(corrected))


PLANE = {"x": {"range": [0, 10], "bins": UNEVEN.tolist()}, "y": {"range": [-2, 2], "bins": 3}}
Y_EDGES = np.linspace(-2, 2, 4)
PRODUCT = {name: DENSITIES[name] | {"of": "x"} for name in ("signal", "background")} | {
    "along_x": DENSITIES["model"],
    "along_y": {"shape": "gaussian", "of": "y", "mean": "my", "sigma": "sy"},
    "model": {"shape": "product", "of": ["along_x", "along_y"]},
}
ALONG_Y = {"my": (0.2, -2, 2), "sy": (1, 0.1, 5)}


def plane_events():
    data = {"x": events(), "y": stats.truncnorm(-2.3, 1.7, 0.3).rvs(3000, random_state=3)}
    return data, np.histogram2d(data["x"], data["y"], [UNEVEN, Y_EDGES])[0]


def test_a_product_in_two_dimensions_has_roofits_fits_of_the_projections():
    data, counts = plane_events()
    expected = judged(UNEVEN, counts.sum(1), PARAMETERS, *PARTS, SUM)
    expected |= judged(Y_EDGES, counts.sum(0), ALONG_Y, "Gaussian::model(x, my, sy)")
    card = write_card(PLANE, PARAMETERS | ALONG_Y, PRODUCT)
    assert_same_fit(fit_columns(card, data, "--binned"), expected)
    inline = {"edges": [UNEVEN.tolist(), Y_EDGES.tolist()], "contents": counts.tolist()}
    assert_same_fit(fit(card, histogram=inline), expected)
    i, j = np.indices(counts.shape).reshape(2, -1)
    assert_same_fit(
        fit_columns(card, {"x": centres(UNEVEN)[i], "y": centres(Y_EDGES)[j], "n": counts[i, j]}, counts="n"), expected
    )
    cells = {"x_low": UNEVEN[i], "x_high": UNEVEN[i + 1], "y_low": Y_EDGES[j], "y_high": Y_EDGES[j + 1]}
    assert_same_fit(fit_columns(card, cells | {"content": counts[i, j]}), expected)


@pytest.mark.parametrize("form", ["formula", "conditional"])
def test_correlated_observables_are_integrated_over_each_cell(form):
    """In both forms x is Gaussian about 5 + y. Only the conditional one is normalised in x for each y."""
    data, counts = plane_events()
    nodes, weights = np.polynomial.legendre.leggauss(30)
    y = centres(Y_EDGES)[:, None] + 2 / 3 * nodes
    strips = np.diff(stats.norm.cdf(UNEVEN[:, None, None], 5 + y, 2), axis=0)
    cells = (strips / (strips.sum(0) if form == "conditional" else 1) * stats.norm.pdf(y)) @ weights
    densities = {
        "along_x": {"shape": "gaussian", "of": "x", "mean": "5 + a*y", "sigma": 2},
        "along_y": {"shape": "gaussian", "of": "y", "mean": 0, "sigma": 1},
        "model": {"shape": "product", "of": ["along_x", "along_y"]},
    }
    if form == "formula":
        densities = {"model": {"shape": "formula", "of": ["x", "y"], "formula": "exp(-(x - 5 - a*y)^2/8 - y^2/2)"}}
    found = fit_columns(write_card(PLANE, fixed({"a": 1}), densities), data, "--binned")["nll"]
    assert found == pytest.approx(half_deviance(counts, 3000 * cells / cells.sum()), abs=1e-4)


@needs_root
def test_roots_histograms_give_the_fit_of_their_events():
    uproot = pytest.importorskip("uproot")
    data, counts = plane_events()
    with uproot.recreate("data.root") as file:
        file["line"], file["plane"] = (counts.sum(1), UNEVEN), (counts, UNEVEN, Y_EDGES)
    card = write_card(PLANE, PARAMETERS | ALONG_Y, PRODUCT)
    assert_same_result(fit(card, "data.root", "--histogram", "plane"), fit_columns(card, data, "--binned"))
    expected = fit_columns(card := binned_card(UNEVEN), data, "--binned")
    assert_same_result(fit(card, histogram={"file": "data.root", "name": "line"}), expected)


def test_bins_outside_the_ranges_are_left_out():
    counts, kept = np.histogram(events(), EVEN)[0], [1, 2, 3, 4, 6, 7, 8]
    signal, background = (expected_counts(EVEN, **VALUES | {name: 0})[kept] for name in ("nb", "ns"))
    expected = half_deviance(counts[kept], 1000 * signal / signal.sum() + 2000 * background / background.sum())
    data = write_histogram(EVEN, content=counts)
    card = write_card({"x": [[1, 5], [6, 9]]}, fixed(VALUES), DENSITIES)
    assert fit(card, data)["nll"] == pytest.approx(expected, rel=1e-9)
    cut = {"observables__x": {"range": [1, 9], "bins": 8}, "select": "x < 5 or x > 6"}
    assert fit(card, write_npy(events()), "--binned", **cut)["nll"] == pytest.approx(expected, rel=1e-9)
    assert "several ranges" in refusal(card, data, **cut)


def test_a_binned_and_an_unbinned_sample_share_parameters():
    counts = np.histogram(events(2), UNEVEN)[0]
    histogram = {"edges": UNEVEN.tolist(), "contents": counts.tolist()}
    samples = {"events": {"file": write_npy(events())}, "bins": {"histogram": histogram}}
    card = write_card({"x": [0, 10]}, fixed(VALUES), DENSITIES, samples=samples)
    unbinned = fit(card, samples={"events": samples["events"]})["nll"]
    assert fit(card)["nll"] - unbinned == pytest.approx(
        half_deviance(counts, expected_counts(UNEVEN, **VALUES)), abs=1e-7
    )


def test_a_huge_histogram_is_fitted_to_its_tiny_errors():
    """The counts are the expected ones, so the fit must give back the true values."""
    truth = VALUES | {"ns": 1e11, "nb": 2e11}
    card = binned_card(UNEVEN, SHAPES | {"ns": 1.3e11, "nb": 1.5e11})
    result = fit(card, write_histogram(UNEVEN, content=expected_counts(UNEVEN, **truth)))
    small = judged(UNEVEN, expected_counts(UNEVEN, **VALUES), PARAMETERS, *PARTS, SUM)
    assert_same(result["parameters"], {n: (truth[n], small[n][1] * (1e4 if n[0] == "n" else 1e-4)) for n in truth})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"histogram": {"edges": [0, 5, 10], "contents": [1, 2, 3]}}, "contents"),
        ({"histogram": {"edges": [0, 7, 5, 10], "contents": [1, 2, 3]}}, "edges"),
        ({"histogram": {"edges": [0, 5, 10], "contents": [1, -2]}}, "negative"),
        ({"histogram": {"edges": [0, 5, 10], "contents": [1, 2], "variances": [1]}}, "variances"),
        ({"histogram": {"edges": [0, 5, 10], "contents": [1, 2], "variances": [1, -1]}}, "0 or more"),
        ({"histogram": {"edges": [20, 25, 30], "contents": [1, 2]}}, "range"),
        ({"histogram": {"edges": [[0, 10], [0, 1]], "contents": [[1]]}}, "observable"),
        ({"histogram": {"file": "absent.csv"}}, "absent.csv"),
        ({"file": "data.csv", "counts": "nn"}, "'nn'"),
        ({"file": "data.csv", "counts": "-n"}, "negative"),
        ({"file": "data.csv", "counts": "n", "observables__x__bins": 7}, "bins"),
        ({"file": "data.csv", "binned": True, "observables__x__bins": [0, 6, 4, 10]}, "bins"),
        ({"file": "data.csv", "binned": True, "observables__x__bins": 0}, "bins"),
        ({"file": "data.csv", "binned": True, "densities__signal__sigma": "s*n"}, "no field"),
    ],
    ids=str,
)
def test_faulty_binned_data_are_named(settings, words):
    write_table("data.csv", {"x": centres(EVEN), "n": np.histogram(events(), EVEN)[0]})
    card = write_card({"x": {"range": [0, 10], "bins": 10}}, PARAMETERS, DENSITIES)
    assert words in refusal(card, **settings)
