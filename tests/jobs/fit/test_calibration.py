"""`calibrate` measures a known response, and `fit` undoes it. NumPy's linear algebra is the judge."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from calibrating import (
    OFFSETS,
    PARAMETERS,
    RELATED,
    SCATTER,
    SLOPES,
    TRUTHS,
    covariance_of,
    grid_columns,
    line_of,
    listed,
    of_samples,
    simulate,
    values_of,
    write_calibration_card,
    write_columns,
    write_grid_card,
    write_samples,
    write_weights,
)
from fitting import estimate, fit, write_peak_card
from scipy import linalg, stats
from tabular import write_table

from support import hemera, read_xml, run

TRUE_LINE = np.column_stack([OFFSETS, SLOPES])


def calibrate(*words, **settings):
    return hemera("calibrate", "fit.toml", *words, **settings)


def covariance_of_means(samples, paired=()):
    """The covariance of the samples' means. Events of the samples `paired` are the same if their keys are."""
    shifts = {}
    for name, (events, keys) in samples.items():
        shifts[name] = np.zeros((10000, 2))
        shifts[name][keys] = (events - events.mean(axis=0)) / len(events)
    return np.block([[shifts[a].T @ shifts[b] * (a == b or {a, b} <= set(paired)) for b in samples] for a in samples])


def assert_is_least_squares(found, samples, covariance):
    """The errors of the samples may exceed `covariance` by the pull widths and by the noise of their mean."""
    means = np.array([events.mean(axis=0) for events, _ in samples.values()])
    noise = linalg.block_diag(*[SCATTER / found["events"] / found["experiments"]] * len(samples))
    assert np.all(np.abs(of_samples(found, "fitted") - means).ravel() < 4 * np.sqrt(np.diag(noise)))
    covariance = covariance + noise
    assert of_samples(found, "fitted_error").ravel() == pytest.approx(np.sqrt(np.diag(covariance)), rel=0.12)
    design = np.vstack([np.kron(np.eye(2), [1, *truth]) for truth in TRUTHS.values()])
    weights = np.linalg.inv(covariance)
    uncertainty = np.linalg.inv(design.T @ weights @ design)
    line = uncertainty @ design.T @ weights @ of_samples(found, "fitted").ravel()
    errors = np.sqrt(np.diag(uncertainty))
    assert np.all(np.abs(line_of(found).ravel() - line) < 0.25 * errors)
    assert line_of(found, "_error").ravel() == pytest.approx(errors, rel=0.12)
    assert np.all(np.abs(line_of(found) - TRUE_LINE) < 3.5 * line_of(found, "_error"))
    residuals = of_samples(found, "fitted").ravel() - design @ line
    assert found["chi2"] == pytest.approx(residuals @ weights @ residuals, rel=0.25)
    assert found["chi2_probability"] == pytest.approx(stats.chi2.sf(found["chi2"], 4))


def test_independent_samples():
    samples = write_samples()
    write_calibration_card()
    found = calibrate("--experiments", 300, "--plot", "calibration.svg")
    assert_is_least_squares(found, samples, covariance_of_means(samples))
    assert (found["failed"], found["at_edge"], found["warnings"]) == (0, 0, [])
    for each in found["parameters"].values():
        assert each["range"] == [-1, 1]
        assert each["pull_width_error"] == pytest.approx(np.sqrt((1 / 600 + 1 / 1200) / 5), rel=0.15)
        assert abs(each["pull_width"] - 1) < 3 * each["pull_width_error"]
    labels = set(read_xml("calibration.svg").itertext())
    assert {"true S", "fitted M", "pull of M", "pull width of S"} <= labels


def test_a_key_pairs_the_events_of_one_origin():
    samples = write_samples(related=True)
    write_calibration_card(related=True)
    found = calibrate("--experiments", 300, calibrate__key="number")
    assert_is_least_squares(found, samples, covariance_of_means(samples, RELATED))


def test_without_a_key_no_combination_of_related_samples_gets_too_small_an_error():
    samples = write_samples(related=True)
    write_calibration_card(related=True)
    found = calibrate("--experiments", 300)
    factors = np.repeat([3 if name in RELATED else 1 for name in TRUTHS], 2)
    bound = covariance_of_means(samples) * factors
    assert_is_least_squares(found, samples, bound)
    assert np.linalg.eigvalsh(bound - covariance_of_means(samples, RELATED)).min() > -1e-15


