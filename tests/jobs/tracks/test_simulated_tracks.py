"""Tests the simulation, the derived cuts and the scores, on simulated events and on those of TrackML and ACTS."""

import csv
import gzip
import importlib.util
import os
import re
import shutil
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from support import ROOT, assert_refused, hemera, run, shared, succeeds

EXAMPLES = ROOT / "examples/tracks"
SIMPLE = EXAMPLES / "simple.toml"
GEV_PER_TESLA_MM = 0.000299792458
NO_MATERIAL = {"layers__radiation_lengths": 0, "material__beam_pipe_radiation_lengths": 0}
EXACT_HITS = {"modules__err_u": 1e-9, "modules__err_v": 1e-9, "simulation__noise_per_module": 0}


def rows_of(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt") as file:
        return list(csv.DictReader(file))


def simulated(events=1, folder="events", *words, **settings):
    """Returns the first event's hits, particles, and the row of each hit's particle, which is -1 for noise."""
    hemera("simulate", SIMPLE, "--events", events, "-o", folder, *words, **settings)
    hits, particles, truth = (
        np.genfromtxt(f"{folder}/event000000000-{kind}.csv", delimiter=",", names=True)
        for kind in ("hits", "particles", "truth")
    )
    return hits, particles, truth["particle_id"].astype(int) - 1


def offsets_from_helices(hits, particles, field):
    """Each hit's distance from its particle's circle, its offset in z, and its arc length."""
    centre_x = particles["vx"] + particles["py"] / (particles["q"] * field * GEV_PER_TESLA_MM)
    centre_y = particles["vy"] - particles["px"] / (particles["q"] * field * GEV_PER_TESLA_MM)
    start = particles["vx"] - centre_x + 1j * (particles["vy"] - centre_y)
    end = hits["x"] - centre_x + 1j * (hits["y"] - centre_y)
    arc = np.abs(np.angle(end / start) * np.abs(start))
    height = particles["vz"] + arc * particles["pz"] / np.hypot(particles["px"], particles["py"])
    return np.abs(end) - np.abs(start), hits["z"] - height, arc


def scores_by_hand(tracks, stem, layer_of, min_pt):
    """Counts the wanted and the found particles, the fakes and the duplicates of one event."""
    owner = {row["hit_id"]: row["particle_id"] for row in rows_of(stem.format("truth"))}
    layers = defaultdict(set)
    for hit in rows_of(stem.format("hits")):
        layers[owner[hit["hit_id"]]].add(layer_of(hit))
    wanted = {
        row["particle_id"]
        for row in rows_of(stem.format("particles"))
        if np.hypot(float(row["px"]), float(row["py"])) >= min_pt
        and np.hypot(float(row["vx"]), float(row["vy"])) <= 1
        and len(layers[row["particle_id"]]) >= 4
    }
    matches = []
    for track in tracks:
        names = track["hits"].split()
        particle, count = Counter(owner[name] for name in names).most_common(1)[0]
        matches += [particle] if count >= 0.75 * len(names) and int(particle) > 0 else []
    return {
        "particles": len(wanted),
        "found": len(wanted & set(matches)),
        "fakes": len(tracks) - len(matches),
        "duplicates": len(matches) - len(set(matches)),
    }


def assert_good(truth, efficiency=0.95):
    assert truth["efficiency"] >= efficiency and truth["fake_rate"] < 0.05 and truth["duplicate_rate"] < 0.02


def assert_unit_pulls(truth):
    for name, figures in truth["parameters"].items():
        assert 0.9 < figures["pull_width"] < 1.1 and abs(figures["pull_mean"]) < 0.1, (name, figures)
        assert figures["outliers"] < 0.015 * truth["found"], (name, figures)


@pytest.mark.parametrize("field", [3.0, -1.0])
def test_without_material_hits_lie_on_helices_and_no_track_slips_through_the_barrel(field):
    hits, particles, owners = simulated(field=field, simulation__hit_efficiency=1, **NO_MATERIAL, **EXACT_HITS)
    across, along, _ = offsets_from_helices(hits, particles[owners], field)
    assert max(np.abs(across).max(), np.abs(along).max()) < 1e-5
    pt = np.hypot(particles["px"], particles["py"])
    central = np.flatnonzero((pt > 0.5) & (np.abs(particles["vz"]) + 170 * np.abs(particles["pz"]) / pt < 260))
    assert len(central) > 100
    for radius in (35, 70, 110, 160):
        assert np.isin(central, owners[np.abs(np.hypot(hits["x"], hits["y"]) - radius) < 3]).mean() > 0.995


def test_the_beam_pipe_scatters_by_highlands_angle():
    settings = {"layers__radiation_lengths": 0, "material__beam_pipe_radiation_lengths": 0.02}
    hits, particles, owners = simulated(simulation__pile_up=300, **settings, **EXACT_HITS)
    chosen = np.abs(np.hypot(hits["x"], hits["y"]) - 35) < 2
    chosen &= np.hypot(particles["px"], particles["py"])[owners] > 0.5
    particles = particles[owners[chosen]]
    across, _, arc = offsets_from_helices(hits[chosen], particles, 3.0)
    pt = np.hypot(particles["px"], particles["py"])
    thickness = 0.02 * np.hypot(pt, particles["pz"]) / pt
    pulls = across / (arc - 22) / (0.0136 / pt * np.sqrt(thickness) * (1 + 0.038 * np.log(thickness)))
    assert len(pulls) > 2000 and stats.kstest(pulls, "norm").pvalue > 0.001


def test_the_spectrum_the_noise_and_the_inefficiency():
    hits, particles, owners = simulated(simulation__pile_up=200, simulation__hit_efficiency=1)
    assert stats.kstest(np.hypot(particles["px"], particles["py"]), stats.betaprime(2, 5, scale=1.1).cdf).pvalue > 0.001
    assert np.unique(particles["vz"]).std() == pytest.approx(45, rel=0.2)
    modules = hits["module"].max() + 1
    assert (owners < 0).sum() == pytest.approx(0.1 * modules, abs=4 * np.sqrt(0.1 * modules))
    _, others, seen = simulated(1, "lossy", simulation__pile_up=200, simulation__hit_efficiency=0.5)
    assert (seen >= 0).sum() / len(others) == pytest.approx(0.5 * (owners >= 0).sum() / len(particles), rel=0.05)


def test_events_depend_on_the_seed_alone():
    def files(folder, events, *words):
        hemera("simulate", SIMPLE, "--events", events, "-o", folder, *words, simulation__pile_up=5)
        return [path.read_bytes() for path in sorted(Path(folder).iterdir())]

    first = files("a", 3, "--threads", 1)
    assert len(set(first)) == 9
    assert files("b", 4, "--threads", 2)[:9] == first
    assert not set(files("c", 3, "--seed", 2)) & set(first)


def test_an_empty_folder_is_filled_in_place():
    hemera("simulate", SIMPLE, "--events", 1, "-o", ".", simulation__pile_up=1)
    assert sorted(os.listdir()) == [f"event000000000-{kind}.csv" for kind in ("hits", "particles", "truth")]


def test_a_simulation_replaces_nothing_and_refuses_bad_cards():
    Path("events").mkdir()
    Path("events/mine").write_text("kept")
    assert_refused(run("simulate", SIMPLE), "events", "not an empty folder")
    assert_refused(run("simulate", SIMPLE, "-o", "new", simulation__pileup=3), "pile_up")
    assert_refused(run("simulate", SIMPLE, "-o", "new", search__min_hits=9), "crosses 9 layers")
    assert_refused(run("simulate", SIMPLE, "-o", "new", modules__rows=1, modules__pitch_u=1e-9), "65536 modules")
    assert os.listdir() == ["events"] and os.listdir("events") == ["mine"]


@pytest.mark.parametrize("settings", [{}, {"field": -2.0, "beam_spot": [1.0, -0.5, 20.0], "search__min_pt": 0.8}])
def test_tracks_are_found_with_unit_pulls(settings):
    simulated(10, **settings)
    truth = hemera("tracks", SIMPLE, "events", "--truth", **settings)["truth"]
    assert truth["found"] > 1500
    assert_good(truth, efficiency=0.97)
    assert_unit_pulls(truth)


def test_the_scores_are_those_counted_by_hand():
    """Loose cuts in a crowded event give many fakes."""
    settings = {"simulation__pile_up": 120, "tracks__max_chi2_ndf": 100, "links__fishbone_min_cos2": 0.999999}
    _, particles, owners = simulated(**settings)
    truth = hemera("tracks", SIMPLE, "events", "--truth", **settings)["truth"]
    tracks = rows_of("tracks.csv")

    def layer_of(hit):
        z, radius = float(hit["z"]), np.hypot(float(hit["x"]), float(hit["y"]))
        return round(z / 80 - 0.2 * np.sign(z)) + 100 if abs(z) > 300 else np.digitize(radius, [50, 90, 130])

    counts = scores_by_hand(tracks, "events/event000000000-{}.csv", layer_of, 0.5)
    assert {name: truth[name] for name in counts} == counts
    assert counts["fakes"] > 10 and counts["found"] < counts["particles"]
    assert sum(part["tracks"] for part in truth["by_pt"]) == len(tracks)
    assert sum(part["found"] for part in truth["by_eta"]) == counts["found"]

    residuals = []
    for track in tracks:
        row, count = Counter(owners[int(name) - 1] for name in track["hits"].split()).most_common(1)[0]
        if row >= 0 and count >= 0.75 * len(track["hits"].split()) and np.hypot(*particles[["px", "py"]][row]) >= 0.5:
            residuals.append(float(track["z0"]) - particles["vz"][row])
    assert truth["parameters"]["z0"]["resolution"] == pytest.approx(np.quantile(np.abs(residuals), 0.6827), rel=0.03)


def test_the_scores_do_not_depend_on_threads_or_batches():
    simulated(6, simulation__pile_up=10)
    one = hemera("tracks", SIMPLE, "events", "--truth", "--threads", 1)
    many = hemera("tracks", SIMPLE, "events", "--truth", "--threads", 3, "--batch-size", 2)
    assert (one["truth"], one["report"]) == (many["truth"], many["report"])


def test_an_event_without_truth_is_not_scored_and_a_run_without_any_is_refused():
    simulated(3, simulation__pile_up=10)
    Path("events/event000000001-truth.csv").write_text("hit_id,particle_id\n1,pion\n")
    done = run("tracks", SIMPLE, "events", "--truth", "--json")
    assert done.returncode == 0 and '"truth":{"events":2' in done.stdout
    assert "event000000001-truth.csv:2" in done.stderr
    Path("tracks.csv").unlink()
    Path("events/event000000001-truth.csv").write_text("hit_id,particle_id\n1,0\n")
    assert_refused(run("tracks", SIMPLE, "events/event000000001-hits.csv", "--truth"), "hit 2 is not listed")
    Path("events/event000000002-particles.csv").write_text("particle_id,vx,vy,vz,px,py,pz,q\n")
    assert_refused(run("tracks", SIMPLE, "events/event000000002-hits.csv", "--truth"), "particles lists none")
    for path in Path("events").glob("*-particles.csv"):
        path.unlink()
    assert_refused(run("tracks", SIMPLE, "events", "--truth"), "-particles.csv", "--truth")
    assert not Path("tracks.csv").exists()
    assert_refused(run("tracks", SIMPLE, "events", "--truth", "-o", "events/event000000000-truth.csv"), "truth.csv")


def test_the_summary_says_when_many_pulls_are_left_out():
    simulated(simulation__pile_up=10)
    assert "Left out" not in run("tracks", SIMPLE, "events", "--truth").stdout
    path = Path("events/event000000000-particles.csv")
    in_cm = [row | {"vz": str(float(row["vz"]) / 10)} for row in rows_of(path)]
    path.write_text("\n".join([",".join(in_cm[0]), *(",".join(row.values()) for row in in_cm)]) + "\n")
    assert re.search(r"Left out: \d+ of \d+ pulls of z0", run("tracks", SIMPLE, "events", "--truth").stdout)


def test_trackml():
    folder = shared("reconstruction/trackml-pixel")
    stem = f"{folder}/event000021000-{{}}.csv.gz"
    truth = hemera("tracks", EXAMPLES / "trackml.toml", stem.format("hits"), "--truth", conditions=str(folder))["truth"]
    counts = scores_by_hand(rows_of("tracks.csv"), stem, lambda hit: (hit["volume_id"], hit["layer_id"]), 1.0)
    assert {name: truth[name] for name in counts} == counts
    assert_good(truth)


@pytest.mark.long
def test_pulls_with_acts_as_the_simulator():
    python = os.environ.get("HEMERA_ACTS_PYTHON") or (importlib.util.find_spec("acts") and sys.executable)
    if not python or not shutil.which(python):
        pytest.skip("pyacts is not installed; install it, or set HEMERA_ACTS_PYTHON to a Python that has it")
    succeeds(python, EXAMPLES / "simulate_with_acts.py", "events", "--events", 20)
    truth = hemera("tracks", EXAMPLES / "acts.toml", "events", "--truth", conditions=os.path.abspath("events"))["truth"]
    assert truth["found"] > 9000
    assert_good(truth)
    assert_unit_pulls(truth)


def test_the_cut_on_kinks_removes_false_links_and_keeps_the_tracks():
    simulated(simulation__pile_up=150)
    cut, uncut = (hemera("tracks", SIMPLE, "events", "--truth", **more) for more in ({}, {"links__max_chi2": 1e15}))
    assert cut["links"] < uncut["links"] / 2
    assert cut["truth"]["found"] > 0.997 * uncut["truth"]["found"]


DISKS = [{"z": z, "inner_radius": 20, "outer_radius": 150} for z in (300, 400, 500, 650, 800)]
FAR_APART = [{"radius": radius, "half_length": 500} for radius in (23, 31, 39, 196, 245, 344, 393)]


@pytest.mark.parametrize(
    "settings",
    [
        {"barrel": [], "disk": DISKS},
        {"barrel": FAR_APART, "disk": [], "field": 0.5, "layers__radiation_lengths": 0.004},
        {"search__beam_length": 0, "simulation__pile_up": 10},
        {"search__min_pt": 0.15, "simulation__pile_up": 10},
        {"layers__radiation_lengths": 0, "material__radiation_lengths_per_length": 0.0004},
        {"simulation__hit_efficiency": 0.85},
    ],
    ids=["disks", "far apart", "point beam", "soft", "spread material", "inefficient"],
)
def test_cuts_are_derived_for_other_detectors(settings):
    simulated(3, **settings)
    truth = hemera("tracks", SIMPLE, "events", "--truth", **settings)["truth"]
    assert truth["particles"] > 200
    assert_good(truth, efficiency=0.97)


def test_with_derived_cuts_cms_has_the_tracks_of_its_own_cuts():
    folder = shared("reconstruction/cms-pixel")
    own = (EXAMPLES / "cms.toml").read_text()
    detector = re.sub(r"(?m)^(derive_cuts|max_|[1-3] =).*|max_angle = \S+ max_d0 = \S+", "", own.split("[pairs]")[0])
    Path("derived.toml").write_text(detector + "[search]\nmin_pt = 0.9\nbeam_length = 3.5\n")
    hemera("tracks", EXAMPLES / "cms.toml", folder / "event-a.raw", "-o", "own.csv", conditions=str(folder))
    hemera("tracks", "derived.toml", folder / "event-a.raw", conditions=str(folder))
    wanted = [set(row["hits"].split()) for row in rows_of("own.csv") if float(row["pt"]) > 0.9]
    derived = [set(row["hits"].split()) for row in rows_of("tracks.csv")]
    is_found = [any(len(hits & other) >= 3 for other in derived) for hits in wanted if len(hits) >= 4]
    assert len(is_found) > 200 and np.mean(is_found) > 0.95 and len(derived) < 1.25 * len(is_found)
