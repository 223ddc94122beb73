"""Compares convolutions with closed forms, with SciPy's integrals, and with RooFit."""

import numpy as np
import pytest
from fitting import estimate, fit, write_npy
from roofitting import Judge, assert_same_fit, fit_columns, fixed, refusal, write_card
from scipy import integrate, special, stats
from tabular import read_table, write_table

from support import run

RESONANCE = {"shape": "breit_wigner", "mean": "m", "width": "w"}
GAUSSIAN = {"shape": "gaussian", "mean": 0, "sigma": "s"}
BALL = {"shape": "crystal_ball", "mean": 0, "sigma": "s", "alpha": "a", "n": 4}
DECAY = {"shape": "exponential", "slope": "-1/tau"}


def convolved(true, resolution, **keys):
    model = {"shape": "convolution", "of": ["truth", "resolution"]} | keys
    return {"truth": true, "resolution": resolution, "model": model}


def inside(x, low, high):
    return x[(low < x) & (x < high)]


def resonance(width, sigma, size=2000):
    random = np.random.default_rng(1)
    return inside(91 + width / 2 * random.standard_cauchy(size) + random.normal(0, sigma, size), 70, 110)


def estimates(result):
    return {name: estimate(result, name) for name in result["parameters"]}


@pytest.mark.parametrize(("width", "sigma"), [(2.5, 2), (2.5, 0.01), (0.004, 1.5), (1e-7, 2), (0.003, 0.002), (30, 5)])
def test_a_breit_wigner_and_a_gaussian_have_the_likelihood_of_a_voigtian(width, sigma):
    x = resonance(width, sigma, 200)

    def voigtian(x):
        return special.voigt_profile(x - 91, sigma, width / 2)

    breaks = inside(91 + np.outer([-1, 1], (width + sigma) * 3.0 ** np.arange(9)).ravel(), 70, 110)
    area, _ = integrate.quad(voigtian, 70, 110, points=breaks, epsrel=1e-11, limit=500)
    card = write_card({"x": [70, 110]}, fixed({"m": 91, "w": width, "s": sigma}), convolved(RESONANCE, GAUSSIAN))
    assert fit(card, write_npy(x))["nll"] == pytest.approx(-np.log(voigtian(x) / area).sum(), abs=1e-5 * len(x))


@pytest.mark.parametrize(("width", "sigma"), [(2.5, 2), (0.003, 0.002)])
@pytest.mark.parametrize("swapped", [False, True])
def test_they_have_the_fit_of_a_voigtian_in_either_order(width, sigma, swapped):
    parameters = {"m": (91 + sigma / 3, 85, 95), "w": (1.3 * width, 0, 20), "s": (0.8 * sigma, sigma / 10, 20)}
    parts = (GAUSSIAN | {"mean": "m"}, RESONANCE | {"mean": 0}) if swapped else (RESONANCE, GAUSSIAN)
    card, data = write_card({"x": [70, 110]}, parameters, convolved(*parts)), write_npy(resonance(width, sigma))
    voigtian = {"model": RESONANCE | {"shape": "voigtian", "sigma": "s"}}
    assert_same_fit(fit(card, data), estimates(fit(card, data, densities=voigtian)))


def by_fourier_transform(ends, parameters, *parts):
    """RooFit's transform is cyclic and has the observable's range, so that is made wider than the fit's.

    It samples the resolution at the centres of its bins, which shifts the result by half a bin if 0 is an edge.
    A resolution whose mean is `half_bin` undoes that.
    """
    low, high = ends
    judge = Judge({"x": [2 * low - high, 2 * high - low]}, parameters | {"half_bin": (high - low) / 4000}, *parts)
    judge["x"].setBins(6000, "cache")
    judge["x"].setRange("fit", low, high)
    judge.add("FFTConvPdf::model(x, truth, resolution)")
    judge["model"].setBufferFraction(1)
    return judge


def test_a_breit_wigner_and_a_crystal_ball_agree_with_roofit():
    random = np.random.default_rng(1)
    smearing = stats.crystalball(1.1, 4, scale=1.8).rvs(4000, random_state=random)
    data = {"x": inside(91 + 1.25 * random.standard_cauchy(4000) + smearing, 70, 110)}
    parameters = {"m": (91, 85, 95), "w": (2.5, 0.1, 9), "s": (2, 0.2, 9), "a": (1, 0.1, 5)}
    parts = "BreitWigner::truth(x, m, w)", "CBShape::resolution(x, half_bin, s, a, 4)"
    card = write_card({"x": [70, 110]}, parameters, convolved(RESONANCE, BALL))
    assert_same_fit(fit_columns(card, data), by_fourier_transform([70, 110], parameters, *parts).fit(data, Range="fit"))