@pytest.mark.parametrize("negative_share", [0, 0.15])
def test_event_weights_set_the_means_and_their_errors(negative_share):
    random, expected = np.random.default_rng(5), []
    for name, truth in TRUTHS.items():
        events = simulate(random, truth, 800)
        weights = 1e-3 * np.exp(0.3 * events[:, 0]) * np.where(random.random(800) < negative_share, -1, 1)
        write_weights(f"{name}.csv", events, w=weights)
        mean = np.average(events, axis=0, weights=weights)
        expected.append([mean, np.sqrt(weights**2 @ (events - mean) ** 2) / weights.sum()])
    write_calibration_card()
    found = calibrate("--experiments", 200, **{f"calibrate__samples__{name}__weight": "w" for name in TRUTHS})
    means, errors = np.swapaxes(expected, 0, 1)
    assert np.all(np.abs(of_samples(found, "fitted") - means) < 0.5 * errors)
    assert of_samples(found, "fitted_error") == pytest.approx(errors, rel=0.2)
    assert abs(found["parameters"]["M"]["pull_width"] - 1) < 0.08


def test_a_constraint_measures_the_true_value_in_each_experiment():
    """It is worth as much as the 200 events, so the fit lies halfway between their mean and the true value."""
    samples = write_samples()
    write_calibration_card(parameters=PARAMETERS | {"S": {"value": 0.1, "constraint": [3, 200**-0.5]}})
    found = calibrate("--experiments", 200)
    expected = [(events[:, 1].mean() + TRUTHS[name][1]) / 2 for name, (events, _) in samples.items()]
    assert of_samples(found, "fitted")[:, 1] == pytest.approx(expected, abs=0.012)
    assert of_samples(found, "fitted_error")[:, 1] == pytest.approx([0.3 / np.sqrt(600)] * 5, rel=0.2)
    assert abs(found["parameters"]["S"]["pull_width"] - 1) < 0.08


def test_experiments_larger_than_their_samples_with_a_fraction_at_its_limit():
    """No event is like the background, so the fit is that of the signal alone."""
    samples = write_samples(200)
    for name, (events, _) in samples.items():
        write_weights(f"{name}.csv", events, b=np.full(200, 1e-30))
    write_calibration_card(density="both", parameters=PARAMETERS | {"f": {"value": 0.9, "limits": [0, 1]}})
    found = calibrate(
        *("--events", 17001, "--experiments", 20),
        densities__b={"shape": "weights", "hypothesis": "b"},
        densities__both={"shape": "sum", "of": ["h", "b"], "fractions": "f"},
    )
    assert (found["failed"], found["at_edge"]) == (0, 0)
    means = [events.mean(axis=0) for events, _ in samples.values()]
    assert np.all(np.abs(of_samples(found, "fitted") - means) < 4 * np.sqrt(np.diag(SCATTER) / 17001 / 20))
    assert np.all(np.abs(values_of(found, "pull_width") - 1) < 3 * values_of(found, "pull_width_error"))


def test_the_seed_alone_decides_the_result():
    write_samples(200)
    write_calibration_card()
    texts = []
    for words in (["--threads", 1], ["--threads", 2], ["--seed", 2]):
        calibrate(*words)
        texts.append(Path("calibration.toml").read_text())
    assert texts[0] == texts[1] != texts[2]


def test_a_curved_response_gets_a_warning_and_greater_errors():
    write_samples()
    write_calibration_card(calibration="calibration.toml")
    straight = calibrate()
    write_weights("mid.csv", simulate(np.random.default_rng(1), (0.8, 0), 600))
    curved = calibrate()
    assert line_of(curved, "_error") == pytest.approx(
        line_of(straight, "_error") * (curved["chi2"] / 4) ** 0.5, rel=0.2
    )
    assert "not linear" in curved["warnings"][0]
    assert "Warning: the calibration is not linear" in run("fit", "fit.toml", "low.csv").stderr


def test_fit_undoes_the_response_and_adds_its_uncertainty():
    write_samples()
    card = write_calibration_card(calibration="calibration.toml", minos=True, profile="S")
    calibrate()
    stored = tomllib.loads(Path("calibration.toml").read_text())
    events = simulate(np.random.default_rng(7), (0.6, -0.5), 300)
    found, raw = fit(card, write_weights("data.csv", events)), fit(card, "data.csv", calibration="")

    line, errors = line_of(stored), line_of(stored, "_error").ravel()
    inverse = np.linalg.inv(line[:, 1:])
    expected = inverse @ (values_of(raw) - line[:, 0])
    stretched = values_of(stored, "pull_width")[:, None] * inverse
    statistical = stretched @ covariance_of(raw) @ stretched.T
    levers = inverse @ np.kron(np.eye(2), [1, *expected]) * errors
    of_calibration = levers @ stored["correlation"] @ levers.T
    assert values_of(found) == pytest.approx(expected)
    assert covariance_of(found) == pytest.approx(statistical + of_calibration)
    assert values_of(found, "statistical_error") ** 2 == pytest.approx(np.diag(statistical))
    assert values_of(found, "calibration_error") ** 2 == pytest.approx(np.diag(of_calibration))
    assert np.all(np.abs(values_of(found) - (0.6, -0.5)) < 3 * values_of(found, "error"))
    for name, each in found["parameters"].items():
        assert each["uncalibrated"] == {key: raw["parameters"][name][key] for key in ("value", "error", "hesse_error")}
        assert each["minos"] == pytest.approx([-each["error"], each["error"]], rel=0.02)
        assert each["in_calibrated_range"]
    value, error = estimate(found, "S")
    profile = found["profiles"]["S"]
    assert profile["delta_nll"] == pytest.approx(((np.array(profile["values"]) - value) / error) ** 2 / 2, abs=0.02)
    assert found["calibration"]["warnings"] == []


