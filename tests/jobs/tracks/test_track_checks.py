"""`hemera compare` and `hemera bench` with a tracker's card, against what `hemera tracks` writes."""

from pathlib import Path

import numpy as np
import pytest
import toy_tracker as toy
from launching import needs_mpi, result_on

from support import ROOT, assert_refused, hemera, run

EVENTS = [toy.raw_event(toy.pixels_of(toy.make_event(seed, each=2 + seed))) for seed in range(4)]
PARAMETERS = ("phi", "d0", "q_over_pt", "cot_theta", "z0")
COUNTS = ("inputs", "hits", "doublets", "links", "candidates", "tracks", "vertices")
SIMPLE = ROOT / "examples/tracks/simple.toml"
QUICKLY = ("--seconds", 0.02, "--backend", "cpu")


@pytest.fixture(autouse=True)
def detector(own_folder):
    """The first event is damaged, and the second is empty."""
    toy.write_detector()
    Path("first.raw").write_bytes(EVENTS[0][:-5])
    Path("events.raw").write_bytes(b"".join([toy.raw_event([]), *EVENTS]))


FILES = ("toy.toml", "first.raw", "events.raw")


@pytest.mark.parametrize(
    "words",
    [("--backend", "cpu", "--vector-width", 2), pytest.param(("--backend", "opencl"), marks=pytest.mark.long)],
    ids=str,
)
def test_no_stage_differs_between_vector_widths_or_back_ends(words):
    result = hemera("compare", *FILES, *words)
    assert (result["events"], result["skipped"], result["differing"], result["first_difference"]) == (5, 1, 0, None)
    assert result["tracks"] == {"matched": 28, "lost": 0, "gained": 0}
    assert result["parameters"]["z0"] == {"greatest": 0, "by_decade": [28] + [0] * 15}


def test_precisions_first_differ_in_the_tracks_and_their_differences_are_counted():
    result = hemera("compare", *FILES, "--backend", "cpu", "--precision", "float", "-o", "both.csv")
    hemera("tracks", *FILES)
    tracks = {(row["event"], row["hits"]): row for row in toy.read_table("tracks.csv")}
    first = result["first_difference"]
    assert [first[key] for key in ("event", "stage", "row", "column")] == [2, "tracks", 0, "pt"]
    assert first["reference"] == pytest.approx(float(next(iter(tracks.values()))["pt"]), rel=1e-7)
    assert 0 < abs(first["tested"] / first["reference"] - 1) < 1e-2
    assert (result["differing"], first["source"]) == (4, "events.raw, byte 100")
    both = toy.read_table("both.csv")
    own = [tracks[row["event"], row["hits"]] for row in both]
    edges = [0, *(float(f"1e{power}") for power in range(-12, 3)), np.inf]
    for name in PARAMETERS:
        reference = toy.column(both, f"reference_{name}")
        np.testing.assert_allclose(reference, toy.column(own, name), rtol=1e-7)
        pulls = np.abs(toy.column(both, f"tested_{name}") - reference) / np.sqrt(toy.column(own, f"var_{name}"))
        assert result["parameters"][name]["by_decade"] == list(np.histogram(pulls, edges)[0])
        assert result["parameters"][name]["greatest"] == pytest.approx(pulls.max(), rel=1e-5)
    text = run("compare", *FILES, "--precision", "float", "--points", 3).stdout
    assert "2 events (1 more left out)" in text
    assert "event 2 (events.raw, byte 100), in the stage 'tracks': in row 0, pt is" in text


def test_a_track_on_the_edge_of_a_cut_is_lost_or_gained():
    Path("one.raw").write_bytes(toy.raw_event(toy.pixels_of(toy.make_event(1, (0.0,), 1))))
    words = ("compare", "toy.toml", "one.raw", "--backend", "cpu")
    first = hemera(*words, "--precision", "float")["first_difference"]
    cut = {"tracks__more_hits__min_pt": (first["reference"] + first["tested"]) / 2}
    keeps, drops = ("double", "float") if first["reference"] > first["tested"] else ("float", "double")
    result = hemera(*words, "--reference-precision", keeps, "--precision", drops, **cut)
    assert result["tracks"] == {"matched": 0, "lost": 1, "gained": 0}
    assert (result["first_difference"]["stage"], result["first_difference"]["tested"]) == ("tracks", None)
    result = hemera(*words, "--reference-precision", drops, "--precision", keeps, **cut)
    assert result["tracks"] == {"matched": 0, "lost": 0, "gained": 1}


def test_bench_times_the_stages_of_the_same_events():
    expected = hemera("tracks", *FILES)
    for words in ((), ("--batch-size", 3)):
        result = hemera("bench", *FILES, *QUICKLY, *words)
        assert (result["events"], *(result[name] for name in COUNTS)) == (5, *(expected[name] for name in COUNTS))
        assert list(result["stages"])[:4] == ["unpacking", "clusters", "hits", "doublets"]
        assert all(stage["seconds_per_event"] > 0 for stage in result["stages"].values())
        assert sum(stage["share"] for stage in result["stages"].values()) == pytest.approx(1)


@needs_mpi
def test_other_ranks_join_a_benchmark():
    result = result_on(2, "bench", *FILES, "--seconds", 1, "--threads", 1, "--statistics")
    assert (result["tracks"], len(result["statistics"]["items_by_rank"])) == (28, 2)


def test_without_files_the_events_are_those_of_simulate():
    settings = {"simulation__pile_up": 2, "seed": 5}
    hemera("simulate", SIMPLE, "--events", 20, **settings)
    expected = hemera("tracks", SIMPLE, "events", **settings)
    result = hemera("bench", SIMPLE, *QUICKLY, **settings)
    assert [result[name] for name in COUNTS] == [expected[name] for name in COUNTS]
    assert hemera("compare", SIMPLE, "--points", 20, **settings)["tracks"]["matched"] == expected["tracks"] > 20


def test_bad_requests_are_refused():
    for verb in ("bench", "compare"):
        assert_refused(run(verb, "toy.toml"), "[simulation]")
        assert_refused(run(verb, "toy.toml", "first.raw"), "no event could be reconstructed")
        assert_refused(run(verb, ROOT / "examples/pulses/hcal.toml", "a.csv", "b.csv"), "one file of waveforms")
    assert_refused(run("bench", *FILES, "--amplitude-only"), "for processes")
    assert_refused(run("bench", *FILES, "--batch-size", 5000), "at most 1024")
    assert_refused(run("compare", *FILES, "-o", "events.raw"), "events.raw")
