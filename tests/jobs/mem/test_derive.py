"""`hemera derive` must find a known detector again, in events that a tight selection has sculpted."""

import json
import os
import tomllib
from dataclasses import replace
from pathlib import Path

import known_detector as known
import numpy as np
import pytest

from support import assert_refused, hemera, needs_root, run, shared

pytestmark = needs_root
SMALL = known.Setup(events=1500, least_jets=2)


def derive(setup, *words, branches=None, **settings):
    Path("card.toml").write_text(known.card_for(setup))
    result = hemera("derive", "card.toml", known.write_tree(branches or known.simulate(setup)), *words, **settings)
    return result, tomllib.loads(Path("derived.toml").read_text())


def value_of(formula, **names):
    return eval(str(formula).replace("^", "**"), {"sqrt": np.sqrt, "exp": np.exp, "min": np.minimum} | names)


def gaussians_of(table, pt):
    first = (table.get("fraction", 1), value_of(table["mean"], pt=pt), value_of(table["sigma"], pt=pt))
    if table["shape"] == "gaussian":
        return [first]
    return [first, (1 - first[0], value_of(table["mean2"], pt=pt), value_of(table["sigma2"], pt=pt))]


def greatest_gap(first, second):
    """The Kolmogorov distance between two sums of Gaussians."""
    normal = pytest.importorskip("scipy.stats").norm
    x = np.linspace(0, 400, 2001)
    cumulative = [sum(share * normal.cdf(x, mean, width) for share, mean, width in each) for each in (first, second)]
    return abs(cumulative[0] - cumulative[1]).max()


def radiated_above(radiation, least):
    pt = np.geomspace(*radiation["pt"]["range"], 20001)
    density = value_of(radiation["pt"]["density"], pt=pt)
    return radiation["mean"] * np.trapezoid(density * (pt > least), pt) / np.trapezoid(density, pt)


def assert_is_the_known_detector(card, tolerance):
    """With `tolerance` = 1, the limits suit a sample of about 3000 selected events."""
    jet = card["objects"]["jet"]
    for flavour, table in (("b", jet["transfer"][0]), ("other", jet["transfer"][-1])):
        assert table.get("particles") == {"b": "b b~", "other": None}[flavour]
        for pt in (40.0, 70.0, 130.0):
            assert greatest_gap(gaussians_of(table, pt), known.response(pt, flavour)) < 0.04 * tolerance
        efficiency = value_of(jet["efficiency"][flavour], pt=60.0, eta=1.0)
        assert efficiency == pytest.approx(known.EFFICIENCY[flavour], abs=0.03 * tolerance)
    for flavour, error in (("b", 0.05), ("c", 0.035), ("other", 0.01)):
        for pt in (35.0, 100.0):
            rate = value_of(jet["tag_rates"][flavour], pt=pt, eta=1.0)
            assert rate == pytest.approx(known.tag_rate(pt, flavour), abs=error * tolerance)
    for least, error in ((20, 0.06), (60, 0.15)):
        expected = known.RADIATION_MEAN * ((least / 15) ** (1 - known.RADIATION_POWER) - 0.002) / 0.998
        assert radiated_above(jet["radiation"], least) == pytest.approx(expected, rel=error * tolerance)
    assert jet["radiation"]["flavours"]["b"] == pytest.approx(known.RADIATION_B_SHARE, abs=0.04 * tolerance)
    assert card["met"]["covariance"][0] ** 0.5 == pytest.approx(known.MET_WIDTH, rel=0.04 * tolerance)


