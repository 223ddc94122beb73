"""Lists of files, patterns and ranges of entries, in `weigh`, `smear`, `fit` and `info`."""

import gzip
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tabular import read_table, write_table
from weighing import HIGGS, HIGGS_EVENT, generate, weigh, write_higgs_card, write_higgs_events

from support import ROOT, assert_refused, command, hemera, needs_root, run

GAUSSIAN = ROOT / "examples/fit/gaussian.toml"


def rows_of(path):
    return Path(path).read_text().splitlines()[1:]


@pytest.fixture
def files():
    """Writes seven events into all.csv, and again into three files of which the second is empty."""
    changes = [{"jet1_pt": 90 + i, "label": f"run{i}"} for i in range(7)]
    write_higgs_card(accuracy=0.2, output={"copy": ["label"]})
    write_higgs_events(*changes, path="all.csv")
    write_higgs_events(*changes[:3], path="part1.csv")
    Path("part2.csv").write_text(Path("all.csv").read_text().splitlines()[0] + "\n")
    last = read_table(write_higgs_events(*changes[3:], path="part3.csv"))
    write_table("part3.csv", {name.upper(): column for name, column in reversed(last.items())} | {"unused": range(4)})


def test_several_files_give_the_weights_of_one(files):
    one, several = weigh("card.toml", "all.csv"), weigh("card.toml", "part*.csv")
    assert list(several.pop("file")) == ["part1.csv"] * 3 + ["part3.csv"] * 4
    assert list(several.pop("file_entry")) == [0, 1, 2, 0, 1, 2, 3]
    assert list(several) == list(one) and all(np.array_equal(several[name], one[name]) for name in one)
    assert np.all(one["h"] > 0)


@pytest.mark.parametrize("names", [["all.csv"], ["part1.csv", "part2.csv", "part3.csv"]])
def test_ranges_add_up_to_one_job(files, names):
    hemera("weigh", "card.toml", *names, "-o", "whole.csv")
    rows = []
    for entries in (":2", "2:3", "3:5", "5:"):
        hemera("weigh", "card.toml", *names, "--entries", entries)
        rows += rows_of("weights.csv")
    assert rows == rows_of("whole.csv")


def test_ranges_of_smear_add_up_to_one_job():
    generate(HIGGS, 400)
    Path("more.lhe.gz").write_bytes(gzip.compress(Path("events.lhe").read_bytes()))
    write_higgs_card(select="pt(jet1) > 250")
    hemera("smear", "card.toml", "events.lhe", "more.lhe.gz", "-o", "whole.csv")
    whole = read_table("whole.csv")
    assert set(whole["file"]) == {"events.lhe", "more.lhe.gz"}
    assert np.array_equal(np.cumsum(whole["trials"]) - 1, whole["file_entry"] + 400 * (whole["file"] != "events.lhe"))
    late = int(np.cumsum(whole["trials"])[np.argmax(whole["trials"])]) - 1
    assert whole["trials"].max() > 65
    rows = []
    for entries in (f":{late}", f"{late}:"):
        hemera("smear", "card.toml", "events.lhe", "more.lhe.gz", "--entries", entries)
        rows += rows_of("smeared.csv")
    assert rows == rows_of("whole.csv")
    assert_refused_here(run("smear", "card.toml", "events.lhe", "--entries", "5:9", "--events", 9), "--events")


def assert_refused_here(done, *words):
    assert done.returncode == 2 and all(word in done.stderr for word in words), done.stderr


