"""Tests the learned sampler for many jets. Its judge is the sampling by diagrams, which shares no mapping with it."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at, needs_mpi, result_on
from scipy import stats

from support import (
    DATA,
    JETS,
    assert_agree,
    assert_consistent,
    generate,
    hemera,
    integrate,
    mass,
    pt,
    rapidity,
    read_events,
    run,
    write_card,
)

CUTS = {"ptj": 30, "etaj": 5, "drjj": 0.4}
LEPTONS = CUTS | {"ptl": 25, "etal": 2.5, "drjl": 0.4}
PHOTONS = CUTS | {"pta": 15, "etaa": 2.5, "draj": 0.3, "draa": 0.4}
Z_WINDOW = CUTS | {"mmll": 66, "mmllmax": 116}
MADEVENT_NAMES = {"pt_lepton_pair": "pt_core", "y_lepton_pair": "y_core", "pt_electron": "pt_last_of_core"}
BY_DIAGRAMS = {"integration__phase_space": "diagrams"}


def is_learned(result):
    """Only the sampling by diagrams knows which of them lead."""
    return result["report"]["diagrams"] == []


@pytest.mark.parametrize(
    ("process", "cuts", "settings"),
    [
        ("p p > e+ ve j j", LEPTONS | {"misset": 20}, {"collider__beams": "ppbar", "collider__sqrt_s": 1960}),
        ("g u > e+ e- g u", CUTS | {"mmll": 4}, {}),
        ("g u > a a g u", PHOTONS, {}),
        ("p p > j j j", CUTS | {"etaj": 2.5, "ptj1min": 150}, {}),
        ("g g > g g g", CUTS | {"htjmin": 900}, {}),
        ("g g > g b b~", CUTS | {"ptb": 20, "drbb": 0.2, "drbj": 0.5}, {}),
        ("u u~ > w+ w- z g g", CUTS, {}),
        ("g u > z g u, z > b b~", {"ptj": 20, "mmjj": 30}, {}),
        ("g u > t t~ g u", CUTS | {"formulas": ["y(j1) > 0.5"]}, {}),
        ("g g > t t~ g g", CUTS, {}),
    ],
)
def test_cross_sections_agree_with_the_diagrams(process, cuts, settings):
    learned = hemera("generate", process, "--events", 0, "--accuracy", 0.003, cuts=cuts, **settings)
    assert is_learned(learned)
    assert learned["non_finite"] == 0
    judge = integrate(process, "--accuracy", 0.004, cuts=cuts, **settings, **BY_DIAGRAMS)
    assert_agree((learned["sigma_pb"], learned["error_pb"]), judge)


@pytest.mark.parametrize(
    ("process", "cuts"),
    [
        ("u d~ > e+ ve g", LEPTONS),
        ("u d > u d z QCD=0", CUTS),
        ("u u~ > t t~ g g, t > b w+", CUTS),
        ("u u~ > z g g", CUTS | {"mmjj": 100, "mmjjmax": 70}),
        ("u u~ > z g g", CUTS | {"formulas": ["pt(j1) > 500 or pt(j1) < 40"]}),
        ("u u~ > z g g", CUTS | {"mmjj": 100, "mmjjmax": 101}),
        ("u u~ > z g g", CUTS | {"mmjj": 1000}),
        ("u u~ > z g g", CUTS | {"ptj1min": 100, "ptj1max": 101}),
    ],
)
def test_resonances_and_separate_regions_are_left_to_the_diagrams(process, cuts):
    assert not is_learned(hemera("generate", process, "--events", 0, "--accuracy", 0.05, cuts=cuts))


def test_both_samplers_share_a_run():
    processes = ["g u > z u", "g u > z g u"]
    result = hemera("generate", processes[0], "--events", 2000, "--accuracy", 0.003, process=processes, cuts=CUTS)
    for process, part in zip(processes, result["subprocesses"], strict=True):
        assert_agree((part["sigma_pb"], part["error_pb"]), integrate(process, cuts=CUTS, **BY_DIAGRAMS))


def observables(event):
    jets = event.outgoing(*JETS)
    core = event.momenta[(event.status == 1) & ~np.isin(event.pdg, JETS)]
    azimuths = np.arctan2(jets[:, 2], jets[:, 1])
    opening = np.abs((azimuths[0] - azimuths[1] + np.pi) % (2 * np.pi) - np.pi)
    return {
        "pt_first_jet": pt(jets[0]),
        "pt_last_jet": pt(jets[-1]),
        "y_first_jet": rapidity(jets[0]),
        "dphi_first_two_jets": opening,
        "dr_first_two_jets": np.hypot(opening, rapidity(jets[0]) - rapidity(jets[1])),
        "mass_of_jets": mass(jets.sum(0)),
        "pt_core": pt(core.sum(0)),
        "mass_core": mass(core.sum(0)),
        "y_core": rapidity(core.sum(0)),
        "y_last_of_core": rapidity(core[-1]),
        "pt_last_of_core": pt(core[-1]),
    }


def tail_p_values(first, second):
    """Compares two weighted samples in bins that resolve both tails of each observable down to 0.3%."""
    described = [
        ([observables(event) for event in events], [event.weight for event in events]) for events in (first, second)
    ]
    p_values = {}
    for key in described[0][0][0]:
        samples = [(np.array([entry[key] for entry in entries]), np.array(w) / sum(w)) for entries, w in described]
        quantiles = [0, 0.003, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 0.997, 1]
        edges = np.quantile(np.concatenate([values for values, _ in samples]), quantiles)
        shares, variances = ([np.histogram(x, edges, weights=w**power)[0] for x, w in samples] for power in (1, 2))
        p_values[key] = stats.chi2.sf(np.sum((shares[0] - shares[1]) ** 2 / sum(variances)), len(edges) - 2)
    return p_values


@pytest.mark.parametrize(
    ("process", "cuts", "events"),
    [
        ("g u > e+ e- g u", Z_WINDOW, 10000),
        ("g g > t t~ g g", CUTS, 10000),
        pytest.param("p p > e+ e- j j j", Z_WINDOW, 100000, marks=pytest.mark.long),
        pytest.param("g u > e+ e- g g g u", Z_WINDOW, 30000, marks=pytest.mark.long),
        pytest.param("p p > t t~ j j j", CUTS, 30000, marks=pytest.mark.long),
    ],
)
def test_the_tails_of_distributions_agree_with_the_diagrams(process, cuts, events):
    learned = generate(process, events, cuts=cuts)
    for event in learned[:300]:
        assert_consistent(event)
    p_values = tail_p_values(learned, generate(process, events, "--seed", 2, cuts=cuts, **BY_DIAGRAMS))
    assert min(p_values.values()) > 1e-4, p_values


@pytest.mark.parametrize("entry", json.loads((DATA / "jet_tails.json").read_text()), ids=lambda entry: entry["name"])
def test_the_tails_of_distributions_agree_with_madevent(entry):
    """With three jets, MadEvent's cross section is 2.3% below that of both samplers, so only its shapes can judge."""
    result = hemera("generate", write_card(entry), "--events", 20000, "-o", "events.lhe")
    if entry["name"] == "z2":
        assert_agree((result["sigma_pb"], result["error_pb"]), (entry["sigma_pb"], entry["error_pb"]))
    events = read_events("events.lhe")
    described = [observables(event) for event in events]
    weights = np.array([event.weight for event in events]) / sum(event.weight for event in events)
    p_values = {}
    for key, histogram in entry["histograms"].items():
        values = [one[MADEVENT_NAMES.get(key, key)] for one in described]
        ours, variances = (np.histogram(values, histogram["edges"], weights=weights**power)[0] for power in (1, 2))
        theirs = np.array(histogram["counts"]) / entry["events"]
        chi_square = np.sum((ours - theirs) ** 2 / (variances + ours / entry["events"]))
        p_values[key] = stats.chi2.sf(chi_square, len(ours) - 1)
    assert min(p_values.values()) > 1e-4, p_values