def test_the_known_detector_comes_back_through_a_tight_selection():
    result, card = derive(known.Setup(events=11000, least_met=60, jet_scale=1.1), "--plot", "fits.svg")
    assert not result["boost"]
    assert result["held_out"] == result["entries"] // 5 == result["entries"] - result["fitted"]
    assert_is_the_known_detector(card, tolerance=1)
    assert (card["met"]["kind"], card["met"]["includes_lost"]) == ("balance", False)
    [muon] = card["objects"]["muon"]["transfer"]
    assert gaussians_of(muon, 50.0) == [(1, pytest.approx(50, rel=0.002), pytest.approx(1.5, rel=0.05))]
    assert "efficiency" not in card["objects"]["muon"]

    scores = card["objects"]["jet"]["tag_scores"]
    assert scores["cut"] == known.SCORE_CUT
    for flavour, power in (("b", 2), ("other", 1)):
        edges, contents = np.array(scores[flavour]["edges"]), np.array(scores[flavour]["contents"])
        untagged = np.cumsum(contents[edges[1:] <= known.SCORE_CUT])
        expected = (edges[1 : len(untagged) + 1] / known.SCORE_CUT) ** power
        np.testing.assert_allclose(untagged / untagged[-1], expected, atol=0.04)

    chi2, dof = np.sum([(fit["chi2"], fit["dof"]) for fit in result["fits"]], axis=0)
    assert abs(chi2 - dof) < 4 * np.sqrt(2 * dof) + 0.25 * dof, "a fit's own errors add a quarter on other events"
    assert "transfer of jet, b" in Path("fits.svg").read_text()
    for table in card["objects"]["jet"]["transfer"]:
        assert all((width > 0).all() for _, _, width in gaussians_of(table, np.array([0, 1e-3, 1, 7000])))


@pytest.mark.long
def test_many_events_give_the_known_detector_more_closely():
    _, card = derive(known.Setup(events=200000, least_jets=4, least_tags=2), derive__held_out=0)
    assert_is_the_known_detector(card, tolerance=0.6)


@pytest.mark.long
def test_partons_from_before_the_recoil_are_boosted_to_their_objects():
    setup = known.Setup(events=3000, least_jets=2, stores_unboosted=True)
    result, card = derive(setup)
    assert result["boost"]
    assert result["objects"]["muon"]["matched"] > 0.995 * result["objects"]["muon"]["selected"]
    for pt in (40.0, 100.0):
        found = gaussians_of(card["objects"]["jet"]["transfer"][0], pt)
        assert greatest_gap(found, known.response(pt, "b")) < 0.05
    assert gaussians_of(card["objects"]["muon"]["transfer"][0], 70.0)[0][2] == pytest.approx(2.1, rel=0.25)
    pt = np.linspace(0, 200, 2001)
    density = value_of(card["met"]["recoil"]["density"], pt=pt)
    assert pt @ density / density.sum() == pytest.approx(known.RECOIL_WIDTH * np.sqrt(np.pi / 2), rel=0.1)
    _, unboosted = derive(setup, derive__boost=False)
    assert gaussians_of(unboosted["objects"]["muon"]["transfer"][0], 70.0)[0][2] > 3.5


@pytest.mark.parametrize(("is_balance", "includes_lost"), [(True, True), (False, True), (False, False)])
def test_the_convention_of_met_is_recognised(is_balance, includes_lost):
    _, card = derive(replace(SMALL, events=600, is_balance=is_balance, includes_lost=includes_lost))
    assert (card["met"]["kind"] == "balance", card["met"]["includes_lost"]) == (is_balance, includes_lost)


@pytest.mark.long
def test_a_worse_forward_region_gets_a_bin_of_its_own():
    _, card = derive(replace(SMALL, events=3000, forward=1.0))
    central, forward = (table for table in card["objects"]["jet"]["transfer"] if table.get("particles") == "b b~")
    assert central["eta_below"] == pytest.approx(1.0, abs=0.11)
    assert greatest_gap(gaussians_of(forward, 70.0), [(s, m, 2 * w) for s, m, w in known.response(70.0, "b")]) < 0.06


def test_a_precise_lepton_is_exact_and_charm_is_separate_only_on_request():
    setup = replace(SMALL, muon_resolution=0.01)
    objects = derive(setup)[1]["objects"]
    assert objects["muon"]["transfer"][0]["shape"] == "delta"
    assert [table.get("particles") for table in objects["jet"]["transfer"]] == ["b b~", None]
    given = {"shape": "gaussian", "sigma": 1}
    objects = derive(setup, derive__charm=True, objects__muon__transfer=given)[1]["objects"]
    assert gaussians_of(objects["muon"]["transfer"][0], 60.0)[0][2] == pytest.approx(0.6, rel=0.1)
    assert [table.get("particles") for table in objects["jet"]["transfer"]] == ["b b~", "c c~", None]


