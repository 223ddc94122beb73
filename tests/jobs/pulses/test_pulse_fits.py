"""The amplitudes are those of a loop around SciPy's nnls, and of CMS's own multifit."""

import numpy as np
import pytest
from pulse_fitting import (
    ECAL,
    HCAL,
    amplitude_name,
    assert_judged,
    fit,
    load,
    numbered,
    pulse_of,
    simulate,
    write_columns,
)

from support import shared

CARDS = pytest.mark.parametrize("path", [ECAL, HCAL], ids=["ecal", "hcal"])


def test_the_example_gives_the_amplitudes_of_cms():
    path = shared("reconstruction/calorimeter/ecal-barrel-toy.csv.gz")
    found, expected = fit(ECAL, path), np.genfromtxt(path, delimiter=",", names=True)
    assert set(found["status"]) == {"ok"}
    np.testing.assert_allclose(found["chi2"], expected["chi2"], rtol=0, atol=1e-6)
    for index, crossing in enumerate(range(-5, 5)):
        np.testing.assert_allclose(found[amplitude_name(crossing)], expected[f"fit{index}"], rtol=0, atol=1e-6)


@CARDS
@pytest.mark.parametrize("count", [300, pytest.param(5000, marks=pytest.mark.long)])
def test_pulses_under_pile_up(path, count):
    waveforms = simulate(load(path), count, 5000).round()
    assert_judged(fit(path, waveforms), load(path), waveforms)


@CARDS
def test_hard_waveforms(path):
    card = load(path)
    size, random = card["samples"], np.random.default_rng(2)
    pulses = np.array([pulse_of(card, crossing, np.full(size, 1e4))[0] for crossing in card["crossings"]])
    flat = np.outer([0, 1e-300, 1e-9, 1, -1, 4095, -4095], np.ones(size))
    spikes = np.vstack([sign * 1000 * np.eye(size) for sign in (1, -1)])
    without_noise = np.vstack([pulses, 3000 * pulses, -100 * pulses, 500 * (pulses[1:] + pulses[:-1])])
    huge = simulate(card, 30, 10) + np.outer(np.geomspace(1e4, 1e6, 30), pulses[card["crossings"].index(0)])
    waveforms = np.vstack([flat, spikes, without_noise, huge, random.normal(0, 100, (40, size))])
    assert_judged(fit(path, waveforms), card, waveforms)


@pytest.mark.parametrize(
    ("samples", "crossings", "first"), [(16, range(-6, 10), 6), (16, [0, 5], 0), (5, [-7, -2, 0, 1], 2), (1, [0], 0)]
)
def test_other_numbers_of_samples_and_crossings(samples, crossings, first):
    times = np.arange(1, 15) / 1.5
    template = times**2 * np.exp(-times)
    pulse = {"template": list(template), "covariance": (1e-4 * np.outer(*[np.gradient(template)] * 2)).tolist()}
    noise = {"pedestal": 50, "rms": 2, "correlation": [1, 0.4, 0.1], "common_rms": 0.5, "photoelectron": 0.1}
    card = {"samples": samples, "crossings": list(crossings), "first_sample": first, "pulse": pulse, "noise": noise}
    waveforms = simulate(card, 60, 1000)
    assert_judged(fit(card, waveforms), card, waveforms)


@pytest.mark.parametrize("changes", [{"delay": -7.5, "jitter": 5}, {"bin_width": 0.5, "delay": 31}, {"slew": None}])
def test_other_times_of_a_fine_shape(changes):
    card = load(HCAL) | {"crossings": [-4, -1, 0, 1]}
    card["pulse"] = {key: value for key, value in (card["pulse"] | changes).items() if value is not None}
    waveforms = simulate(card, 60, 1000)
    assert_judged(fit(card, waveforms), card, waveforms)


@pytest.mark.parametrize(
    ("template", "crossings"),
    [([1.0] * 20, range(-5, 3)), (list(0.7 ** np.arange(20)), range(-5, 3)), ([0.2, 1, 0.6, 0.3, 0.1], range(-6, 3))],
    ids=["step", "exponential", "more crossings than samples"],
)
def test_degenerate_templates_reach_the_least_chi_square(template, crossings):
    card = {"samples": 6, "crossings": list(crossings), "first_sample": 3, "pulse": {"template": template}}
    card["noise"] = {"rms": 1, "correlation": [1, 0.3]}
    waveforms = simulate(card, 300, 1000)
    assert_judged(fit(card, waveforms), card, waveforms, is_unique=False)