@pytest.mark.parametrize(
    ("process", "cuts", "efficiency", "exact_efficiency"),
    [
        ("p p > e+ e- j j", Z_WINDOW, 0.08, 0.09),
        ("p p > t t~ j j", CUTS, 0.08, 0.15),
        ("p p > j j j", CUTS, 0.15, 0.17),
        ("g u > e+ e- g g g u", Z_WINDOW, 0.01, 0.15),
        pytest.param("g g > t t~ g g g", CUTS, 0.04, 0.4, marks=pytest.mark.long),
    ],
)
def test_the_efficiency(process, cuts, efficiency, exact_efficiency):
    """The sampling by diagrams reaches a third of these bounds or less."""
    results = [hemera("generate", process, "--events", 8000, "--seed", seed, cuts=cuts) for seed in (1, 2, 3)]
    assert np.median([result["efficiency"] for result in results]) > efficiency
    assert np.median([result["exact_efficiency"] for result in results]) > exact_efficiency
    assert max(result["overweight_fraction"] for result in results) < 0.008


@pytest.mark.long
@pytest.mark.parametrize(
    ("process", "cuts"),
    [("p p > e+ e- j j j", Z_WINDOW), ("p p > t t~ j j", CUTS), ("p p > a j j j", PHOTONS | {"htjmin": 700})],
)
def test_the_errors_are_honest(process, cuts):
    values, errors = np.array(
        [integrate(process, "--accuracy", 0.01, "--seed", seed, cuts=cuts) for seed in range(100)]
    ).T
    right, its_error = integrate(process, "--accuracy", 0.001, cuts=cuts, **BY_DIAGRAMS)
    assert_agree((values.mean(), values.std() / 10), (right, its_error))
    assert np.std((values - right) / errors) == pytest.approx(1, abs=0.25)