@pytest.mark.long
def test_weights_count_even_if_they_are_negative():
    """Events of another energy scale are added, and then taken away again by copies with a negative weight."""
    awkward = pytest.importorskip("awkward")
    right, wrong = known.simulate(SMALL), known.simulate(replace(SMALL, events=500, seed=2, jet_scale=1.3))
    parts = [(right, 2e-3), (wrong, 2e-3), (wrong, -2e-3)]
    mixed = {name: awkward.concatenate([part[name] for part, _ in parts]) for name in right}
    mixed["genWeight"] = np.concatenate([np.full(len(part["MET_pt"]), weight) for part, weight in parts])

    def core_mean(**settings):
        card = derive(SMALL, branches=mixed, derive__held_out=0, **settings)[1]
        return sum(share * mean for share, mean, _ in gaussians_of(card["objects"]["jet"]["transfer"][0], 80.0))

    expected = sum(share * mean for share, mean, _ in known.response(80.0, "b"))
    assert core_mean() == pytest.approx(expected, rel=0.02)
    assert core_mean(derive__weight=1) > 1.08 * expected


def test_the_rest_of_the_card_passes_through_and_the_result_repeats():
    os.mkdir("cards")
    os.mkdir("results")
    Path("cards/muon.csv").write_text("x_low,x_high,y_low,y_high,content\n0,1000,-2,2,1\n")
    formula = "mass(jet1 +\n jet2)\t"
    Path("cards/card.toml").write_text(
        known.card_for(SMALL).replace(
            "[objects.jet]", 'transfer = { shape = "histogram", file = "muon.csv" }\n[objects.jet]'
        )
        + 'extra = 0.01\n[derive]\nkeep = "muon.transfer"\n[met]\nkind = "invisible"\n[define]\n"x+" = "e+ mu+"\n'
        + f"[output]\nobservables = {{ m = {json.dumps(formula)} }}\ncopy = ['a\"\\b']\n"
        + '[hypothesis.z]\nprocess = "p p > mu+ vm b b~"\n'
    )
    branches = known.simulate(replace(SMALL, events=500))
    files = [
        known.write_tree({k: v[part] for k, v in branches.items()}, f"{i}.root")
        for i, part in enumerate([slice(99), slice(99, None)])
    ]
    result = hemera("derive", "cards/card.toml", *files, "-o", "results/derived.toml")
    text = Path("results/derived.toml").read_text()
    given, card = tomllib.loads(Path("cards/card.toml").read_text()), tomllib.loads(text)
    for key in ("select", "parameters", "define", "output", "hypothesis", "derive"):
        assert card[key] == given[key]
    assert card["objects"]["muon"]["transfer"] == {"shape": "histogram", "file": "../cards/muon.csv"}
    assert (card["objects"]["jet"]["energy_scale"], card["met"]["kind"]) == ("JES", "invisible")
    assert "extra" not in card["objects"]["jet"]
    assert hemera("weigh", "results/derived.toml", "--explain")["variables"]

    hemera("derive", "cards/card.toml", known.write_tree(branches), "-o", "results/again.toml")
    assert Path("results/again.toml").read_text() == text
    Path("result.json").write_text(json.dumps(result))
    if hemera("devices")["parts"]["report"]:
        hemera("report", "result.json")
        assert "radiation of jet" in Path("report.html").read_text()


def test_few_events_give_simple_forms_and_say_so():
    Path("card.toml").write_text(known.card_for(SMALL))
    done = run("derive", "card.toml", known.write_tree(known.simulate(replace(SMALL, events=60))))
    assert done.returncode == 0 and "plain Gaussian without tails" in done.stderr
    [table] = tomllib.loads(Path("derived.toml").read_text())["objects"]["jet"]["transfer"]
    [(_, mean, width)] = gaussians_of(table, 70.0)
    assert 55 < mean < 72 and 5 < width < 20


