"""Tests what real events need of a detector: efficiencies, tags, own fields, flavours, radiation and recoil."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import kstest, poisson
from weighing import (
    HIGGS,
    HIGGS_EVENT,
    HIGGS_OBJECTS,
    JET,
    LEPTON,
    generate,
    momenta_of,
    smear,
    weigh,
    write_higgs_card,
    write_higgs_events,
)

from support import hemera, pt, run

RADIATION = {
    "mean": 1.2,
    "pt": {"density": "pt^-3", "range": [20, 2000]},
    "eta": {"edges": [-3, 0, 3], "contents": [1, 3]},
}
SCORES = {
    "cut": 0.5,
    "b": {"density": "score^2", "range": [0, 1]},
    "other": {"edges": [0, 0.5, 1], "contents": [9, 1]},
}
JET_IN_PT = {"shape": "gaussian", "variable": "pt", "sigma": "0.12*pt"}
SELECTED = {"objects__jet__select": "pt > 30 and abs(eta) < 2"}


def weights(*changes, **settings):
    return weigh(write_higgs_card(), write_higgs_events(*changes), "--accuracy", 0.002, **settings)["h"]


def near(expected):
    return pytest.approx(expected, rel=0.01, abs=0)


def radiated_density(jet):
    of_pt = 2 * HIGGS_EVENT[f"{jet}_pt"] ** -3 / (20**-2 - 2000**-2)
    return 1.2 * of_pt * (0.25 if HIGGS_EVENT[f"{jet}_eta"] > 0 else 0.25 / 3) / (2 * np.pi)


def test_efficiencies_multiply_the_weight():
    found = weights({}, objects__jet__efficiency={"b": "0.9 - 0.2*abs(eta)/(1 + abs(eta))", "other": 0.1})
    expected = np.prod([0.9 - 0.2 * eta / (1 + eta) for eta in (0.93, 0.64)])
    assert found == near(weights({}) * expected)


def test_a_particle_that_is_not_found_is_lost():
    """With an efficiency e, a lost jet's probability is 1 - e plus e times that of failing the selection."""
    lost = {"hypothesis__h__lost": {"jet": 1}, **SELECTED}
    whole, half, rare = (weights({"jet2_pt": -1}, objects__jet__efficiency=e, **lost) / e for e in (1, 0.5, 1e-6))
    assert rare > 1.2 * whole
    assert half == near((whole + rare) / 2)


def test_tag_rates_follow_the_object():
    found = weights({}, objects__jet__tag_rates={"b": "pt/(pt + 50)", "other": 0.01})
    assert found == near(weights({}) * 95.5 / 145.5 * (1 - 37.75 / 87.75))


def test_scores_count_by_their_density():
    scored = {"jet1_score": 0.9, "jet2_score": 0.3}
    plain = weights({})
    assert weights(scored, objects__jet__tag_scores=SCORES) == near(plain * 3 * 0.9**2 * 3 * 0.3**2)
    with_rates = weights(scored, objects__jet__tag_scores=SCORES, objects__jet__tag_rates={"b": 0.6, "other": 0.1})
    assert with_rates == near(plain * (0.6 * 3 * 0.9**2 / 0.875) * (0.4 * 3 * 0.3**2 / 0.125))


def test_each_object_brings_its_own_resolution():
    own = {"objects__jet__fields": {"Spread": 0.3}, "objects__jet__transfer": JET | {"sigma": "spread*E"}}
    found = weights(*({"jet1_Spread": s, "jet2_Spread": s} for s in (0.1, 0.2)), **own)
    assert found[0] == near(weights({})[0])
    assert found[1] == near(weights({}, objects__jet__transfer=JET | {"sigma": "0.2*E"})[0])


def test_an_energy_scale_is_a_scaled_transfer_function():
    scaled = JET | {"mean": "1.07*E", "sigma": "0.107*E"}
    found = weights({}, parameters={"JES": 1.07}, objects__jet__energy_scale="JES")
    assert found == near(weights({}, objects__jet__transfer=scaled))
    assert found != pytest.approx(weights({}), rel=0.03, abs=0)


def test_leptons_keep_their_flavour():
    flavours = [{"lepton1_pdgId": a, "lepton2_pdgId": b} for a, b in ((-11, 11), (-13, 13), (-11, 13), (0, 0))]
    both = {"objects__lepton__particles": "l+ l-"}
    one = weights({})[0]
    found = weights(*flavours, **both, hypothesis__h__process=HIGGS.replace("e+ e-", "l+ l-"))
    assert list(found) == near([one, one, 0, 2 * one])
    assert list(weights(*flavours, **both)) == near([one] * 4)