def test_a_landau_and_a_gaussian_agree_with_roofit():
    random = np.random.default_rng(1)
    loss = 20 + 2 * stats.landau(np.log(np.pi / 2), np.pi / 2).rvs(3000, random_state=random)
    data = {"x": inside(loss + random.normal(0, 3, 3000), 0, 80)}
    parameters = {"m": (21, 5, 40), "w": (2.4, 0.2, 9), "s": (2.5, 0.2, 9)}
    parts = "Landau::truth(x, m, w)", "Gaussian::resolution(x, half_bin, s)"
    card = write_card({"x": [0, 80]}, parameters, convolved({"shape": "landau", "mean": "m", "sigma": "w"}, GAUSSIAN))
    assert_same_fit(fit_columns(card, data), by_fourier_transform([0, 80], parameters, *parts).fit(data, Range="fit"))


def test_a_decay_and_two_gaussians_agree_with_roofit():
    parameters = {"tau": (1.5, 0.2, 9), "bias": (0.05, -1, 1), "s": (0.15, 0.02, 0.4), "wide": (0.8, 0.4, 3)}
    parameters |= {"f": (0.7, 0, 1)}
    judge = Judge(
        {"x": [-3, 10]},
        parameters,
        "AddModel::resolution({GaussModel::core(x, bias, s), GaussModel::tail(x, 0, wide)}, {f})",
        "Decay::model(x, tau, resolution, SingleSided)",
    )
    data = judge.draw(4000)
    densities = convolved(DECAY, {"shape": "sum", "of": ["core", "tail"], "fractions": "f"}, true_range=[0, 30])
    densities |= {"core": GAUSSIAN | {"mean": "bias"}, "tail": GAUSSIAN | {"sigma": "wide"}}
    assert_same_fit(fit_columns(write_card({"x": [-3, 10]}, parameters, densities), data), judge.fit(data))


def test_a_decay_with_each_events_own_resolution_agrees_with_roofit():
    random = np.random.default_rng(1)
    error = random.uniform(0.02, 0.6, 1000)
    x = random.exponential(1.5, 1000) + random.normal(0, 1.2 * error)
    data = {"x": x[x < 10], "error": error[x < 10]}
    parameters = {"tau": (1.3, 0.2, 9), "bias": (0.1, -2, 2), "s": (1, 0.2, 4)}
    parts = "GaussModel::resolution(x, bias, s, error)", "Decay::model(x, tau, resolution, SingleSided)"
    judge = Judge({"x": [-4, 10], "error": [0, 1]}, parameters, *parts)
    resolution = {"shape": "gaussian", "mean": "bias*error", "sigma": "s*error"}
    card = write_card({"x": [-4, 10]}, parameters, convolved(DECAY, resolution, true_range=[0, 30]))
    assert_same_fit(fit_columns(card, data), judge.fit(data, ConditionalObservables=[judge["error"]]))


@pytest.mark.parametrize("sigma", [0.01, 0.4, 3])
def test_a_histogram_and_a_gaussian_give_error_functions(sigma):
    edges, contents = np.array([0, 1.37, 2, 2.05, 4.4, 7.1, 12]), np.array([3, 9, 4, 20, 1, 6])
    write_table("shape.csv", {"x_low": edges[:-1], "x_high": edges[1:], "content": contents})

    def smeared(x):
        return -np.diff(stats.norm.cdf(x, edges, sigma)) @ (contents / np.diff(edges))

    x = np.append(np.linspace(0.6, 9.9, 40), edges[1:-1] + 0.004)
    area, _ = integrate.quad(smeared, 0.5, 10, points=np.add.outer(edges[1:-1], [-0.1, 0, 0.1]).ravel(), limit=500)
    card = write_card(
        {"x": [0.5, 10]}, fixed({"s": sigma}), convolved({"shape": "histogram", "file": "shape.csv"}, GAUSSIAN)
    )
    expected = -sum(np.log(smeared(point) / area) for point in x)
    assert fit(card, write_npy(x))["nll"] == pytest.approx(expected, abs=1e-5 * len(x))


def test_two_formulas_give_the_fit_of_their_closed_form():
    """A Laplace distribution has a kink. Its convolution with a Gaussian is a sum of two error functions."""
    random = np.random.default_rng(1)
    data = write_npy(inside(random.laplace(1, 1, 3000) + random.normal(0, 0.7, 3000), -6, 8))
    parts = ({"shape": "formula", "formula": text} for text in ("exp(-abs(x - m)/b)", "exp(-(x/s)^2/2)"))
    card = write_card({"x": [-6, 8]}, {"m": 0.8, "b": (1.2, 0.2, 5), "s": (0.6, 0.1, 5)}, convolved(*parts))
    closed = " + ".join(f"exp({d}/b) * erfc((s/b + {d}/s)/sqrt(2))" for d in ("(x - m)", "(m - x)"))
    expected = fit(card, data, densities={"model": {"shape": "formula", "formula": closed}})
    assert_same_fit(fit(card, data), estimates(expected))