def test_saturated_samples_are_left_out():
    card = load(ECAL) | {"crossings": [-3, 0, 4]}
    card["noise"] |= {"pedestal": 200, "saturation": 4095}
    waveforms = simulate(card, 100, 10) + np.outer(np.linspace(3000, 9000, 100), pulse_of(card, 0, None)[0])
    found = fit(card, np.minimum(waveforms, 4095))
    assert_judged(found, card, waveforms)
    np.testing.assert_array_equal(found["status"] == "saturated", waveforms.max(axis=1) >= 4095)
    np.testing.assert_allclose(found["amplitude"], np.linspace(3000, 9000, 100), rtol=0.02)


def test_a_waveform_without_a_usable_pulse_or_with_overflow_has_no_numbers():
    waveforms = np.array([[0] * 3 + [4095] * 7, [4095] * 10, [-1e300] * 10, [0] * 10], float)
    found = fit(ECAL, waveforms, noise__saturation=4095)
    assert list(found["status"]) == ["failed", "failed", "failed", "ok"]
    assert list(np.isnan(found["amplitude"])) == [True, True, True, False]


def test_each_sample_has_the_pedestal_and_noise_of_its_gain():
    card = load(ECAL)
    charges = simulate(card, 150, 30000)
    card["noise"]["pedestal"] = 200
    card["gains"] = [
        {"ratio": 2, "pedestal": 190, "rms": 0.9, "correlation": [1, 0.5, 0.2]},
        {"ratio": 12, "pedestal": 210, "rms": 0.6, "adc_step": 1, "saturation": 4095},
    ]
    gains = np.digitize(charges, [3800, 7600])
    counts = (charges / np.array([1, 2, 12])[gains] + np.array([200, 190, 210])[gains]).round()
    assert set(gains.flat) == {0, 1, 2}
    assert_judged(
        fit(card, write_columns("raw.csv", numbered("s", counts) | numbered("g", gains))), card, counts, gains
    )


def test_each_channel_has_its_own_template_noise_and_pedestal():
    card, random, numbers = load(ECAL), np.random.default_rng(3), np.array([838861313, -4, 17])
    templates = card["pulse"]["template"] * random.normal(1, 0.03, (3, 12))
    columns = {"channel": numbers, "Pedestal": [200, 180, 0], "rms": [1, 2, 3], "correlation1": [0.7, 0.6, 0.65]}
    write_columns("channels.csv", columns | numbered("template", templates) | {"covariance4_4": [1e-5, 2e-5, 1e-4]})
    cards = [load(ECAL) for _ in numbers]
    for own, template, pedestal, rms, correlation, variance in zip(
        cards, templates, columns["Pedestal"], columns["rms"], columns["correlation1"], [1e-5, 2e-5, 1e-4], strict=True
    ):
        own["pulse"]["template"], own["pulse"]["covariance"][4][4] = list(template), variance
        own["noise"] |= {"pedestal": pedestal, "rms": rms}
        own["noise"]["correlation"][1] = correlation
    rows = random.integers(3, size=90)
    waveforms = np.array([simulate(cards[row], 1, 3000, seed)[0] for seed, row in enumerate(rows)])
    path = write_columns("raw.csv", {"channel": numbers[rows]} | numbered("s", waveforms))
    found = fit(card | {"channels": {"file": "channels.csv"}}, path)
    assert_judged(found, [cards[row] for row in rows], waveforms)
    np.testing.assert_array_equal(found["channel"], numbers[rows])


@CARDS
def test_single_precision_errs_by_a_small_part_of_the_noise(path):
    waveforms = simulate(load(path), 3000, 3000).round()
    double, single = fit(path, waveforms), fit(path, waveforms, "--precision", "float")
    assert np.mean(single["status"] == double["status"]) > 0.999
    differences = np.abs(single["amplitude"] - double["amplitude"]) / load(path)["noise"]["rms"]
    assert 0 < np.quantile(differences, 0.99) < 0.02
