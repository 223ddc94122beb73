"""Lists of files, patterns and ranges of entries in Python, and progress in a log."""

import itertools
import shutil
import tomllib

import hemera
import numpy as np
import pytest
from tabular import write_table

from support import DATA

STORED = DATA / "stored"


def test_read_joins_files():
    for index in range(3):
        write_table(f"part{index}.csv", {"x": [2 * index, 2 * index + 1], "name": ["a", f"b{index}"]})
    found = hemera.read("part*.csv", entries=slice(1, 4))
    assert (list(found["x"]), list(found["name"])) == ([1, 2, 3], ["b0", "a", "b1"])
    with pytest.warns(RuntimeWarning, match="only 4 entries"):
        assert list(hemera.read(["part2.csv", "part0.csv"], "x", entries=(1, 9))["x"]) == [5, 0, 1]
    with pytest.raises(ValueError, match="step"):
        hemera.read("part0.csv", entries=range(0, 2, 2))
    with pytest.raises(TypeError, match="entries"):
        hemera.read("part0.csv", entries=5)


def test_results_of_ranges_are_fitted_together(minuit):
    card, events = tomllib.loads((STORED / "weigh_v1.toml").read_text()), shutil.copy(STORED / "smeared_v1.csv", ".")
    card |= {"accuracy": 0.3, "normalisation_accuracy": 0.3}
    card["hypothesis"]["h"]["scan"]["MH"] = [115, 125, 135]
    whole = hemera.weigh(card, events, entries=range(6))
    parts = [hemera.weigh(card, [events], entries=entries) for entries in (slice(2), (2, 6))]
    assert np.array_equal(np.concatenate([part["h"] for part in parts]), whole["h"])
    assert np.array_equal(hemera.weigh(card, hemera.read(events), entries=(2, 6))["h"], whole["h"][2:])
    fit_card = STORED / "fit_v1.toml"
    assert hemera.Likelihood(fit_card, parts)(124) == hemera.Likelihood(fit_card, whole)(124)
    with pytest.raises(ValueError, match="overlap"):
        hemera.fit(fit_card, [whole, parts[1]])


def test_a_long_job_writes_plain_lines_to_a_log(monkeypatch, capsys):
    """A clock that jumps stands in for a long job."""
    monkeypatch.setattr(hemera._listener, "monotonic", itertools.count(step=100).__next__)
    hemera.generate("u u~ > z", events=10, progress=False)
    assert not capsys.readouterr().err
    hemera.generate("u u~ > z", events=10)
    lines = capsys.readouterr().err.split("\n")[:-1]
    assert lines and all(line.startswith("Progress after") and line.isprintable() for line in lines)
