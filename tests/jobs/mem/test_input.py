"""Tests the input of `weigh`: files of each format, unusable events, and faults in files and cards."""

from pathlib import Path

import numpy as np
import pytest
from tabular import read_table, write_table
from weighing import (
    HIGGS,
    HIGGS_EVENT,
    HIGGS_OBJECTS,
    JET,
    assert_same_weights,
    smear,
    weigh,
    write_higgs_card,
    write_higgs_events,
)

from support import ROOT, hemera, run, shared

uproot = pytest.importorskip("uproot")

NANOAOD_CARD = ROOT / "examples/weigh/nanoaod_ttbar.toml"


def pair(name, quantity):
    return np.array([[HIGGS_EVENT[f"{name}{i}_{quantity}"] for i in (2, 1)]], dtype=float)


def expected_weight():
    return weigh(write_higgs_card(), write_higgs_events({}))["h"]


def test_a_tree_through_a_branch_map_and_back_into_a_tree():
    expected = expected_weight()
    branches = {f"{name}_{key}": pair(name, key) for name in ("lepton", "jet") for key in ("eta", "phi")}
    branches |= {"lep_mev": 1000 * pair("lepton", "pt"), "q": pair("lepton", "charge"), "jet_pt": pair("jet", "pt")}
    branches |= {"jet_m": pair("jet", "mass"), "MET_px": np.array([3.5]), "MET_py": np.array([6.25])}
    branches |= {"run": np.array([1 << 40]), "fired": np.array([True]), "vetoed": np.array([False])}
    with uproot.recreate("events.root") as file:
        file.mktree("reco", branches)
    card = write_higgs_card(
        input={"tree": "reco", "require": "fired and not vetoed"},
        branches={"lepton": {"pt": "lep_mev/1000", "charge": "q"}},
        output={"copy": ["run"], "ratios": {"twice": "2*h"}},
    )
    hemera("weigh", card, "events.root", "-o", "weights.root")
    found = uproot.open("weights.root")["weights"].arrays(library="np")
    assert (found["run"][0], found["status"][0], found["twice"][0]) == (1 << 40, "ok", 2 * found["h"][0])
    np.testing.assert_allclose(found["h"], expected, rtol=1e-6)


def test_lhco_needs_no_branch_map():
    expected = expected_weight()
    rows = ["0 1 0"]
    for i, name in enumerate(("lepton1", "lepton2", "jet1", "jet2"), 1):
        values = [HIGGS_EVENT.get(f"{name}_{key}", 0) for key in ("eta", "phi", "pt", "mass", "charge", "tag")]
        rows.append(" ".join(map(str, [i, 1 if i < 3 else 4, *values, 0, 0, 0])))
    rows.append(f"5 6 0 {np.arctan2(6.25, 3.5)} {np.hypot(6.25, 3.5)} 0 0 0 0 0 0")
    Path("events.lhco").write_text("\n".join(rows) + "\n")
    np.testing.assert_allclose(
        weigh("card.toml", "events.lhco", objects__lepton__from="Electron")["h"], expected, rtol=1e-6
    )


def test_generated_events_are_weighed_and_smeared_alike_from_lhe_and_hepmc3():
    objects = HIGGS_OBJECTS | {"jet": HIGGS_OBJECTS["jet"] | {"select": "pt > 32"}}
    card = write_higgs_card(objects=objects, hypothesis={"h": {"process": HIGGS, "lost": {"jet": 2}}})
    exact = {f"objects__{name}__transfer": {"shape": "delta"} for name in HIGGS_OBJECTS}
    results = []
    for name in ("events.lhe.gz", "events.hepmc3"):
        hemera("generate", HIGGS, "--events", 6, "-o", name)
        results.append((weigh(card, name), smear(card, name)[0]))
    assert_same_weights(results[0][0], results[1][0])
    np.testing.assert_allclose(results[0][1]["jet1_px"], results[1][1]["jet1_px"], rtol=1e-6)
    assert np.isnan(smear(card, name, **exact, met={})[0]["jet2_px"]).any()
    assert_same_weights(results[0][0], weigh(card, "smeared.csv"))


def test_smeared_events_are_the_same_in_csv_and_root():
    hemera("generate", HIGGS, "--events", 20, "-o", "events.lhe")
    card = write_higgs_card(objects=HIGGS_OBJECTS | {"jet": HIGGS_OBJECTS["jet"] | {"select": "pt > 40"}})
    smear(card, "events.lhe")
    hemera("smear", card, "events.lhe", "-o", "smeared.root")
    found = weigh(card, "smeared.root")
    assert set(found["status"]) == {"ok", "too_few_objects"}
    np.testing.assert_array_equal(found["h"], weigh(card, "smeared.csv")["h"])


def test_smear_warns_of_objects_that_it_does_not_write():
    hemera("generate", HIGGS, "--events", 5, "-o", "events.lhe")
    assert run("smear", write_higgs_card(), "events.lhe", objects__jet__hardest=1).stderr.count("`hardest`") == 1