@pytest.mark.parametrize(
    ("words", "causes"),
    [
        (["none*.csv"], ["no file matches", "none*.csv"]),
        (["part1.csv", "absent.csv"], ["absent.csv"]),
        (["part*.csv", "./part3.csv"], ["part3.csv", "twice"]),
        (["all.csv", "link.csv"], ["all.csv", "link.csv", "twice"]),
        (["part1.csv", "bare.csv"], ["lepton1_charge", "part1.csv", "bare.csv"]),
        (["bare.csv", "part1.csv"], ["lepton1_charge", "part1.csv", "bare.csv"]),
        (["part*.csv", "--entries", "7:9"], ["only 7 entries", "7:9"]),
        (["part*.csv", "--entries", "70:"], ["only 7 entries", "70:"]),
        (["all.csv", "--entries", "5"], ["FIRST:END"]),
        (["all.csv", "--entries", "5:5"], ["is empty"]),
        (["all.csv", "--entries=-1:5"], ["whole numbers"]),
        (["part*.csv", "-o", "part3.csv"], ["would replace"]),
    ],
)
def test_faults_are_named(files, words, causes):
    os.link("all.csv", "link.csv")
    write_table(
        "bare.csv", {name: [value] for name, value in HIGGS_EVENT.items() if "charge" not in name} | {"label": "a"}
    )
    assert_refused(run("weigh", "card.toml", *words), *causes)
    assert not Path("weights.csv").exists()


def test_a_range_may_end_beyond_the_entries_with_one_warning(files):
    done = run("weigh", "card.toml", "part*.csv", "--entries", "5:100")
    assert done.returncode == 0 and done.stderr.count("only 7 entries") == 1
    assert list(read_table("weights.csv")["entry"]) == [5, 6]


def test_a_run_over_several_files_resumes(files):
    words = ("weigh", "card.toml", "part*.csv", "--entries", "1:")
    hemera(*words, "-o", "whole.csv")
    sound = Path("part3.csv").read_text()
    Path("part3.csv").write_text(sound[:-40])
    assert run(*words, "--threads", 1).returncode == 2
    Path("part3.csv").write_text(sound)
    assert_refused(run(*words[:-1], "2:"), "entries = 1:")
    assert hemera(*words, "--statistics")["statistics"]["items_from_journal"] > 0
    assert rows_of("weights.csv") == rows_of("whole.csv")


def test_a_pipe_may_be_one_of_the_files(files):
    words = command("info", "part1.csv", "/dev/stdin", "--entries", "2:5", "--sum", "jet1_pt")
    done = subprocess.run(words, input=Path("part3.csv").read_text(), capture_output=True, text=True)
    assert f"Sum of jet1_pt: {92 + 93 + 94} over 3" in done.stdout


def test_a_fit_reads_its_blocks_across_files(minuit):
    x = np.random.default_rng(1).normal(0.5, 1, 40_000)
    np.save("range.npy", x[1000:39_000])
    for index, part in enumerate(np.split(x, [700, 20_000, 20_001])):
        write_table(f"part{index}.csv", {"x": part})
    joined, one = hemera("fit", GAUSSIAN, "part?.csv", "--entries", "1000:39000"), hemera("fit", GAUSSIAN, "range.npy")
    assert (joined["events"], joined["nll"]) == (one["events"], one["nll"])
    Path("part3.csv").write_text("x\n1\nnan\n")
    assert_refused(run("fit", GAUSSIAN, "part?.csv"), "part3.csv:3")


@needs_root
def test_root_files_are_passed_over_by_their_sizes():
    uproot = pytest.importorskip("uproot")
    for index in range(3):
        with uproot.recreate(f"run{index}.root", compression=uproot.ZLIB(1)) as file:
            file.mktree("Events", {"x": "f8"}).extend({"x": np.arange(1000.0) + 1000 * index})
    with uproot.open("run0.root") as file:
        start = int(file["Events/x"].member("fBasketSeek")[0])
    with open("run0.root", "r+b") as file:
        file.seek(start + 100)
        file.write(bytes(200))
    assert run("info", "run*.root", "--sum", "x").returncode == 2
    found = hemera("info", "run*.root", "--entries", "1500:2500", "--sum", "x")
    assert (found["entries"], found["sums"]["x"]["sum"]) == (1000, sum(range(1500, 2500)))
    assert hemera("info", "run*.root")["entries"] == 3000
