"""Compares the double Crystal Ball, Bernstein, Argus, Johnson, Landau and power-law shapes with RooFit and SciPy."""

import numpy as np
import pytest
from fitting import EXAMPLES, fit, write_npy
from roofitting import Judge, assert_same_fit, fit_columns, fixed, refusal, write_card
from scipy import integrate, stats
from tabular import read_table

BALL = {"shape": "double_crystal_ball", "mean": "m", "sigma": "s"}
BALL |= {"alpha_left": "al", "n_left": "nl", "alpha_right": "ar", "n_right": "nr"}
BALL_PARAMETERS = {"m": (5, 4, 6), "s": (0.3, 0.05, 2), "al": (1, 0.1, 5), "nl": (2.5, 0.2, 50)}
BALL_PARAMETERS |= {"ar": (1.3, 0.1, 5), "nr": (2, 0.2, 50)}
JOHNSON = {"shape": "johnson", "mu": "m", "lambda": "l", "gamma": "g", "delta": "d"}
ARGUS = {"shape": "argus", "endpoint": "end", "slope": "c", "power": "p"}
LANDAU = {"shape": "landau", "mean": "m", "sigma": "s"}
POWER = {"shape": "power_law", "power": "p"}

# Each case has the range, the parameters, Hemera's density and RooFit's.
FITS = {
    "double_crystal_ball": ([0, 10], BALL_PARAMETERS, BALL, "CrystalBall::model(x, m, s, al, nl, ar, nr)"),
    "two_widths": (
        [0, 10],
        BALL_PARAMETERS | {"sr": (0.5, 0.05, 2)},
        BALL | {"sigma_right": "sr"},
        "CrystalBall::model(x, m, s, sr, al, nl, ar, nr)",
    ),
    "bernstein": (
        [100, 160],
        {"a": (0.3, -5, 9), "b": (1.4, -5, 9), "c": (0.5, -5, 9)},
        {"shape": "bernstein", "coefficients": ["a", 1, "b", "c"]},
        "Bernstein::model(x, {a, 1, b, c})",
    ),
    "argus": (
        [5.2, 5.3],
        {"end": 5.291, "c": (-20, -100, -1)},
        {"shape": "argus", "endpoint": "end", "slope": "c"},
        "ArgusBG::model(x, end, c)",
    ),
    "argus_with_all_free": (
        [5.2, 5.28],
        {"end": (5.29, 5.2801, 5.4), "c": (-60, -300, -1), "p": (1.2, 0.01, 9)},
        ARGUS,
        "ArgusBG::model(x, end, c, p)",
    ),
    "johnson": (
        [-4, 9],
        {"m": (1, -3, 5), "l": (1, 0.1, 5), "g": (-0.6, -4, 4), "d": (1.1, 0.1, 5)},
        JOHNSON,
        "Johnson::model(x, m, l, g, d)",
    ),
    "landau": ([0, 80], {"m": (20, 5, 40), "s": (3, 0.5, 9)}, LANDAU, "Landau::model(x, m, s)"),
    "power_law": ([2, 50], {"p": (-2.2, -9, 9)}, POWER, "PowerSum::model(x, {1}, {p})"),
}


def with_constants_fixed(parameters):
    return parameters | fixed({name: entry for name, entry in parameters.items() if not isinstance(entry, tuple)})


@pytest.mark.parametrize("name", FITS)
def test_a_fit_agrees_with_roofit(name):
    """The curvature jumps when an event passes from a core to a tail, so errors need many events to be sharp."""
    ends, parameters, density, expression = FITS[name]
    judge = Judge({"x": ends}, parameters, expression)
    data = judge.draw(20_000)
    card = write_card({"x": ends}, with_constants_fixed(parameters), {"model": density})
    assert_same_fit(fit_columns(card, data), judge.fit(data))


@pytest.mark.parametrize("card", ["crystal_ball_bernstein", "crystal_ball_bernstein_formulas"])
def test_the_examples_agree_with_roofit(card):
    """The sample is small, so the powers of the tails are fixed."""
    parameters = {"mean": (125, 120, 130), "sigma": (1.5, 0.5, 5), "alpha_left": (1.2, 0.2, 5)}
    parameters |= {"alpha_right": (1.4, 0.2, 5), "c1": (0.6, 0, 10), "c2": (0.4, 0, 10), "c3": (0.3, 0, 10)}
    judge = Judge(
        {"x": [100, 160]},
        parameters | {"n_sig": (4000, 0, 2e5), "n_bkg": (4000, 0, 2e5)},
        "CrystalBall::signal(x, mean, sigma, alpha_left, 3, alpha_right, 3)",
        "Bernstein::background(x, {1, c1, c2, c3})",
        "SUM::model(n_sig * signal, n_bkg * background)",
    )
    data = judge.draw(8000)
    powers = {"parameters__n_left__fixed": True, "parameters__n_right__fixed": True}
    assert_same_fit(fit_columns(EXAMPLES / f"{card}.toml", data, **powers), judge.fit(data))


def ball(x, m, s, al, nl, ar, nr):
    t = (x - m) / s
    distance, alpha, n = (-t, al, nl) if t < 0 else (t, ar, nr)
    return np.exp(-(min(distance, alpha) ** 2) / 2 - n * np.log1p(alpha / n * max(distance - alpha, 0)))


def argus(x, end, c, p):
    u = 1 - (x / end) ** 2
    return x * u**p * np.exp(c * u) if u > 0 else 0


def johnson(x, m, l, g, d):  # noqa: E741
    return stats.johnsonsu.pdf(x, g, d, m, l)