def test_the_collection_tells_the_flavour_and_so_the_pairs():
    leptons = {"Electron1": (60, 0, 0, 1), "Electron2": (35, 0.2, 3, -1), "Muon1": (50, 0.5, 0.2, 1)}
    leptons["Muon2"] = (41, 0.4, 3.3, -1)
    keys = ("pt", "eta", "phi", "charge")
    events = write_higgs_events(
        {f"{name}_{key}": x for name, row in leptons.items() for key, x in zip(keys, row, strict=True)}
    )
    kinds = {name: {"particles": f"{p}+ {p}-", "transfer": LEPTON} for name, p in (("Electron", "e"), ("Muon", "mu"))}
    joint = {"lepton": {"particles": "l+ l-", "from": ["Electron", "Muon"], "transfer": LEPTON}}
    apart, together = (
        weigh(write_higgs_card(objects=objects, hypothesis={"h": {"process": "u u~ > e+ e- mu+ mu-"}}), events)["h"]
        for objects in (kinds, joint)
    )
    assert together == pytest.approx(apart, rel=0.05, abs=0)


def test_a_lost_jet_may_come_with_a_radiated_one():
    lost = {"hypothesis__h__lost": {"jet": 1}, "objects__jet__efficiency": 0.3, **SELECTED}
    second = {name.replace("jet2", "jet1"): x for name, x in HIGGS_EVENT.items() if name.startswith("jet2")}
    far = {"hypothesis__h__parameters": {"MH": 190}}
    both, first_only, second_only = weights({}, {"jet2_pt": -1}, second | {"jet2_pt": -1}, **lost, **far)
    selected = 1.2 * (30**-2 - 2000**-2) / (20**-2 - 2000**-2) * 2 / 3
    replaced = first_only * radiated_density("jet2") + second_only * radiated_density("jet1")
    assert replaced > 0.1 * both
    assert weights({}, objects__jet__radiation=RADIATION, **lost, **far) == near(np.exp(-selected) * (both + replaced))


def test_the_recoil_counts_by_its_spectrum():
    """With exact MET, the total pT of the final state and an extra jet is that of MET and all objects."""
    third = {"jet3_pt": 33.0, "jet3_eta": -0.7, "jet3_phi": 1.7, "jet3_mass": 5.0}
    event = HIGGS_EVENT | third
    names = ("lepton1", "lepton2", "jet1", "jet2", "jet3")
    recoil = abs(3.5 + 6.25j + sum(event[f"{name}_pt"] * np.exp(1j * event[f"{name}_phi"]) for name in names))
    card, events = write_higgs_card(met={}), write_higgs_events(third)
    settings = {"accuracy": 0.002, "objects__jet__hardest": 2}
    found = weigh(card, events, met__recoil={"density": "pt*exp(-pt/20)", "range": [0, 1000]}, **settings)["h"]
    assert found == near(weigh(card, events, **settings)["h"] * np.exp(-recoil / 20) / (2 * np.pi * 400))


def test_smeared_events_have_the_radiation_the_recoil_and_the_scores():
    generate(HIGGS, 3000)
    jet = HIGGS_OBJECTS["jet"] | {"hardest": 12, "radiation": RADIATION, "tag_scores": SCORES, "efficiency": 0.8}
    met = {"recoil": {"density": "pt*exp(-pt/20)", "range": [0, 1000]}}
    table, _ = smear(write_higgs_card(objects=HIGGS_OBJECTS | {"jet": jet}, met=met), "events.lhe")
    jets = np.stack([momenta_of(table, f"jet{i}") for i in range(1, 13)])
    scores = np.stack([table[f"jet{i}_score"] for i in range(1, 13)])
    is_radiated = np.stack([table[f"jet{i}_mass"] < 1 for i in range(1, 13)])
    is_b = ~is_radiated & np.isfinite(scores)
    assert is_b.sum() == pytest.approx(0.8 * 6000, abs=4 * np.sqrt(0.16 * 6000) + 10)
    assert np.mean(is_radiated.sum(axis=0) == 0) == pytest.approx(poisson.pmf(0, 1.2), abs=0.034)
    assert kstest(pt(jets[is_radiated]), lambda x: 1 - (20 / x) ** 2).pvalue > 1e-3
    assert kstest(scores[is_b], lambda x: x**3).pvalue > 1e-3
    assert np.mean(scores[is_radiated] > 0.5) == pytest.approx(0.1, abs=0.02)
    total = np.nansum(jets, axis=0) + momenta_of(table, "lepton1") + momenta_of(table, "lepton2")
    recoil = np.hypot(total[:, 1] + table["met_px"], total[:, 2] + table["met_py"])
    assert kstest(recoil, np.vectorize(lambda x: quad(lambda u: u * np.exp(-u / 20) / 400, 0, x)[0])).pvalue > 1e-3


