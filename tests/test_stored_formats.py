"""What users stored with a release opens in every later one."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tabular import read_table
from weighing import assert_same_weights, weigh

from support import CROSS_SECTIONS, DATA, assert_agree, hemera, read_xml, run, write_card


@pytest.fixture(autouse=True)
def stored_files(own_folder):
    shutil.copytree(DATA / "stored", ".", dirs_exist_ok=True)


def stored(name):
    return json.loads(Path(f"{name}_v1.json").read_text())


def cross_section(result):
    return result["sigma_pb"], result["error_pb"]


def resumed(name, *words):
    Path("journal").write_bytes(gzip.decompress(Path(f"{name}_v1.journal.gz").read_bytes()))
    done = run(name, f"{name}_v1.toml", *words, "--journal", "journal", "--statistics", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    # A release with other kernels may do the work again, but has to say so.
    assert result["statistics"]["items_from_journal"] > 0 or "computed again" in done.stderr
    return result


def test_a_grid():
    result = hemera("generate", write_card(CROSS_SECTIONS["pp_ttx"]), "--grid", "grid_v1.json", "--seed", 2)
    assert result["sigma_pb"] == pytest.approx(718.73, abs=4 * result["error_pb"])
    assert result["efficiency"] > 0.5


def test_the_card_in_an_event_file():
    Path("card.toml").write_text(read_xml("events_v1.lhe.gz").find("header/hemeracard").text)
    assert_agree(cross_section(hemera("generate", "card.toml")), cross_section(stored("generate")))


def test_a_journal_of_generate():
    assert_agree(cross_section(resumed("generate")), cross_section(stored("generate")))


def test_a_journal_of_weigh():
    resumed("weigh", "smeared_v1.csv")
    assert_same_weights(read_table("weights.csv"), read_table("weights_v1.csv"))


def test_smeared_events():
    found, expected = weigh("weigh_v1.toml", "smeared_v1.csv"), read_table("weights_v1.csv")
    assert_same_weights(found, expected)
    assert set(expected) <= set(found)
    assert np.array_equal(found["weight"], expected["weight"])


def test_weights(minuit):
    found, expected = hemera("fit", "fit_v1.toml", "weights_v1.csv")["parameters"], stored("fit")["parameters"]
    for key in ("value", "error"):
        assert found["MH"][key] == pytest.approx(expected["MH"][key], abs=0.02)


def test_a_calibration(minuit):
    found = hemera("fit", "calibrated_v1.toml", "calibrated_v1.csv")["parameters"]
    for name, expected in stored("calibrated")["parameters"].items():
        for key in ("value", "error", "calibration_error"):
            assert found[name][key] == pytest.approx(expected[key], abs=0.002)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("events_v1.lhe.gz", "0.00376"),
        ("generate_v1.json", "0.00376"),
        ("weigh_v1.json", "Distributions of the weights"),
        ("weights_v1.csv", "Distributions of the weights"),
        ("fit_v1.json", "125.0"),
        ("calibrated_v1.json", "Error from the calibration"),
    ],
)
def test_a_report_of_a_result(name, words):
    hemera("report", name)
    assert words in Path("report.html").read_text()