def test_the_fitted_edges_of_a_box_are_those_of_its_closed_form():
    random = np.random.default_rng(1)
    data = write_npy(random.uniform(0, 3, 2000) + random.normal(0, 0.5, 2000))
    box = {"shape": "formula", "formula": "if(x > a and x < b, 1, 0)"}
    card = write_card({"x": [-2, 5]}, {"a": 0.1, "b": 3.2, "s": (0.6, 0.05, 3)}, convolved(box, GAUSSIAN))
    closed = {"shape": "formula", "formula": "erf((x - a)/s/sqrt(2)) - erf((x - b)/s/sqrt(2))"}
    assert_same_fit(fit(card, data), estimates(fit(card, data, densities={"model": closed})))


def test_a_narrow_formula_is_found_by_its_peak():
    narrow = {"shape": "formula", "formula": "1/((x - m)^2 + 0.002^2)", "peak": ["m", 0.002]}
    card = write_card({"x": [70, 110]}, {"m": 91.1, "s": (2, 0.1, 9)}, convolved(narrow, GAUSSIAN))
    voigtian = {"model": RESONANCE | {"shape": "voigtian", "width": 0.004, "sigma": "s"}}
    expected = fit(card, write_npy(resonance(0.004, 2)), densities=voigtian)
    assert_same_fit(fit(card, "data.npy"), estimates(expected))
    assert (
        "`peak`"
        in run("fit", card, "data.npy", densities__truth={"shape": "formula", "formula": narrow["formula"]}).stderr
    )


def test_a_lopsided_resolution_is_that_of_observed_minus_true():
    x = np.linspace(-3, 9, 25)
    resolution = stats.crystalball(1.1, 4, 0.3, 0.5)

    def integral(function):
        return integrate.quad_vec(lambda true: np.exp(-true / 1.5) * function(true), 0, 12, epsrel=1e-8)[0]

    area = integral(lambda true: resolution.cdf(10 - true) - resolution.cdf(-4 - true))
    expected = -np.log(integral(lambda true: resolution.pdf(x - true)) / area).sum()
    densities = convolved(DECAY, BALL | {"mean": 0.3}, true_range=[0, 12])
    card = write_card({"x": [-4, 10]}, fixed({"tau": 1.5, "s": 0.5, "a": 1.1}), densities)
    assert fit(card, write_npy(x))["nll"] == pytest.approx(expected, abs=1e-5 * len(x))


@pytest.mark.parametrize("binned", [False, True])
def test_a_convolution_may_be_a_term_of_a_sum_on_sidebands(binned):
    x = np.append(resonance(2.5, 2), np.random.default_rng(2).uniform(70, 110, 2000))
    parameters = {"m": (91, 85, 95), "w": (2, 0, 20), "s": (2.4, 0.2, 20), "n": 2000, "b": 2000}
    others = {"flat": {"shape": "polynomial"}, "all": {"shape": "sum", "of": ["model", "flat"], "yields": ["n", "b"]}}
    observables = {"x": {"range": [[70, 80], [84, 110]], "bins": 20}}
    card = write_card(observables, parameters, convolved(RESONANCE, GAUSSIAN) | others, density="all", binned=binned)
    expected = fit(card, write_npy(x), densities=others | {"model": RESONANCE | {"shape": "voigtian", "sigma": "s"}})
    assert_same_fit(fit(card, "data.npy"), estimates(expected))


def test_a_toy_of_a_convolution_follows_the_closed_form():
    card = write_card({"x": [-5, 30]}, {"tau": 1.5, "s": 0.5}, convolved(DECAY, GAUSSIAN, true_range=[0, 40]))
    fit(card, "--events", 5000, "--toy-sample", "toy.csv")
    assert stats.kstest(read_table("toy.csv")["x"], stats.exponnorm(3, 0, 0.5).cdf).pvalue > 1e-3


def test_too_few_points_give_a_warning_or_the_right_likelihood():
    values, data = {"m": 91, "w": 0.05, "s": 0.04}, write_npy(resonance(0.05, 0.04))
    card = write_card({"x": [70, 110]}, values, convolved(RESONANCE, GAUSSIAN, points=16))
    if "points" not in run("fit", card, data).stderr:
        voigtian = {"model": RESONANCE | {"shape": "voigtian", "sigma": "s"}}
        assert_same_fit(fit(card, data), estimates(fit(card, data, densities=voigtian)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"densities__model__of": ["truth"]}, "two"),
        ({"densities__model__of": ["truth", "resolution", "resolution"]}, "two"),
        ({"densities__model__of": ["truth", "resolutoin"]}, "Did you mean 'resolution'"),
        ({"densities__model__of": ["truth", "model"]}, "holds itself"),
        ({"densities__model__true_range": [3, 1]}, "true_range"),
        ({"densities__model__points": 0}, "points"),
        ({"observables__y": [0, 1], "densities__truth__of": "x", "densities__resolution__of": "y"}, "observable"),
    ],
    ids=str,
)
def test_a_faulty_convolution_is_named(settings, words):
    card = write_card({"x": [70, 110]}, {"m": 91, "w": 2, "s": 2}, convolved(RESONANCE, GAUSSIAN))
    assert words in refusal(card, write_table("data.csv", {"x": [90, 92], "y": [0.1, 0.2]}), **settings)