def test_smear_counts_an_unusable_event_and_goes_on():
    done = run(
        "smear",
        write_higgs_card(),
        shared("files/pylhe-testfile-madgraph-2.2.1-Z-fxfx.lhe.gz"),
        objects__jet__particles="j",
    )
    assert (done.returncode, "energy not positive" in done.stderr, " unusable)" in done.stdout) == (0, True, True)


def test_text_is_copied_from_csv():
    events = write_higgs_events({"sample": "=tt, 2018", "event": 7}, {"sample": "zh", "event": 2**53 + 1})
    hemera("weigh", write_higgs_card(), events, output__copy=["sample", "event"])
    found = read_table("weights.csv")
    assert (list(found["sample"]), found["event"][0], set(found["status"])) == (["'=tt, 2018", "zh"], 7, {"ok"})


def test_a_missing_charge_is_noted():
    write_table("events.csv", {name: [value] for name, value in HIGGS_EVENT.items() if "charge" not in name})
    assert "'lepton' no charge" in run("weigh", write_higgs_card(), "events.csv").stderr


@pytest.mark.parametrize("name", ["card.toml", "events.csv", "response.csv"])
def test_no_input_is_replaced(name):
    write_table("response.csv", {"x_low": [0], "x_high": [1], "y_low": [-9], "y_high": [9], "content": [1]})
    files = (write_higgs_card(), write_higgs_events({}))
    assert "would replace" in refusal(
        *files, "-o", name, objects__jet__transfer=[{"shape": "histogram", "file": "response.csv"}]
    )


def test_hadrons_are_left_out_with_a_warning():
    done = run("smear", write_higgs_card(), shared("files/events.eeH.hepmc3.zst"))
    assert (done.returncode, done.stderr.count("no jets of hadrons")) == (0, 1)


def test_the_nanoaod_example():
    path = shared("files/nanoAOD_2015_CMS_Open_Data_ttbar.root")
    found = weigh(NANOAOD_CARD, path, "--accuracy", 0.1)
    tree = uproot.open(path)["Events"].arrays(filter_name=["event", "Muon_*", "Electron_*", "Jet_*"], library="np")
    expected = []
    for i in range(200):
        event = {name: values[i] for name, values in tree.items()}
        is_good = {
            "Muon": event["Muon_pfRelIso04_all"] < 0.25,
            "Electron": event["Electron_cutBased"] >= 2,
        }
        leptons = [
            (eta, phi)
            for name, good in is_good.items()
            for pt, eta, phi in zip(*(event[f"{name}_{key}"][good] for key in ("pt", "eta", "phi")), strict=True)
            if pt > 20 and abs(eta) < 2.4
        ]
        jets = (event["Jet_pt"] > 20) & (np.abs(event["Jet_eta"]) < 4.7)
        for eta, phi in leptons:
            jets &= np.hypot(event["Jet_eta"] - eta, np.angle(np.exp(1j * (event["Jet_phi"] - phi)))) >= 0.4
        expected.append("ok" if len(leptons) == 1 and jets.sum() >= 3 else "not_selected")
    assert (list(found["status"]), list(found["event"])) == (expected, list(tree["event"]))
    assert np.all(np.isfinite(found["log_ratio"]) == (found["status"] == "ok"))


@pytest.mark.parametrize(
    ("name", "entries"),
    [
        ("uproot-issue513.root", 10),
        ("cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root", 10),
        ("uproot-HZZ-zstd.root", 2421),
    ],
)
def test_the_jets_of_delphes_an_rntuple_and_a_flat_tree_need_no_branch_map(name, entries):
    hypothesis = {"h": {"process": "u u~ > b b~"}}
    met = {"kind": "unused", "covariance": [900, 0, 900]}
    card = write_higgs_card(objects={"jet": HIGGS_OBJECTS["jet"] | {"hardest": 2}}, met=met, hypothesis=hypothesis)
    found = weigh(card, shared(f"files/{name}"), "--accuracy", 0.1)
    assert len(found["h"]) == entries
    assert {"ok"} <= set(found["status"]) <= {"ok", "too_few_objects"}
    assert np.all((found["h"] > 0) == (found["status"] == "ok"))