def landau(x, m, s):
    """SciPy's Landau distribution has another location and scale than ROOT's."""
    return stats.landau.pdf((x - m) / s, np.log(np.pi / 2), np.pi / 2)


def power(x, p):
    return x**p


def bernstein(x, **coefficients):
    values = list(coefficients.values())
    return stats.binom.pmf(range(len(values)), len(values) - 1, (x - 1) / 9) @ values


TAILS = {"m": 5, "s": 0.3, "al": 1, "nl": 2.5, "ar": 1.3, "nr": 2}
HIGH_DEGREE = {f"c{i}": 1.1 + np.sin(i) for i in range(21)}
# These are the values at which a closed-form integral divides by zero, cancels, or overflows.
CORNERS = [
    (BALL, ball, TAILS | {"nl": 1, "nr": 1 + 1e-9}),
    (BALL, ball, TAILS | {"nl": 0.4, "nr": 400}),
    (BALL, ball, TAILS | {"al": 0.02, "ar": 9}),
    (BALL, ball, TAILS | {"m": -30}),
    (BALL, ball, TAILS | {"m": 300, "nl": 20}),
    (BALL, ball, TAILS | {"s": 500}),
    (ARGUS, argus, {"end": 9.5, "c": -3, "p": 0.5}),
    (ARGUS, argus, {"end": 9.5, "c": 0, "p": 0.5}),
    (ARGUS, argus, {"end": 9.5, "c": 40, "p": 0.1}),
    (ARGUS, argus, {"end": 10, "c": -200, "p": 2.5}),
    (ARGUS, argus, {"end": 9.5, "c": -3, "p": -0.3}),
    (ARGUS, argus, {"end": 40, "c": -50, "p": 0.5}),
    (JOHNSON, johnson, {"m": 4, "l": 0.01, "g": 1, "d": 0.3}),
    (JOHNSON, johnson, {"m": 40, "l": 2, "g": -3, "d": 4}),
    (JOHNSON, johnson, {"m": -40, "l": 2, "g": 3, "d": 4}),
    (LANDAU, landau, {"m": 4, "s": 1}),
    (LANDAU, landau, {"m": 1.5, "s": 0.1}),
    (LANDAU, landau, {"m": -500, "s": 0.5}),
    (LANDAU, landau, {"m": 25, "s": 7}),
    (POWER, power, {"p": -1}),
    (POWER, power, {"p": -1 + 1e-10}),
    (POWER, power, {"p": 0}),
    (POWER, power, {"p": -40}),
    ({"shape": "bernstein", "coefficients": list(HIGH_DEGREE)}, bernstein, HIGH_DEGREE),
    ({"shape": "bernstein", "coefficients": ["c"]}, bernstein, {"c": 3}),
]


@pytest.mark.parametrize(
    ("density", "shape", "values"), CORNERS, ids=[f"{c[1].__name__}{i}" for i, c in enumerate(CORNERS)]
)
def test_the_likelihood_agrees_with_scipy_at_awkward_values(density, shape, values):
    x = np.linspace(1.3, 9.4, 10)
    top = min(values.get("end", 10), 10)
    area, _ = integrate.quad(
        lambda x: shape(x, **values), 1, top, points=[1.5, 4, 5], epsabs=0, epsrel=1e-11, limit=500
    )
    expected = -sum(np.log(shape(point, **values) / area) for point in x)
    card = write_card({"x": [1, 10]}, fixed(values), {"model": density})
    assert fit(card, write_npy(x))["nll"] == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("density", "shape", "values"),
    [
        (BALL, ball, TAILS),
        (BALL, ball, TAILS | {"s": 0.002}),
        (ARGUS, argus, {"end": 9.5, "c": -3, "p": 0.5}),
        (JOHNSON, johnson, {"m": 4, "l": 0.01, "g": 1, "d": 0.8}),
        (LANDAU, landau, {"m": 4, "s": 0.003}),
        (POWER, power, {"p": -6}),
    ],
    ids=["ball", "narrow_ball", "argus", "narrow_johnson", "narrow_landau", "power"],
)
def test_a_toy_follows_the_shape(density, shape, values):
    fit(write_card({"x": [1, 10]}, values, {"model": density}), "--events", 5000, "--toy-sample", "toy.csv")
    edges = np.concatenate([[1], np.quantile(read_table("toy.csv")["x"], np.arange(1, 20) / 20), [10]])
    shares = [integrate.quad(lambda x: shape(x, **values), *ends)[0] for ends in zip(edges, edges[1:], strict=False)]
    assert stats.chisquare(np.full(20, 250), 5000 * np.divide(shares, sum(shares))).pvalue > 1e-3


@pytest.mark.parametrize(
    ("density", "words"),
    [
        ({key: 1 for key in BALL if key != "n_right"} | {"shape": "double_crystal_ball"}, "needs the key 'n_right'"),
        ({"shape": "double_crystalball"}, '"double_crystal_ball"'),
        ({"shape": "bernstein", "coefficients": []}, "coefficient"),
        ({"shape": "argus", "endpoint": 2, "slope": -1}, "x = 3"),
        ({"shape": "landau", "mean": 1, "width": 1}, "sigma"),
        ({"shape": "landau", "mean": 1, "sigma": -1}, "x = 1"),
    ],
    ids=str,
)
def test_a_faulty_shape_is_named(density, words):
    assert words in refusal(write_card({"x": [0.5, 10]}, {}, {"model": density}), write_npy(np.array([1.0, 3.0])))


def test_a_power_law_that_cannot_be_normalised_is_refused():
    for ends in ([-1, 10], [0, 10]):
        assert refusal(write_card({"x": ends}, {"p": -1.5}, {"model": POWER}), write_npy(np.array([1.0, 3.0])))
