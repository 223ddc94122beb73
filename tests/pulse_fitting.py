"""Helpers for the tests of `hemera pulses`, and their judge: the fit written out as a loop around SciPy's nnls."""

import csv
import tomllib
from pathlib import Path

import numpy as np
from scipy.linalg import cholesky, solve_triangular, toeplitz
from scipy.optimize import nnls

from support import ROOT, as_toml, hemera

ECAL = ROOT / "examples/pulses/ecal-barrel.toml"
HCAL = ROOT / "examples/pulses/hcal.toml"


def load(path):
    return tomllib.loads(Path(path).read_text())


def write_card(card, path="card.toml"):
    Path(path).write_text("".join(f"{key} = {as_toml(value)}\n" for key, value in card.items()))
    return path


def write_columns(path, columns):
    np.savetxt(path, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")
    return path


def numbered(prefix, rows):
    return {f"{prefix}{i}": column for i, column in enumerate(np.transpose(rows))}


def read_columns(path):
    with open(path) as file:
        names, *rows = csv.reader(file)
    cells = np.array(rows, str).reshape(-1, len(names))
    return {
        name: column if name.endswith("status") else np.array([cell or "nan" for cell in column], float)
        for name, column in zip(names, cells.T, strict=True)
    }


def fit(card, waveforms, /, *words, **settings):
    """Fits a file or an array, and returns the columns of the output, with all crossings."""
    if isinstance(waveforms, np.ndarray):
        np.save("waveforms.npy", waveforms)
        waveforms = "waveforms.npy"
    hemera(
        "pulses",
        write_card(card) if isinstance(card, dict) else card,
        waveforms,
        *words,
        **{"out_of_time": True} | settings,
    )
    return read_columns("amplitudes.csv")


def amplitude_name(crossing):
    return f"amplitude_{'m' if crossing < 0 else 'p'}{abs(crossing)}" if crossing else "amplitude"


def electronic_noise(gain, size):
    correlation = np.pad(gain.get("correlation", [1.0]), (0, size))[:size]
    own = gain.get("rms", 0) ** 2 * toeplitz(correlation) + gain.get("adc_step", 0) ** 2 / 12 * np.eye(size)
    return (own + gain.get("common_rms", 0) ** 2) * gain.get("ratio", 1) ** 2


def template_covariance(pulse):
    lower = np.zeros((len(pulse["template"]),) * 2)
    for i, row in enumerate(pulse.get("covariance", [])):
        lower[i, : i + 1] = row[: i + 1]
    return lower + np.tril(lower, -1).T


def pulse_of(card, crossing, charges):
    """Returns the template of a crossing in the samples of the waveform, and its covariance."""
    pulse, size, start = card["pulse"], card["samples"], card["first_sample"] + crossing
    if "template" in pulse:
        shift = np.eye(size, len(pulse["template"]), -start)
        return shift @ pulse["template"], shift @ template_covariance(pulse) @ shift.T
    integral = np.cumsum([0, *pulse["shape"]]) / sum(pulse["shape"])
    edges = (np.arange(size + 1) - start) * pulse["sample_spacing"] - pulse.get("delay", 0)
    if slew := pulse.get("slew"):
        charge = max(charges[np.clip(start, 0, size - 1)], 1e-300)
        edges = edges - np.clip(slew["offset"] + slew["slope"] * np.log(charge), 0, slew["limit"])
    times = np.arange(len(integral)) * pulse.get("bin_width", 1)
    jitter = pulse.get("jitter", 0)
    middle, early, late = (np.diff(np.interp(edges - shift, times, integral)) for shift in (0, -jitter, jitter))
    return middle, (np.outer(early - middle, early - middle) + np.outer(late - middle, late - middle)) / 2


def judge_one(card, counts, gains=None):
    """Returns the amplitudes, chi-square, and whether the rounds have converged."""
    size, tables = card["samples"], [card["noise"], *card.get("gains", [])]
    gains = np.zeros(size, int) if gains is None else gains
    charges = np.array(
        [(c - tables[g].get("pedestal", 0)) * tables[g].get("ratio", 1) for c, g in zip(counts, gains, strict=True)]
    )
    usable = np.array([c < tables[g].get("saturation", np.inf) for c, g in zip(counts, gains, strict=True)])
    noise = sum(electronic_noise(table, size) * np.outer(gains == g, gains == g) for g, table in enumerate(tables))
    noise = noise + np.diag(card["noise"].get("photoelectron", 0) * np.maximum(charges, 0))
    templates, covariances = map(np.array, zip(*(pulse_of(card, k, charges) for k in card["crossings"]), strict=True))
    amplitudes, chi2 = np.zeros(len(templates)), 0
    for _ in range(50):
        lower = cholesky((noise + np.tensordot(amplitudes**2, covariances, 1))[np.ix_(usable, usable)], lower=True)
        whitened = [solve_triangular(lower, each[usable], lower=True) for each in (templates.T, charges)]
        amplitudes, residual = nnls(*whitened, maxiter=1000)
        chi2, before = residual**2, chi2
        if abs(chi2 - before) < 1e-3:
            return amplitudes, chi2, True
    return amplitudes, chi2, False


def assert_judged(found, card, waveforms, gains=None, is_unique=True):
    """`card` may be a list with a card for each waveform."""
    cards = card if isinstance(card, list) else [card] * len(waveforms)
    judged = map(judge_one, cards, waveforms, [None] * len(waveforms) if gains is None else gains)
    amplitudes, chi2, has_converged = map(np.array, zip(*judged, strict=True))
    np.testing.assert_array_equal(np.isin(found["status"], ["ok", "saturated"]), has_converged)
    np.testing.assert_allclose(found["chi2"], chi2, rtol=1e-8, atol=1e-6)
    for crossing, expected in zip(cards[0]["crossings"], amplitudes.T, strict=True):
        assert (found[amplitude_name(crossing)] >= 0).all()
        if is_unique:
            np.testing.assert_allclose(
                found[amplitude_name(crossing)], expected, rtol=0, atol=1e-4 if crossing else 1e-6
            )


def simulate(card, count, highest, seed=1, pile_up=0.4):
    """Makes waveforms in the first gain, with pulses of up to `highest` times the noise."""
    random = np.random.default_rng(seed)
    size, noise = card["samples"], electronic_noise(card["noise"], card["samples"])
    waveforms = random.multivariate_normal(np.zeros(size), noise, count, method="cholesky")
    for crossing in card["crossings"]:
        heights = random.exponential(10, count) * (random.random(count) < pile_up)
        if crossing == 0:
            heights = highest ** random.random(count) * (random.random(count) < 0.8)
        template, _ = pulse_of(card, crossing, np.full(size, 300.0))
        waveforms += np.outer(heights * noise[0, 0] ** 0.5, template)
    return waveforms + card["noise"].get("pedestal", 0)
