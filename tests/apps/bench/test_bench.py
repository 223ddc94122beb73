import json
import os
import subprocess
from pathlib import Path

import pytest

from support import HEMERA, ROOT, hemera, run

STAGES = ["random_numbers", "phase_space", "pdfs", "matrix_element", "copies", "unweighting"]


def bench(process, *flags):
    return hemera("bench", process, "--seconds", 0.02, *flags)


@pytest.mark.parametrize(
    "flags",
    [
        ("--vector-width", 2, "--threads", 1),
        ("--batch-size", 37),
        ("--batch-size", 20000),
        pytest.param(("--backend", "opencl"), marks=pytest.mark.long),
    ],
)
def test_every_setting_does_the_same_work(flags):
    usual, other = bench("u u~ > t t~"), bench("u u~ > t t~", *flags)
    assert other["checksum"] == pytest.approx(usual["checksum"], rel=1e-10)
    assert other["chain"]["checksum"] == pytest.approx(usual["chain"]["checksum"], rel=1e-7)
    assert other["operations_per_me"] == usual["operations_per_me"] < other["chain"]["operations_per_point"]
    assert list(other["chain"]["stages"]) == STAGES
    assert all(stage["seconds_per_point"] > 0 for stage in other["chain"]["stages"].values())
    assert sum(stage["share"] for stage in other["chain"]["stages"].values()) == pytest.approx(1)
    assert other["fraction_of_peak"] * other["peak_operations_per_second"] == pytest.approx(
        other["me_per_second"] * other["operations_per_me"]
    )


def test_the_checksums_follow_the_physics():
    usual, heavier = bench("g g > t t~"), bench("g g > t t~", "--set", "model.parameters.MT=180")
    assert abs(heavier["checksum"] / usual["checksum"] - 1) > 1e-4
    integral = hemera("generate", "g g > t t~", "--events", 0)["sigma_pb"]
    assert usual["chain"]["checksum"] == pytest.approx(integral, rel=0.01)


def test_a_process_that_diverges_has_no_chain():
    done = run("bench", "u u~ > g g", "--seconds", 0.02, "--set", "cuts.ptj=0", "--json")
    assert (done.returncode, "Only the matrix element" in done.stderr) == (0, True), done.stderr
    assert json.loads(done.stdout)["chain"] is None


@pytest.mark.parametrize(
    "words", [(), ("--suite", "g g > t t~"), ("--suite", "--seed", 2), ("g g > t t~", "--copies", 2)]
)
def test_bench_refuses_what_it_would_ignore(words):
    assert run("bench", *words).returncode == 2


def test_the_suite_takes_hepscores_flags_and_writes_what_it_reads(minuit):
    flags = ["-W", "--mop", "all", "--json", "--ncores", "2", "--resultsdir", "."]
    path = f"{Path(HEMERA).parent}:{os.environ['PATH']}"
    printed = subprocess.check_output([ROOT / "benchmark/hemera-bmk", *flags], env=os.environ | {"PATH": path})
    summary = json.loads(Path("hemera-bmk_summary.json").read_text())
    assert summary == json.loads(printed)
    assert (summary["app"]["version"], summary["run_info"]["copies"]) == ("v1", 2)
    assert list(summary["report"]["wl-scores"]) == ["generate", "weigh", "fit"]
    for name, score in summary["report"]["wl-scores"].items():
        copies = summary["report"]["wl-stats"][name]
        assert score == pytest.approx(copies["min"] + copies["max"])
    # This is MadEvent's cross section, from tests/data/cross_sections.json.
    assert summary["report"]["checksums"]["generate"] == pytest.approx(549, rel=0.02)


@pytest.mark.long
def test_the_second_suite_adds_pulses_and_tracks_to_the_first(minuit):
    first = hemera("bench", "--suite", "--copies", 1)
    second = hemera("bench", "--suite", "--suite-version", "v2", "--copies", 1)
    assert second["app"]["version"] == "v2"
    assert list(second["report"]["wl-scores"]) == [*first["report"]["wl-scores"], "pulses", "tracks"]
    assert first["report"]["checksums"].items() < second["report"]["checksums"].items()
    assert second["run_info"]["events_per_copy"] == first["run_info"]["events_per_copy"] | {
        "pulses": 65536,
        "tracks": 20,
    }
    assert (
        hemera("bench", "--suite", "--suite-version", "v2", "--copies", 1, "--precision", "float")["report"]["log"]
        == "ok"
    )


@pytest.mark.parametrize(
    ("name", "checksum", "expected"), [("pulses", "checksum", 13395935), ("tracks", "tracks", 11923)]
)
def test_the_cards_of_the_second_suite_keep_their_results(name, checksum, expected):
    """The suite refuses a machine that misses these. If a change moves them, it needs a new version of the suite."""
    result = hemera("bench", ROOT / f"data/suite/{name}.toml", "--seconds", 0.01, "--backend", "cpu")
    assert result[checksum] == pytest.approx(expected, rel={"pulses": 1e-6, "tracks": 0.005}[name])
