"""Compares each density's likelihood with SciPy's functions and integrals, and whole fits with RooFit."""

import json
import tomllib

import numpy as np
import pytest
from fitting import EXAMPLES, fit
from scipy import integrate, special, stats
from tabular import read_table

from support import ROOT, shared

CARD = ROOT / "tests/jobs/fit/every_density.toml"
EVENTS = read_table(CARD.with_name("events.csv"))
M, S, G, A, N, F = 2.4, 0.7, 0.9, 1.2, 2.5, 0.3
BREAKS = (1, 2.5, M - A * S, M, M + A * S, M + G * (S + F), M + 3)


def over_x(shape):
    def density(x, y, dx):
        area, _ = integrate.quad(shape, 0.5, 6, (y, dx), points=BREAKS, epsabs=0, epsrel=1e-12)
        return shape(x, y, dx) / area

    return density


def ball(t, n, a=A):
    return np.exp(-(t**2) / 2) if t > -a else (n / a) ** n * np.exp(-(a**2) / 2) * (n / a - a - t) ** -n


def functions(x, y, dx):
    angles = np.sin(A * x) * np.cos(F * x) + np.tan(F * x / 4) + np.arctan(x / S) + np.arctan2(x, M)
    special_parts = special.wofz(x - M + 1j * (S - 1)).real ** 2 + special.wofz(x / N + 1j * G).imag
    return 3 + angles + N * F * G * x + np.log(1 + N * x) + special_parts


SHAPES = {
    "gaussian": lambda x, y, dx: stats.norm.pdf(x, M, S),
    "far_gaussian": lambda x, y, dx: stats.norm.pdf(x, M + 12, S),
    "resolved": lambda x, y, dx: stats.norm.pdf(x, M + F * y, S * dx),
    "cauchy": lambda x, y, dx: stats.cauchy.pdf(x, M, G / 2),
    "relativistic": lambda x, y, dx: 1 / ((x**2 - M**2) ** 2 + (M * G) ** 2),
    "voigtian": lambda x, y, dx: special.voigt_profile(x - M, S, G / 2),
    "resolved_voigtian": lambda x, y, dx: special.voigt_profile(x - M, S * dx, G / 2),
    "left_tail": lambda x, y, dx: stats.crystalball.pdf(x, A, N, M, S),
    "right_tail": lambda x, y, dx: ball((M - x) / S, 1),
    "falling": lambda x, y, dx: np.exp(-A * x),
    "level": lambda x, y, dx: 1,
    "polynomial": lambda x, y, dx: 1 + F * x + A / 10 * x**3,
    "chebyshev": lambda x, y, dx: np.polynomial.Chebyshev([1, F, 0, A / 10], (0.5, 6))(x),
    "double_ball": lambda x, y, dx: ball((x - M) / S, N) if x < M else ball((M - x) / (S + F), 1, G),
    "bernstein": lambda x, y, dx: stats.binom.pmf(range(4), 3, (x - 0.5) / 5.5) @ [F, 1, 0, A],
    "argus": lambda x, y, dx: x * (u := max(1 - (x / (M + 3)) ** 2, 0)) ** G * np.exp(-A * u),
    "johnson": lambda x, y, dx: stats.johnsonsu.pdf(x, -F, A, M, S),
    "landau": lambda x, y, dx: stats.landau.pdf((x - M) / S, np.log(np.pi / 2), np.pi / 2),
    "power_law": lambda x, y, dx: x**-A,
    "reciprocal": lambda x, y, dx: 1 / x,
    "convolution": lambda x, y, dx: special.voigt_profile(x - M - F, S, G / 2),
    "resolved_convolution": lambda x, y, dx: np.exp(-A * x) * special.ndtr((x - F) / (S * dx) - A * S * dx),
    "histogram": lambda x, y, dx: 4 if x < 1 else (9 / 1.5 if x < 2.5 else 6 / 4.5),
    "formula": lambda x, y, dx: x**A * np.exp(-x / S) * special.erfc((x - M) / N) + F * max(x - 1, 0) ** 3.5 / 100,
    "functions": functions,
    "conditional": lambda x, y, dx: np.exp(-x * dx / M),
}
KNOWN = {name: over_x(shape) for name, shape in SHAPES.items()}
PLANE_AREA = integrate.dblquad(lambda y, x: np.exp(-F * x * y) + A, 0.5, 6, -1, 2)[0]
DENSITIES = KNOWN | {
    "weighted": lambda x, y, dx: KNOWN["gaussian"](x, y, dx) ** y,
    "plane": lambda x, y, dx: (np.exp(-F * x * y) + A) / PLANE_AREA,
    "fractions": lambda *e: (
        F * KNOWN["gaussian"](*e) + G / 4 * KNOWN["histogram"](*e) + (1 - F - G / 4) * KNOWN["falling"](*e)
    ),
    "yields": lambda *e: (
        (4 * N * KNOWN["cauchy"](*e) + 5 * M * KNOWN["polynomial"](*e)) * np.exp(-(4 * N + 5 * M) / 12)
    ),
    "product": lambda x, y, dx: KNOWN["resolved"](x, y, dx) * F * np.exp(F * y) / (np.exp(2 * F) - np.exp(-F)),
    "scan": lambda x, y, dx: np.exp(-((x - M) ** 2) / 8),
    "mixture": lambda x, y, dx: F * np.exp(-((x - M) ** 2) / 8) + (1 - F) * dx,
}


def test_each_likelihood_agrees_with_scipy():
    card = tomllib.loads(CARD.read_text())
    values = {name: entry["value"] if name == "g" else entry for name, entry in card["parameters"].items()}
    fixed = {name: {"value": value, "fixed": True} for name, value in values.items()}
    events = list(zip(EVENTS["x"], EVENTS["y"], EVENTS["dx"], strict=True))
    assert card["samples"].keys() == DENSITIES.keys()
    expected = {name: -sum(np.log(density(*event)) for event in events) for name, density in DENSITIES.items()}
    assert fit(CARD, parameters=fixed)["nll"] == pytest.approx(sum(expected.values()), abs=1e-8), {
        name: fit(CARD, parameters=fixed, samples={name: sample})["nll"] - expected[name]
        for name, sample in card["samples"].items()
    }


@pytest.mark.parametrize("name", ["gaussian", "voigtian", "voigtian_exponential"])
def test_against_roofit(name):
    expected = json.loads(shared("fits/roofit.json").read_text())["fits"][name]
    files = (EXAMPLES / f"{name}.toml", shared(f"fits/{expected['data']}"))
    found = fit(*files, "--minos")
    assert found["valid"]
    assert found["nll"] == pytest.approx(expected["nll_at_minimum"], abs=1e-3)
    for key, theirs in expected["parameters"].items():
        ours = found["parameters"][key]
        assert ours["value"] == pytest.approx(theirs["value"], abs=0.02 * theirs["hesse"])
        assert [ours["error"], *ours["minos"]] == pytest.approx([theirs["hesse"], *theirs["minos"]], rel=0.01)
    assert found["correlation"]["order"] == expected["correlation"]["order"]
    np.testing.assert_allclose(found["correlation"]["matrix"], expected["correlation"]["matrix"], atol=0.005)
    fixed = {f"parameters__{key}__fixed": True for key in expected["parameters"]}
    assert fit(*files, **fixed)["nll"] == pytest.approx(expected["nll_at_start"], abs=1e-6)