def test_a_cut_of_the_file_that_the_card_lacks_is_noticed():
    Path("card.toml").write_text(known.card_for(SMALL).replace("pt > 20", "pt > 10"))
    assert (
        "starts sharply at 20"
        in run("derive", "card.toml", known.write_tree(known.simulate(replace(SMALL, events=700)))).stderr
    )


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"select": "pt(jet1) > 5000"}, ["0 are selected", "loosen"]),
        ({"derive__partons__from": "GenPart"}, ["no field GenPart_pt", "[derive.partons]"]),
        ({"derive__partons__pdg": 211}, ["PDG code 211", "require"]),
        ({"derive__partons__pdg": 15}, ["ta- is not among"]),
        ({"derive__weight": -1}, ["count as 0"]),
        ({"derive__keep": "jet.transfers"}, ["Did you mean 'jet.transfer'"]),
        (
            {
                "derive__radius": 0.001,
                "derive__partons__phi": 9,
                "met__kind": "unused",
                "select": "count(muon) == 1",
                "derive__keep": "jet.radiation",
            },
            ["nothing could be derived"],
        ),
        ({"derive__radios": 1}, ["radius"]),
        ({"objects__jet__tau_decays": "hadrons"}, ["cannot match tau decays"]),
        (
            {"objects__jet__select": "pt > 20 and tag > 0", "select": "count(muon) > 0"},
            ["tightly selected", "tag_rates"],
        ),
    ],
)
def test_bad_input_is_refused(settings, words):
    Path("card.toml").write_text(known.card_for(SMALL))
    assert_refused(
        run("derive", "card.toml", known.write_tree(known.simulate(replace(SMALL, events=150))), **settings), *words
    )
    assert not Path("derived.toml").exists()


def test_the_card_is_not_overwritten():
    Path("card.toml").write_text(known.card_for(SMALL))
    assert run("derive", "card.toml", "absent.root", "-o", "card.toml").returncode == 2
    assert Path("card.toml").read_text() == known.card_for(SMALL)


@pytest.mark.long
def test_showered_top_pairs_give_the_taggers_own_rates():
    """The sample's README gives the tagger's rates: 15% for charm and 1% for light jets."""
    hard_tags = " + ".join(f"if(pt(jet{i}) > 30, tag(jet{i}), 0)" for i in range(1, 11))
    card = known.card_for(known.Setup(0, least_jets=4, least_tags=2))
    Path("card.toml").write_text(card.replace("> 45", "> 30").replace("> 40", "> 25").replace("tags(jet)", hard_tags))
    hemera("derive", "card.toml", shared("showered/mt172.5.root"))
    jet = tomllib.loads(Path("derived.toml").read_text())["objects"]["jet"]
    assert value_of(jet["tag_rates"]["c"], pt=70.0, eta=1.0) == pytest.approx(0.15, abs=0.035)
    assert value_of(jet["tag_rates"]["other"], pt=70.0, eta=1.0) == pytest.approx(0.01, abs=0.008)
    assert jet["tag_scores"]["cut"] == 0.5
    assert {table["shape"] for table in jet["transfer"]} == {"double_gaussian"}


def test_nanoaod_shows_its_leptons_and_warns_of_what_it_cannot_show():
    """The file has 200 events of W + jets. Its LHEPart cannot be boosted to one lepton, and its GenPart need not be."""
    Path("card.toml").write_text(
        'select = "count(lepton) > 0"\n[objects.jet]\nparticles = "j b b~"\nselect = "pt > 20"\n'
        'apart_from = { lepton = 0.4 }\n[objects.lepton]\nparticles = "e+ e- mu+ mu-"\nfrom = ["Electron", "Muon"]\n'
        'select = "pt > 15"\ntransfer = { shape = "gaussian", sigma = 1 }\n'
    )
    events = shared("files/nanoAOD_2015_CMS_Open_Data_ttbar.root")
    done = run("derive", "card.toml", events)
    assert done.returncode == 0 and "cannot fix their boosts" in done.stderr and "'genWeight'" in done.stderr
    is_hard = "floor(GenPart_statusFlags/128) > 2*floor(GenPart_statusFlags/256)"
    partons = {"from": "GenPart", "require": is_hard + " and (GenPart_status == 23 or GenPart_status <= 2)"}
    assert not hemera("derive", "card.toml", events, derive__partons=partons)["boost"]
    [table] = tomllib.loads(Path("derived.toml").read_text())["objects"]["lepton"]["transfer"]
    [(_, mean, width)] = gaussians_of(table, 40.0)
    assert mean == pytest.approx(40, rel=0.02) and 0.2 < width < 1.6