def test_a_parameter_without_a_true_value_stays_as_it_was_fitted():
    write_samples()
    samples = {name: listed(name) | {"truth": {"M": TRUTHS[name][0]}} for name in ("low", "mid", "high")}
    card = write_grid_card(calibration="calibration.toml", calibrate={"events": 600, "samples": samples})
    calibration = calibrate("--experiments", 20)
    assert calibration["chi2_probability"] == pytest.approx(stats.chi2.sf(calibration["chi2"], 1))
    found, raw = fit(card, "mid.csv"), fit(card, "mid.csv", calibration="")
    assert found["parameters"]["S"] == pytest.approx(raw["parameters"]["S"])
    each = calibration["parameters"]["M"]
    factor = each["pull_width"] / each["slope"]["M"]
    assert covariance_of(found)[0, 1] == pytest.approx(factor * covariance_of(raw)[0, 1])


def test_an_ordinary_density_with_other_units_and_a_falling_response():
    random = np.random.default_rng(8)
    samples = {f"s{i}": {"file": f"s{i}.csv", "truth": {"mean": 1000 + i}} for i in (0, 4)}
    for i in (0, 4):
        write_table(f"s{i}.csv", {"x": random.normal(1004 - i, 1, 1000)})
    card = write_peak_card(
        observables={"x": [980, 1020]},
        parameters={"mean": {"value": 1002, "step": 1}, "sigma": {"value": 1.2, "min": 0.01}},
        calibration="calibration.toml",
        calibrate={"events": 1000, "experiments": 40, "samples": samples},
    )
    calibration = hemera("calibrate", card)
    assert (calibration["chi2"], calibration["degrees_of_freedom"]) == (0, 0)
    assert calibration["parameters"]["mean"]["slope"]["mean"] == pytest.approx(-1, abs=0.04)
    found = fit(card, write_table("data.csv", {"x": random.normal(1003, 1, 1000)}), "--minos", "--profile", "mean")
    value, error = estimate(found, "mean")
    assert abs(value - 1001) < 3 * error < 0.15
    assert found["parameters"]["mean"]["minos"] == pytest.approx([-error, error], rel=0.02)
    assert np.all(np.diff(found["profiles"]["mean"]["values"]) > 0)


def test_python_calibrates_and_fits_and_a_report_shows_both():
    package = pytest.importorskip("hemera")
    write_samples(200)
    card = write_calibration_card()
    calibration = package.calibrate(card, output="stored.toml", calibrate={"events": 150})
    assert calibration["events"] == 150
    found = package.fit(card, "mid.csv", calibration=calibration)
    assert found["parameters"] == fit(card, "mid.csv", calibration="stored.toml")["parameters"]
    page = package.report(calibration, found).read_text()
    assert page.count("Slope by true S") == 2
    assert "Error from the calibration" in page
    assert "pull of M" in page


@pytest.mark.long
@pytest.mark.parametrize("key", ["number", None])
def test_calibrated_errors_cover_when_samples_and_data_are_made_anew(key):
    """The model is wrong, its weights are noisy, and the samples are no larger than the data."""
    card, seeds, truth = write_calibration_card(related=True, calibration="calibration.toml"), 150, (0.5, -0.8)

    def add_noise(random, path, events, **further):
        columns = grid_columns(lambda point: -((events - point) ** 2).sum(axis=1) / 2)
        write_columns(path, {name: w * random.lognormal(0, 0.3, len(w)) for name, w in columns.items()} | further)

    pulls = []
    for seed in range(seeds):
        random = np.random.default_rng([seed, 1])
        for name, (events, keys) in write_samples(400, seed, related=True).items():
            add_noise(random, f"{name}.csv", events, number=keys)
        calibrate("--events", 400, "--seed", seed, **({"calibrate__key": key} if key else {}))
        add_noise(random, "data.csv", simulate(random, truth, 400))
        found = fit(card, "data.csv")
        pulls.append((values_of(found) - truth) / values_of(found, "error"))
    means, widths = np.mean(pulls, axis=0), np.std(pulls, axis=0)
    print(key, means, widths)
    assert np.all(np.abs(means) < 3 / np.sqrt(seeds))
    assert np.all(widths < 1 + 3 / np.sqrt(2 * seeds))
    # Without a key, the errors are an upper bound.
    assert key is None or np.all(widths > 1 - 3 / np.sqrt(2 * seeds))
