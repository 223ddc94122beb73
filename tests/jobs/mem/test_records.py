"""The record that `weigh` and `smear` store with a table, and the checks of tables that are used together."""

import os
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from tabular import read_table, write_table
from weighing import HIGGS, HIGGS_OBJECTS, generate, write_higgs_card, write_higgs_events

from support import DATA, assert_refused, hemera, needs_root, run

STORED = DATA / "stored"
FIT = STORED / "fit_v1.toml"
QUICK = {"normalisation_accuracy": 0.3, "hypothesis__h__scan__MH": [115, 125, 135]}


def write_card_with_files(folder):
    """Writes a card with keys that need quotes, a text of two lines, and files that are named relative to it."""
    os.mkdir(folder)
    shutil.copy(DATA / "cards/sm.dat", folder)
    bins = {"x_low": [0, 0], "x_high": [900, 900], "y_low": [-20, 0], "y_high": [0, 20], "content": [1, 2]}
    write_table(f"{folder}/jet.csv", bins)
    jet = {"particles": "b b~", "transfer": [{"shape": "histogram", "file": "jet.csv"}], "select": "pt\n> 5"}
    entries = {"objects": HIGGS_OBJECTS | {"jet": jet}, "model": {"param_card": "sm.dat"}, "define": {'"q~"': "u~"}}
    return write_higgs_card(f"{folder}/card.toml", **entries)


@pytest.mark.parametrize("output", ["out.csv", "out.csv.gz", pytest.param("out.root", marks=needs_root)])
def test_the_stored_card_repeats_the_run_in_another_folder(output, monkeypatch):
    card = write_card_with_files('my "cards"')
    write_higgs_events({}, {"jet1_pt": 90}, {"jet1_pt": 85})
    hemera("weigh", card, "events.csv", "--entries", "1:", "--seed", 7, "-o", output, accuracy=0.1)
    info = hemera("info", output, "--sum", "h")
    record = info["record"]
    assert (record["events"], record["entries"], record["folder"]) == (["events.csv"], "1:", os.getcwd())
    assert {"seed": 7, "accuracy": 0.1}.items() <= tomllib.loads(record["card"]).items()
    assert "  seed = 7\n" in run("info", output).stdout
    assert Path(f"{output}.toml").exists() != output.endswith(".root")
    os.mkdir("other")
    monkeypatch.chdir("other")
    Path("card.toml").write_text(record["card"])
    hemera("weigh", "card.toml", "../events.csv", "--entries", "1:")
    assert read_table("weights.csv")["h"].sum() == info["sums"]["h"]["sum"] > 0


def test_smeared_events_are_made_again_from_their_record_and_stay_plain_numbers():
    generate(HIGGS, 10)
    hemera("smear", write_higgs_card(), "events.lhe", "--seed", 3, "--hypothesis", "h")
    assert hemera("info", "smeared.csv")["record"]["command"] == "smear --hypothesis h"
    hemera("smear", "smeared.csv.toml", "events.lhe", "--hypothesis", "h", "-o", "again.csv")
    assert Path("again.csv").read_text() == Path("smeared.csv").read_text()
    assert len(np.genfromtxt("smeared.csv", delimiter=",", names=True)) == 10


def test_a_record_is_only_believed_of_its_own_table_and_replaces_no_other_file():
    hemera("weigh", write_higgs_card(accuracy=0.2), write_higgs_events({}, {}))
    text = Path("weights.csv.toml").read_text()
    Path("weights.csv.toml").write_text(text.replace("hemera-record: 1", "hemera-record: 2"))
    assert_refused(run("info", "weights.csv"), "newer Hemera")
    Path("weights.csv.toml").write_text(text)
    Path("weights.csv").write_text(Path("weights.csv").read_text().replace("ok", "OK"))
    assert "record" not in hemera("info", "weights.csv")
    shutil.copy("card.toml", "mine.csv.toml")
    assert_refused(run("weigh", "mine.csv.toml", "events.csv", "-o", "mine.csv"), "mine.csv.toml")


@pytest.fixture(scope="module")
def weighed(tmp_path_factory):
    return tmp_path_factory.mktemp("weighed")


@pytest.fixture
def tables(weighed):
    """Weighs ranges of one file, and of a list of a copy of that file and another."""
    if not os.listdir(weighed):
        lines = (STORED / "smeared_v1.csv").read_text().splitlines(keepends=True)
        Path("a.csv").write_text("".join(lines[:7]))
        Path("b.csv").write_text("".join(lines[:1] + lines[7:10]))
        shutil.copy("a.csv", "copy.csv")
        for name, words in {
            "whole": ["a.csv"],
            "part1": ["a.csv", "--entries", ":2"],
            "part2": ["a.csv", "--entries", "2:"],
            "other": ["b.csv", "--seed", 2],
            "list": ["b.csv", "copy.csv", "--entries", ":4", "--accuracy", 0.04],
        }.items():
            hemera("weigh", STORED / "weigh_v1.toml", *words, "-o", weighed / f"{name}.csv", **QUICK)
    shutil.copytree(weighed, ".", dirs_exist_ok=True)


def test_parts_are_fitted_as_the_whole(tables, minuit):
    done = run("fit", FIT, "part*", "other.csv")
    assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
    assert hemera("fit", FIT, "part?.csv")["nll"] == hemera("fit", FIT, "whole.csv")["nll"]
    assert_refused(run("fit", FIT, file="[pw]*.csv"), "overlap")


def test_a_report_of_a_table_shows_its_card(tables):
    hemera("report", "whole.csv")
    assert "normalisation_accuracy = 0.3" in Path("report.html").read_text()


def test_parts_are_one_sample_of_roc(tables):
    """Each part alone would stand for the whole cross section."""
    words = ("roc", "--signal", "other.csv", "--by", "h", "--background")
    parts, whole = hemera(*words, "part*.csv"), hemera(*words, "whole.csv")
    assert [each["weight"] for each in parts["samples"]] == [each["weight"] for each in whole["samples"]]
    assert parts["auc"] == whole["auc"]
    assert_refused(run(*words, "whole.csv", "part1.csv"), "overlap")


def test_overlaps_are_refused(tables, minuit):
    assert_refused(run("fit", FIT, "whole.csv", "part2.csv"), "whole.csv", "part2.csv", "overlap")
    assert_refused(run("fit", FIT, "part1.csv", "list.csv"), "part1.csv", "list.csv", "entry 0")
    assert run("fit", FIT, "part2.csv", "list.csv").returncode == 0
    os.remove("part2.csv.toml")
    assert_refused(run("fit", FIT, "whole.csv", "part2.csv"), "overlap")


def test_other_cards_and_lost_records_get_warnings(tables, minuit):
    assert "`accuracy = 0.05` where the second has `accuracy = 0.04`" in run("fit", FIT, "part2.csv", "list.csv").stderr
    os.remove("part2.csv.toml")
    done = run("fit", FIT, "part1.csv", "part2.csv")
    assert done.returncode == 0 and "lost their record" in done.stderr