def test_an_unusable_event_gets_a_status_and_the_run_goes_on():
    cases = [
        ({"jet1_pt": "nan"}, "bad_value"),
        ({"met_px": "inf"}, "bad_value"),
        ({"jet1_eta": "n/a"}, "bad_value"),
        ({"jet1_eta": 1e4}, "bad_value"),
        ({"jet2_pt": -99}, "too_few_objects"),
        ({"jet2_pt": "", "jet2_eta": "", "jet2_phi": "", "jet2_mass": ""}, "too_few_objects"),
        ({"jet2_pt": 1, "jet2_mass": 0}, "energy_below_mass"),
        ({"jet2_mass": -999}, "energy_below_mass"),
        ({"jet2_mass": -0.01}, "ok"),
        ({"lepton1_pt": 9000, "jet1_pt": 9000}, "no_solution"),
        ({"lepton2_pt": 5}, "not_selected"),
        ({}, "ok"),
    ]
    events = write_higgs_events(*(change for change, _ in cases))
    done = run("weigh", write_higgs_card(select="pt(lepton2) > 10"), events)
    found = read_table("weights.csv")
    assert (done.returncode, "events.csv:2" in done.stderr, "jet1_pt" in done.stderr) == (0, True, True), done.stderr
    assert list(found["status"]) == [status for _, status in cases]
    assert list(found["h"] > 0) == [status == "ok" for _, status in cases]
    limited = weigh("card.toml", events, "--accuracy", 1e-5, max_evaluations=1e3)
    assert (limited["status"][-1], "no_solution" in limited["status"]) == ("not_converged", False)
    assert abs(limited["h"][-1] - found["h"][-1]) < 4 * limited["h_error"][-1] < found["h"][-1]


def refusal(*words, **settings):
    Path("weights.csv").write_text("earlier")
    done = run("weigh", *words, **settings)
    assert (done.returncode, done.stdout, Path("weights.csv").read_text()) == (2, "", "earlier"), done.stderr
    return done.stderr


def test_a_missing_branch_is_named_with_the_nearest():
    message = refusal(NANOAOD_CARD, shared("files/nanoAOD_2015_CMS_Open_Data_ttbar.root"), branches__Jet__pt="Jet_ptt")
    assert all(word in message for word in ("Jet_ptt", "Jet_pt'", "nanoAOD_2015")), message
    write_table("events.csv", {name.replace("met_py", "met_y"): [value] for name, value in HIGGS_EVENT.items()})
    assert all(word in refusal(write_higgs_card(), "events.csv") for word in ("events.csv", "met_py", "met_y"))


def test_a_truncated_file_is_named_and_its_work_is_kept():
    hemera("generate", HIGGS, "--events", 300, "-o", "events.lhe")
    whole = Path("events.lhe").read_bytes()
    Path("events.lhe").write_bytes(whole[: whole.rindex(b"\n", 0, whole.rindex(b"</event>") - 1) + 1])
    assert all(word in refusal(write_higgs_card(), "events.lhe") for word in ("events.lhe", "ends inside an event"))
    Path("events.lhe").write_bytes(whole)
    assert hemera("weigh", "card.toml", "events.lhe", "--statistics")["statistics"]["items_from_journal"] > 0


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"acuracy": 0.1}, "Did you mean 'accuracy'"),
        ({"process": HIGGS}, "[hypothesis.NAME]"),
        ({"hypothesis__h__process": "u u~ > z h"}, "z becomes no object"),
        ({"hypothesis__h__process": "e+ e- > b b~"}, "hadron beams"),
        ({"hypothesis__h__lost": {"jets": 1}}, "Did you mean 'jet'"),
        ({"hypothesis__h__scan": {"MH": [120]}, "hypothesis__h__grid": {"MH": [120]}}, "if there is a `scan`"),
        ({"hypothesis__h__lost": {"jet": 1}, "hypothesis__h__assignments": "mean"}, "may be lost"),
        ({"objects__jet__hardest": 1}, "`hardest` of 1"),
        ({"hypothesis__h__narrow": "t"}, "resonances of the process"),
        ({"hypothesis__h__scan": {"MH": [120, 125], "MZ": [90]}}, "as long as"),
        ({"hypothesis__h__scan": {"MHH": [120]}}, "MHH"),
        ({"objects__jet__transfer": JET | {"sigma": "0.1*Energy"}}, "unknown name 'Energy'"),
        ({"objects__jet__transfer": JET | {"sigma": "-1"}}, "Make it positive"),
        ({"objects__jet__transfer": JET | {"eta_below": 2}}, "at every eta"),
        (
            {"objects__jet__transfer": {"shape": "formula", "density": "exp(-abs(measured - E))", "sigma": 1}},
            "Normalise it",
        ),
        ({"met__covariance": [1, 5, 1]}, "positive definite"),
        ({"met__covariance": "file"}, "met_covxx"),
        ({"objects__jet__select": "tag > 0"}, "Give it `tag_rates`"),
        ({"select": "pt(muon) > 3"}, "no object 'muon'"),
        ({"output__ratios": {"r": "h/g"}}, "no weight 'g'"),
        ({"output__ratios": {"status": "h"}}, "two columns"),
        ({"branches__jets__pt": "x"}, "no object is read from 'jets'"),
        ({"version": 2}, "newer Hemera"),
    ],
    ids=str,
)
def test_a_fault_in_the_card_is_named(settings, words):
    assert words in refusal(write_higgs_card(), write_higgs_events({}), **settings)


def test_a_normalisation_needs_the_covariance_of_met_as_numbers():
    events = write_higgs_events({"met_covxx": 200, "met_covxy": 0, "met_covyy": 200})
    assert "covariance of MET as numbers" in refusal(write_higgs_card(normalise=True), events, met__covariance="file")
