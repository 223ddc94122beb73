"""Tests assignments, lost jets, kinds of MET, narrow widths, scans and normalisation."""

import json
from pathlib import Path

import numpy as np
import pytest
from observed_space import PICOBARN, integral_of_weights
from tabular import first_rows, read_table, write_table, write_toml
from weighing import (
    HIGGS,
    HIGGS_EVENT,
    HIGGS_OBJECTS,
    JET,
    LEPTON,
    assert_same_weights,
    generate,
    smear,
    weigh,
    write_higgs_card,
    write_higgs_events,
)

from support import DATA, ROOT, assert_agree, hemera, run

TAG_RATES = {"b": 0.7, "other": 0.01}
CENTRAL = "pt > 35 and abs(eta) < 2"


def weights(*changes, **settings):
    return weigh(write_higgs_card(), write_higgs_events(*changes), "--accuracy", 0.001, **settings)


def jet_as(old, new, event=HIGGS_EVENT):
    return {name.replace(old, new): value for name, value in event.items() if name.startswith(old)}


def test_assignments_are_summed_or_averaged():
    objects = {
        "lepton": HIGGS_OBJECTS["lepton"],
        "b": {"particles": "b", "transfer": JET},
        "anti": {"particles": "b~", "transfer": JET},
    }
    both = [jet_as(first, "b") | jet_as(second, "anti") for first, second in (("jet1", "jet2"), ("jet2", "jet1"))]
    apart = weigh(write_higgs_card(objects=objects), write_higgs_events(*both), "--accuracy", 0.001)["h"]
    assert weights({})["h"] == pytest.approx(apart.sum(), rel=0.005, abs=0)
    assert weights({}, hypothesis__h__assignments="mean")["h"] == pytest.approx(apart.mean(), rel=0.005, abs=0)


def test_processes_add_up_however_their_resonances_differ():
    processes = {"same": "u u~ > e+ e- e+ e-", "mixed": "u u~ > e+ e- mu+ mu-"}
    hypotheses = {name: {"process": process} for name, process in (processes | {"both": [*processes.values()]}).items()}
    card = write_higgs_card(objects={"lepton": {"particles": "l+ l-", "transfer": LEPTON}}, hypothesis=hypotheses)
    leptons = [(150, 0.3, 0, 1), (100, 0.6, 0.68, -1), (140, -0.5, 3.2, 1), (110, -0.9, 3.82, -1)]
    event = {
        f"lepton{i}_{key}": x
        for i, row in enumerate(leptons, 1)
        for key, x in zip(("pt", "eta", "phi", "charge"), row, strict=True)
    }
    found = weigh(card, write_higgs_events(event), "--accuracy", 0.003)
    assert found["both"] == pytest.approx(found["same"] + found["mixed"], rel=0.015, abs=0)


def test_each_process_of_a_list_loses_as_many_jets_as_it_must():
    processes = {"two": HIGGS, "one": "u u~ > z g, z > e+ e-"}
    hypotheses = {
        name: {"process": process, "lost": {"jet": 1}}
        for name, process in (processes | {"both": [*processes.values()]}).items()
    }
    objects = HIGGS_OBJECTS | {"jet": {"particles": "g b b~", "transfer": JET, "select": CENTRAL}}
    found = weigh(
        write_higgs_card(objects=objects, hypothesis=hypotheses),
        write_higgs_events({"jet2_pt": 20}),
        output__assignments=3,
    )
    assert sorted(found[f"both_assignment{i}"][0].count("lost") for i in (1, 2, 3)) == [0, 1, 1]
    assert found["both"] == pytest.approx(found["two"] + found["one"], rel=0.05, abs=0)


def test_a_jet_is_not_lost_by_being_near_one_that_stays():
    near = {"objects__jet__apart_from": {"jet": 1.5}, "hypothesis__h__lost": {"jet": 1}}
    # Smeared in its energy, a slow b could also be lost by falling below its mass.
    near["objects__jet__transfer"] = {"shape": "gaussian", "variable": "pt", "sigma": "0.1*pt"}
    assert weights({"jet2_pt": -1}, **near)["status"][0] == "no_solution"


def test_many_assignments_and_points_of_a_scan_go_out_in_pieces():
    more = {
        f"jet{i}_{key}": value
        for i in range(3, 7)
        for key, value in (("pt", 20 + i), ("eta", -0.2 * i), ("phi", 0.4 * i), ("mass", 5))
    }
    scanned = weigh(write_higgs_card(), write_higgs_events(more), hypothesis__h__scan={"MH": list(range(120, 131))})
    assert_same_weights(scanned, weigh("card.toml", "events.csv", "--seed", 2))