JOB = ("generate", "g g > t t~ g g", "--events", 6000, "-o", "events.lhe", "--statistics")


def events_of(*words):
    result = hemera(*JOB, *words)
    text = Path("events.lhe").read_bytes()
    os.remove("events.lhe")
    return result, text


def test_threads_and_a_kill_change_nothing():
    _, expected = events_of("--threads", 1)
    assert events_of("--threads", 3)[1] == expected
    for size in (1e4, 5e5):
        kill_at(size, "events.lhe.journal", *JOB, "--threads", 1)
    resumed, text = events_of()
    assert (resumed["statistics"]["items_from_journal"] > 0, text == expected) == (True, True)


@needs_mpi
def test_ranks_change_nothing():
    _, expected = events_of()
    result_on(2, *JOB, "--threads", 1)
    assert Path("events.lhe").read_bytes() == expected


def test_a_saved_grid_holds_the_flow_and_the_estimate():
    first, _ = events_of("--save-grid", "grid.json")
    again, _ = events_of("--grid", "grid.json", "--seed", 2)
    assert again["report"]["passes"] == []
    assert again["efficiency"] == pytest.approx(first["efficiency"], rel=0.2)
    assert again["sigma_pb"] == pytest.approx(first["sigma_pb"], abs=3 * first["error_pb"])


def test_a_grid_of_the_first_release_keeps_its_integral():
    grid = json.loads(gzip.decompress((DATA / "stored/jets_grid_v1.json.gz").read_bytes()))
    job = ("generate", DATA / "stored/jets_v1.toml", "--accuracy", 0.01, "--grid", "grid.json")
    Path("grid.json").write_text(json.dumps(grid))
    assert hemera(*job, "--events", 0)["sigma_pb"] == grid["amplitudes"][0]["value"]
    result = hemera(*job, "--events", 3000)
    assert_agree((result["sigma_pb"], result["error_pb"]), (88.09, 0.18))

    grid["amplitudes"][0]["value"] *= 1.2
    Path("grid.json").write_text(json.dumps(grid))
    done = run(*job, "--events", 0, "--json")
    assert "is found now" in done.stderr
    assert json.loads(done.stdout)["sigma_pb"] == pytest.approx(88.09, rel=0.04)
