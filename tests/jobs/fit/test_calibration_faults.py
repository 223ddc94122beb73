"""A calibration that cannot be made or does not apply is refused, and a doubtful one gets a warning."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from calibrating import (
    KNOTS,
    TRUTHS,
    grid_columns,
    listed,
    simulate,
    write_calibration_card,
    write_columns,
    write_samples,
    write_weights,
)

from support import DATA, assert_refused, hemera, run

ON_ONE_LINE = {name: listed(name) for name in ("low", "mid", "high")}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"calibrate": {"samples": {}}}, "needs the key 'events'"),
        ({"calibrate__events": 10}, "from 50 to 1e+06"),
        ({"calibrate__experiments": 1e9}, "from 20 to 100000"),
        ({"calibrate__experiment": 50}, "Did you mean 'experiments'"),
        ({"calibrate__samples": {}}, "2 to 100 tables"),
        ({"calibrate__samples": ON_ONE_LINE}, "do not give all slopes"),
        ({"calibrate__samples__up__truth": {"M": 0}}, "the same parameters as that of the first sample"),
        ({"calibrate__samples__up__truth__T": 1}, "'T' is no free parameter"),
        ({"calibrate__samples__up__file": "absent.csv"}, "absent.csv"),
        ({"calibrate__samples__up__origin": "other"}, "that of another sample too"),
        ({"calibrate__samples__up__select": "number < 20"}, "a calibration needs at least 50"),
        ({"calibrate__samples__up__select": "number < 0"}, "nothing to fit"),
        ({"calibrate__samples__up__weight": -1}, "negative event weights cancel"),
        ({"calibrate__key": "normalised"}, "only 1 different key"),
        ({"calibrate__key": "h_M_0_S_0"}, "share only 0 key"),
        ({"calibrate__key": "numbers"}, "number"),
        ({"parameters__S__fixed": True}, "'S' is no free parameter"),
        ({"parameters__M__limits": [0, 4]}, "sample low: the fit ends at a limit of M"),
        ({"samples": {"a": {}}}, "a simultaneous fit cannot be calibrated"),
        ({"density": "all", "densities__all": {"shape": "sum", "of": ["h"], "yields": [200]}}, "an extended fit"),
    ],
    ids=str,
)
def test_a_fault_in_the_card_is_named_and_keeps_the_last_calibration(settings, words):
    write_samples(200, related=True)
    Path("calibration.toml").write_text("the last")
    assert_refused(run("calibrate", write_calibration_card(related=True), **settings), words)
    assert Path("calibration.toml").read_text() == "the last"


def test_faults_of_files():
    write_samples(100)
    card = write_calibration_card()
    assert_refused(run("calibrate", card, calibrate__key="number"), "none has one")
    for words in (["-o", card], ["-o", "up.csv"], ["-o", "a.svg", "--plot", "a.svg"]):
        assert_refused(run("calibrate", card, *words), "is an input")
    events = simulate(np.random.default_rng(1), TRUTHS["up"], 100)
    other = grid_columns(lambda point: -((events - point) ** 2).sum(axis=1) / 2, KNOTS | {"S": [-4, 0, 3]})
    write_columns("up.csv", other)
    assert_refused(run("calibrate", card), "up.csv: the samples were not weighed alike", "S = -4, 0, 3")


def test_experiments_at_a_limit_are_counted_and_the_fit_repeats_the_warning():
    events, _ = write_samples(200)["high"]
    card = write_calibration_card(calibration="calibration.toml")
    found = hemera("calibrate", card, "--experiments", 100, parameters__M__limits=[-4, events[:, 0].mean() + 0.1])
    assert 5 < found["at_edge"] < 35
    assert f"{found['at_edge']} of the calibration's 500 pseudo-experiments ended" in run("fit", card, "mid.csv").stderr


@pytest.mark.parametrize(("informative", "status"), [(7, 0), (2, 1)])
def test_failed_experiments_are_counted_and_too_many_are_a_failure(informative, status):
    """Only a few events of one sample depend on the parameters, so some pseudo-experiments draw none of them."""
    events, _ = write_samples(100)["mid"]
    matters = np.arange(100) < informative
    write_columns("mid.csv", grid_columns(lambda point: -((events - point) ** 2).sum(axis=1) / 2 * matters))
    card = write_calibration_card(calibration="calibration.toml")
    done = run("calibrate", card, "--events", 50, "--experiments", 100)
    assert (done.returncode, Path("calibration.toml").exists()) == (status, status == 0), done.stderr
    assert re.search(r"the fits of \d+ of the .*pseudo-experiments.* failed", done.stderr)
    if status == 0:
        assert "pseudo-experiments failed" in run("fit", card, "low.csv").stderr


def test_samples_that_do_not_differ_give_a_warning_about_the_slope():
    write_samples(100)
    write_weights("low.csv", simulate(np.random.default_rng(2), TRUTHS["high"], 100))
    assert "slope in M is known to" in run("calibrate", write_calibration_card()).stderr


@pytest.fixture
def stored():
    for name in ("calibration_v1.toml", "calibrated_v1.toml", "calibrated_v1.csv"):
        shutil.copy(DATA / "stored" / name, name)
    return "fit", "calibrated_v1.toml", "calibrated_v1.csv"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"calibration": "absent.toml"}, "no such calibration"),
        ({"calibration": "calibrated_v1.toml"}, "this is no calibration"),
        ({"parameters__S__fixed": True}, '"parameter S is fixed at 0.1" in place of "parameter S is free"'),
        ({"parameters__S__constraint": [0, 1]}, "S is constrained within 1"),
        ({"densities__h__at": ["M + 1", "S"]}, "densities.h.at = ['M + 1', 'S']\" besides"),
        ({"select": "h_M_0_S_0 > 0"}, "calibrates another fit"),
        ({"samples": {"a": {}}}, "left out of a simultaneous fit"),
    ],
    ids=str,
)
def test_a_calibration_of_another_fit_is_refused(stored, settings, words):
    assert_refused(run(*stored, **settings), words)


def test_a_calibration_of_another_grid_is_refused(stored):
    Path(stored[2]).write_text(Path(stored[2]).read_text().replace("1p5", "2"))
    assert_refused(run(*stored), "M = -4, 0, 2, 4", "in place of", "M = -4, 0, 1.5, 4")


@pytest.mark.parametrize(
    ("pattern", "replacement", "words"),
    [
        ("hemera_calibration = 1", "hemera_calibration = 2", "newer Hemera"),
        (r"\noffset = .*", "\noffset = nan", "finite number"),
        (r"\noffset = .*", "", "needs the key 'offset'"),
        (r"\npull_width = \d.*", "\npull_width = 0", "positive"),
        (r"\nslope = .*", "\nslope = { M = 1, S = 2 }", "can be inverted"),
        (r"\nslope = .*", "\nslope = { M = 1 }", "needs the key 'S'"),
        (r"\[ 1.000000000, .{12}", "[1, 0.5", "symmetric"),
        (r"(?s)\[samples.mid.*", "", "3 to 100 tables"),
        (r"(?s)\[samples.up.*", "", "all 5 samples"),
    ],
)
def test_a_damaged_calibration_is_refused(stored, pattern, replacement, words):
    path = Path("calibration_v1.toml")
    path.write_text(re.sub(pattern, replacement, path.read_text()))
    assert_refused(run(*stored), "calibration_v1.toml", words)


def test_a_result_beyond_the_samples_and_another_number_of_events_get_warnings(stored):
    random = np.random.default_rng(3)
    done = run(*stored[:2], write_weights("data.csv", simulate(random, (2, 0), 1000)), "--json")
    found = json.loads(done.stdout)
    assert [each["in_calibrated_range"] for each in found["parameters"].values()] == [False, True]
    outside, size = found["calibration"]["warnings"]
    assert "outside the calibrated range, from -1 to 1" in outside
    assert "is for 60 events, and there are 1000" in size
    assert f"Warning: {outside}" in done.stderr
    assert_refused(run(*stored[:2], write_weights("data.csv", simulate(random, (0, 0), 20))), "at least 50 events")