def test_tags_and_charges_weigh_the_assignments():
    tags = [{"jet1_tag": first, "jet2_tag": second} for first, second in ((1, 1), (1, 0), (0, 0))]
    found = weights(*tags, {"lepton2_charge": 1}, objects__jet__tag_rates=TAG_RATES)
    np.testing.assert_allclose(found["h"] / weights(*[{}] * 4)["h"], [0.49, 0.21, 0.09, 0], rtol=0.005)
    assert found["status"][3] == "no_assignment"


def test_an_extra_jet_takes_each_place_in_turn():
    third = {"jet3_pt": 33.0, "jet3_eta": -0.7, "jet3_phi": 1.7, "jet3_mass": 5.0}
    pairs = weights({}, jet_as("jet3", "jet2", third), jet_as("jet3", "jet1", third))["h"]
    found = weights(third, objects__jet__extra="1/pt")["h"]
    assert found == pytest.approx(np.sum(pairs / [33.0, 37.75, 95.5]), rel=0.005, abs=0)
    assert weights(third, objects__jet__hardest=2)["h"] == pytest.approx(pairs[0], rel=0.005, abs=0)


def test_without_met_the_other_objects_are_the_recoil():
    third = {"jet3_pt": 9.0, "jet3_eta": 0.0, "jet3_phi": 1.7, "jet3_mass": 5.0}
    event = HIGGS_EVENT | third
    total = sum(
        event[f"{name}_pt"] * np.exp(1j * event[f"{name}_phi"])
        for name in ("lepton1", "lepton2", "jet1", "jet2", "jet3")
    )
    balanced = weights(third | {"met_px": -total.real, "met_py": -total.imag}, objects__jet__hardest=2)
    assert_same_weights(balanced, weights(third, met__kind="unused", objects__jet__hardest=2))


def test_a_narrow_resonance_gives_the_limit_of_its_width():
    assert_same_weights(weights({}, {"jet1_pt": 110}), weights({}, {"jet1_pt": 110}, hypothesis__h__narrow="h"))
    card, events = ROOT / "examples/weigh/ttbar_reference.toml", DATA / "ttbar_weights.csv"
    thin = {"model__parameters__WT": 0.05, "model__parameters__WW": 0.05}
    narrow = weigh(card, events, hypothesis__ttbar__narrow="t w+", **thin)
    assert_same_weights(narrow, weigh(card, events, **thin), "ttbar")


@pytest.mark.long
@pytest.mark.parametrize(
    ("process", "cuts"),
    [(HIGGS, {}), ("u u~ > z g g, z > e+ e-", {"ptj": 20, "drjj": 1})],
)
def test_weights_with_a_lost_jet_integrate_to_the_cross_section_of_such_events(process, cuts):
    objects = {
        name: {"particles": code, "hardest": 1} for name, code in (("ep", "e+"), ("em", "e-"), ("jet", "g b b~"))
    }
    objects["jet"] |= {"transfer": JET, "select": CENTRAL}
    hypothesis = {"h": {"process": process, "lost": {"jet": 1}, "cuts": cuts}}
    sigma = generate(process, 20000, **cuts)
    card = write_toml("card.toml", objects=objects, select="count(jet) == 1", hypothesis=hypothesis)
    smeared, acceptance = smear(card, "events.lhe")
    ratio, error = integral_of_weights(card, smeared, (("ep", "em"), "jet"), 4000) / (sigma * acceptance)
    print(f"lost: {ratio:.3f} +- {error:.3f}")
    assert error < 0.04
    assert abs(ratio - 1) < 3.5 * error


@pytest.mark.parametrize("lost", [pytest.param(0, marks=pytest.mark.long), 1])
def test_weights_are_divided_by_the_cross_section_that_smear_accepts(lost):
    objects = HIGGS_OBJECTS | {"jet": HIGGS_OBJECTS["jet"] | {"select": CENTRAL, "tag_rates": TAG_RATES}}
    selection = ["tags(jet) >= 1", "met < 60", "pt(lepton2) > 20"]
    card = write_higgs_card(
        objects=objects, select=selection, hypothesis={"h": {"process": HIGGS, "lost": {"jet": lost}}}
    )
    sigma = generate(HIGGS, 20000)
    _, acceptance = smear(card, "events.lhe", select=[*selection, f"count(jet) >= {2 - lost}"])
    plain = weigh(card, write_higgs_events({}))
    accepted = hemera("weigh", card, "events.csv", normalise=True)["accepted"]["h"]
    assert_agree(
        (sigma * acceptance, sigma * np.sqrt(acceptance / 20000)), (accepted["sigma_pb"], accepted["error_pb"])
    )
    np.testing.assert_allclose(read_table("weights.csv")["h"], plain["h"] * PICOBARN / accepted["sigma_pb"], rtol=1e-6)


