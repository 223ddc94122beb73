import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from launching import peak_megabytes

from support import (
    JETS,
    ROOT,
    assert_consistent,
    generate,
    hemera,
    mass,
    pt,
    rapidity,
    read_events,
    read_text,
    read_xml,
    run,
)

TTJ = ROOT / "examples/generate/ttj.toml"


@pytest.mark.parametrize("card", sorted((ROOT / "examples/generate").glob("*.toml")), ids=lambda path: path.stem)
def test_examples_give_a_whole_and_consistent_file(card):
    result = hemera("generate", card, "--events", 777)
    assert os.listdir() == ["events.lhe.gz"]
    events = read_events("events.lhe.gz")
    assert len(events) == result["events"] == 777
    weights = np.array([event.weight for event in events])
    assert weights.mean() == pytest.approx(result["sigma_pb"], rel=1e-9)
    assert (weights > weights.min()).sum() == result["overweight_events"]
    document = read_xml("events.lhe.gz")
    processes = np.array([line.split() for line in document.find("init").text.strip().splitlines()[1:]], dtype=float)
    assert processes[:, 0].sum() == pytest.approx(result["sigma_pb"], rel=1e-9)
    assert {event.process for event in events} == set(processes[:, 3])
    for event in events:
        assert_consistent(event)


@pytest.mark.parametrize("process", ["p p > z", "t > b u d~", "p p > j j", "g b > t w-", "e+ e- > b b~ g"])
def test_other_kinds_of_process_give_consistent_events(process):
    for event in generate(process, 200):
        assert_consistent(event)


def test_a_w_couples_to_left_handed_quarks_in_every_crossing():
    events = generate("p p > e+ ve j", 600)
    assert len({tuple(event.pdg[event.status != 2] == 21) for event in events}) == 3
    for event in events:
        assert_consistent(event)
        fermions = (event.status != 2) & (event.pdg != 21)
        assert (event.helicity[fermions] == -np.sign(event.pdg[fermions])).all()


def test_the_header_repeats_the_run():
    card = ROOT / "examples/generate/dileptonic_top.toml"
    hemera("generate", card, "--events", 50, "--seed", 9, "-o", "first.lhe", cuts__formulas=["pt(l1) < 500 && met > 1"])
    header = read_xml("first.lhe").find("header")
    Path("again.toml").write_text(header.find("hemeracard").text)
    Path("param.dat").write_text(header.find("slha").text)
    hemera("generate", "again.toml", "--param-card", "param.dat", "-o", "second.lhe")
    assert read_text("first.lhe") == read_text("second.lhe")


def test_a_seed_fixes_the_file_on_any_number_of_threads():
    for threads in (1, 2, 3):
        hemera("generate", TTJ, "--events", 3000, "--threads", threads, "-o", f"{threads}.lhe.gz")
    assert Path("1.lhe.gz").read_bytes() == Path("2.lhe.gz").read_bytes() == Path("3.lhe.gz").read_bytes()


def test_a_saved_grid_gives_new_events_for_each_seed():
    first = hemera("generate", TTJ, "--events", 2000, "--save-grid", "grid.json", "-o", "first.lhe")
    samples = [generate(TTJ, 2000, "--grid", "grid.json", "--seed", seed) for seed in (1, 2, 3)]
    assert read_events("first.lhe")[7].rows.tolist() == samples[0][7].rows.tolist()
    assert len({event.momenta[2, 1] for sample in samples for event in sample}) == 6000
    assert (
        hemera("generate", TTJ, "--events", 2000, "--grid", "grid.json", "--seed", 4)["evaluations"]
        < first["evaluations"] / 3
    )

    other = run("generate", TTJ, "--grid", "grid.json", cuts__ptj=30)
    assert (other.returncode, "ptj = 20" in other.stderr) == (2, True)
    Path("grid.json").write_text(json.dumps(json.loads(Path("grid.json").read_text()) | {"version": 99}))
    assert "newer Hemera" in run("generate", TTJ, "--grid", "grid.json").stderr


def test_neighbouring_seeds_share_no_event():
    samples = [generate(TTJ, 2000, "--seed", seed) for seed in (5, 6)]
    assert len({event.momenta[2, 1] for sample in samples for event in sample}) == 4000


def test_events_obey_the_named_cuts_and_reach_them():
    cuts = {
        "ptj": 25,
        "etaj": 4,
        "drjj": 1,
        "ptj1min": 60,
        "ptj2max": 90,
        "mmjj": 120,
        "deltaeta": 2,
        "ej": 40,
        "htjmax": 200,
    }
    events = generate("u d > u d h QCD=0", 3000, cuts=cuts, collider__scale="pt(j1) + MH/4")
    jets = np.array([event.outgoing(*JETS) for event in events])
    totals = np.array([event.momenta[event.status == 1].sum(0) for event in events])
    y = rapidity(jets)
    lower = {
        "ptj": pt(jets),
        "ptj1min": pt(jets[:, 0]),
        "mmjj": mass(jets.sum(1)),
        "deltaeta": abs(y[:, 0] - y[:, 1]),
        "ej": np.einsum("eji,ei->ej", jets, totals * (1, -1, -1, -1)) / mass(totals)[:, None],
    }
    for name, values in lower.items():
        assert cuts[name] <= values.min() < 1.5 * cuts[name], name
    for name, values in {"etaj": abs(y), "ptj2max": pt(jets[:, 1]), "htjmax": pt(jets).sum(1)}.items():
        assert 0.95 * cuts[name] < values.max() <= cuts[name], name
    assert (y[:, 0] * y[:, 1] < 0).all()
    np.testing.assert_allclose([event.scale for event in events], pt(jets[:, 0]) + 125 / 4, rtol=1e-9)


def test_cuts_on_the_whole_event_see_decay_products():
    events = generate("p p > w+, w+ > e+ ve", 300, cuts={"misset": 35, "ptl": 100})
    assert 35 <= min(pt(event.outgoing(12)[0]) for event in events) < 36


def test_events_on_the_z_peak_list_a_z():
    events = generate("e+ e- > mu+ mu-", 500, collider__sqrt_s=91.188)
    assert np.mean([23 in event.pdg for event in events]) > 0.98


def test_quarks_come_from_the_proton_and_antiquarks_from_the_antiproton():
    events = generate("p p > t t~", 1000, collider__beams="ppbar")
    first = Counter(np.sign(event.pdg[0]) for event in events if event.pdg[0] != 21)
    assert all(event.momenta[0, 3] > 0 for event in events)
    assert first[1] > 20 * first[-1]


def test_memory_does_not_grow_with_the_events():
    sizes = [
        peak_megabytes("generate", "p p > t t~", "--events", events, "-o", os.devnull) for events in (150000, 300000)
    ]
    assert sizes[1] < sizes[0] + 15


@pytest.mark.long
def test_memory_for_seven_partons():
    assert peak_megabytes("generate", "g g > t t~ g g g", "--events", 100, "--accuracy", 0.03) < 1000


def test_the_manuals_card_runs():
    Path("card.toml").write_text(
        (ROOT / "docs/reference/generate-card.md").read_text().split("```toml")[1].split("```")[0]
    )
    assert min(mass(event.outgoing(6, -6).sum(0)) for event in generate("card.toml", 100)) > 400