def test_a_selection_that_rests_on_radiation_has_its_poisson_tail():
    """Radiation is drawn softer than the selection, so events with many more jets than it asks for count too."""
    jet = {"particles": "b b~", "transfer": JET_IN_PT, "hardest": 16, "radiation": RADIATION | {"mean": 3}}
    jet |= {"select": "pt > 30"}
    card = write_higgs_card(objects=HIGGS_OBJECTS | {"jet": jet}, normalise=True, normalisation_accuracy=0.015)
    whole, rare = (
        hemera("weigh", card, write_higgs_events({}), select=select)["accepted"]["h"]["sigma_pb"]
        for select in ("count(jet) >= 2", "count(jet) >= 7")
    )
    assert rare / whole == pytest.approx(poisson.sf(4, 3 * (20 / 30) ** 2), rel=0.07)


@pytest.mark.parametrize(
    ("met", "events"),
    [
        ({"includes_lost": False}, 500),
        pytest.param({"includes_lost": False}, 6000, marks=pytest.mark.long),
        pytest.param({"includes_lost": False, "kind": "invisible"}, 6000, marks=pytest.mark.long),
        pytest.param({}, 6000, marks=pytest.mark.long),
    ],
    ids=str,
)
def test_normalised_weights_are_the_density_of_the_smeared_events(met, events):
    """Over events drawn from a density w, the mean of w' / w is 1 for any other density w'."""
    generate(HIGGS, 4 * events)
    usual = {"JES": 1, "jets": 1.2, "found": 0.8, "kick": 20}
    changed = {"JES": 1.05, "jets": 1.8, "found": 0.7, "kick": 17}
    scan = {name: [changed[name] if other == name else usual[name] for other in usual] for name in usual}
    jet = {"particles": "b b~", "transfer": JET_IN_PT, "select": "pt > 30 and abs(eta) < 2.5", "hardest": 10}
    jet |= {"energy_scale": "JES", "efficiency": "found", "radiation": RADIATION | {"mean": "jets"}}
    card = write_higgs_card(
        select="count(jet) >= 2",
        parameters=usual,
        objects=HIGGS_OBJECTS | {"jet": jet | {"apart_from": {"lepton": 0.4}}},
        met=met | {"covariance": [200, 0, 200], "recoil": {"density": "pt*exp(-pt/kick)", "range": [0, 2000]}},
        hypothesis={"h": {"process": HIGGS, "lost": {"jet": 2}, "scan": scan}},
    )
    smear(card, "events.lhe", "--events", events)
    found = weigh(card, "smeared.csv", accuracy=0.1, max_evaluations=1e5, normalise=True, normalisation_accuracy=0.005)
    columns = [name for name in found if name.startswith("h_JES") and not name.endswith("_error")]
    assert len(columns) == 4
    assert np.all(found["h"] > 0)
    for name in columns:
        ratios = found[name] / found["h"]
        assert ratios.std() > 0.1
        assert abs(ratios.mean() - 1) < 4 * np.hypot(ratios.std() / np.sqrt(events), 0.002), name


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"parameters": {"MT": 170}}, "parameter of the model"),
        ({"parameters": {"pt": 1}}, "already has a meaning"),
        ({"parameters": {"a": 1, "A": 2}}, "defined twice"),
        ({"objects__jet__energy_scale": "JES"}, "unknown name 'JES'"),
        ({"objects__jet__energy_scale": 1.1, "objects__jet__transfer": {"shape": "delta"}}, "exact object"),
        ({"objects__jet__efficiency": 1.5}, "from 0 to 1"),
        ({"objects__jet__efficiency": "sqrt(1 - 45/pt)"}, "from 0 to 1"),
        ({"objects__jet__radiation": RADIATION, "objects__jet__select": "abs(phi) > 0.1"}, "cannot use 'phi'"),
        ({"objects__jet__tag_rates": {"b": "pt/70", "other": 0.1}}, "from 0 to 1"),
        ({"objects__jet__tag_scores": SCORES}, "`score` under [branches.jet"),
        ({"objects__jet__fields": {"spread": 0.1}}, "`spread` under [branches.jet"),
        ({"objects__jet__radiation": RADIATION, "objects__jet__extra": 1}, "takes its place"),
        ({"objects__jet__radiation": RADIATION | {"pt": {"density": "pt - 30", "range": [20, 50]}}}, "not negative"),
        ({"objects__jet__radiation": RADIATION | {"eta": {"edges": [0, 1], "contents": [1, 2]}}}, "each bin"),
        ({"met": {"kind": "unused", "recoil": {"density": "pt", "range": [0, 9]}}}, "MET is unused"),
    ],
    ids=str,
)
def test_a_fault_in_the_detector_is_named(settings, words):
    done = run("weigh", write_higgs_card(), write_higgs_events({}), **settings)
    assert done.returncode == 2
    assert words in done.stderr