def test_a_scan_is_smooth_and_agrees_with_runs_of_their_own():
    card = ROOT / "examples/weigh/ttbar_reference.toml"
    events = write_table("events.csv", first_rows(read_table(DATA / "ttbar_weights.csv"), 4))
    masses = [170.5 + 0.5 * i for i in range(11)]
    found = weigh(card, events, hypothesis__ttbar__scan={"MT": masses})
    curves = np.log([found[f"ttbar_MT_{mass:g}".replace(".", "p")] for mass in masses])
    np.testing.assert_array_equal(found["ttbar_MT_173"], found["ttbar"])
    # Independent errors of 1% would scatter the second differences by 2.4%.
    print("scatter", np.std(np.diff(curves, 2, axis=0), axis=0))
    assert np.std(np.diff(curves, 2, axis=0), axis=0).mean() < 0.008
    alone = weigh(card, events, "--seed", 2, model__parameters__MT=170.5)
    assert_same_weights(
        alone, {"ttbar": found["ttbar_MT_170p5"], "ttbar_error": found["ttbar_MT_170p5_error"]}, "ttbar"
    )


def test_the_cross_sections_of_a_scan_are_smooth_too():
    masses = [124.0, 124.5, 125.5, 126.0]
    result = hemera(
        "weigh", write_higgs_card(), write_higgs_events({}), normalise=True, hypothesis__h__scan={"MH": masses}
    )
    logs = np.log(
        [result["accepted"][name]["sigma_pb"] for name in ("h_MH_124", "h_MH_124p5", "h", "h_MH_125p5", "h_MH_126")]
    )
    assert np.all(np.diff(logs) < 0)
    assert np.abs(np.diff(logs, 2)).max() < 3e-4


def test_cuts_keep_a_forward_jet_off_the_beam_that_the_recoil_tilts():
    objects = HIGGS_OBJECTS | {"jet": {"particles": "g", "transfer": JET}}
    card = write_higgs_card(objects=objects, hypothesis={"h": {"process": "u u~ > z g, z > e+ e-"}})
    # The Z and the jet move alike across the beams, so the jet has little pT without the recoil.
    events = write_higgs_events({"jet1_pt": 21, "jet1_eta": 0.3, "jet1_phi": -0.1, "jet1_mass": 0, "jet2_pt": -1})
    assert "diverges where g" in run("weigh", card, events).stderr
    assert weigh(card, events, cuts__ptj=1)["h"] > 1e3 * weigh(card, events, cuts__ptj=15)["h"]


def test_explain_needs_no_events():
    (choice,) = hemera("weigh", write_higgs_card(), "--explain")["variables"]
    assert (choice["hypothesis"], choice["final_state"]) == ("h", "e+ e- b b~")
    assert "b~: energy from the mass of h (b b~)" in choice["steps"]


@pytest.mark.parametrize("transfer", [{"shape": "gaussian", "sigma": "0.001*E"}, {"shape": "delta"}], ids=str)
def test_helicities_refer_to_the_frame_of_the_partons(transfer):
    """The longitudinal share of a boosted event lies between those of the two orders of the beams in that frame."""
    momenta = np.array([[0, 70, 20, 30], [0, -10, -20, -30], [0, -60, 0, 0]], dtype=float)
    momenta[:, 0] = np.linalg.norm(momenta, axis=1)
    beam = momenta[:, 0].sum() / 2
    processes = {name: f"u u~ > z{state} g, z > e+ e-" for name, state in (("all", ""), ("long", "{0}"))}
    points = [
        {"momenta": [[beam, 0, 0, side * beam], [beam, 0, 0, -side * beam], *momenta.tolist()]} for side in (1, -1)
    ]
    Path("points.json").write_text(json.dumps({"points": points}))
    squared = {
        name: np.array(hemera("me", text, "--momenta", "points.json")["me2"]) for name, text in processes.items()
    }
    shares = squared["long"] / squared["all"]
    event = {}
    for name, (energy, x, y, z) in zip(("lepton1", "lepton2", "jet1"), momenta, strict=True):
        event |= {f"{name}_px": [x], f"{name}_py": [y], f"{name}_pz": [z * np.cosh(1.5) + energy * np.sinh(1.5)]}
    event |= {"lepton1_charge": [1], "lepton2_charge": [-1], "met_px": [0], "met_py": [0]}
    card = write_higgs_card(
        objects={"lepton": {"particles": "e+ e-"}, "jet": {"particles": "g", "transfer": transfer}},
        hypothesis={name: {"process": text} for name, text in processes.items()},
    )
    found = weigh(card, write_table("events.csv", event), "--accuracy", 0.002)
    assert 0.99 * shares.min() < found["long"][0] / found["all"][0] < 1.01 * shares.max()
