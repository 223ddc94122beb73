"""Decays of generated events, judged by whole decay chains and by closed forms."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from decaying import (
    Sample,
    assert_same_means,
    at_rest,
    direction,
    generated,
    mean_of,
    pulls_between,
    spin_observables,
    write_madspin,
)
from launching import kill_at, needs_mpi, result_on

from support import (
    DATA,
    TOY,
    assert_agree,
    assert_consistent,
    assert_refused,
    generate,
    hemera,
    integrate,
    mass,
    pt,
    read_events,
    read_text,
    read_weights,
    read_xml,
    run,
    shared,
)

LEPTONIC_TOPS = ["t > w+ b, w+ > e+ ve", "t~ > w- b~, w- > mu- vm~"]
ALL_TOPS = ["t > w+ b, w+ > all all", "t~ > w- b~, w- > all all"]
LEPTON_BEAMS = {"collider": {"beams": "ee", "sqrt_s": 500}}
MT, WT, MB, MW, WW, MZ = 173, 1.4915, 4.7, 80.419002, 2.0476, 91.188


def whole_chain(process, chains):
    return ", ".join([process, *(f"({chain})" for chain in chains)])


def shape_of(name, momentum, pole, width):
    """The shares of a mass in the peak, and in each of its tails."""
    offset = (mass(momentum) - pole) / width
    return {f"{name} peak": abs(offset) < 0.5, f"{name} low": offset < -2, f"{name} high": offset > 2}


def top_observables(sample):
    w, top, antitop = sample.sum_of(-11, 12), sample.sum_of(-11, 12, 5), sample.sum_of(13, -14, -5)
    plus, minus = sample.sum_of(-11), sample.sum_of(13)
    helicity = (direction(at_rest(plus, w)) * direction(at_rest(top, w))).sum(1)
    return (
        spin_observables(top, antitop, plus, minus)
        | shape_of("t", top, MT, WT)
        | shape_of("w", w, MW, WW)
        | {"helicity": helicity, "helicity^2": helicity**2, "pt": pt(plus), "mll": mass(plus + minus)}
        | {"threshold": mass(top + antitop) < 2 * MT + 10, "b helicity": sample.rows_of(5)[:, 0, 12]}
    )


def pair_observables(first, second):
    def observables(sample):
        parents = sample.sum_of(*first), sample.sum_of(*second)
        return spin_observables(*parents, sample.sum_of(first[0]), sample.sum_of(second[0]))

    return observables


def compare_with_whole_chain(process, chains, observables, events, of_chain=None, **settings):
    """The scale is fixed, since HT would count the products of the whole chain."""
    settings = {"collider": {"scale": 173}} | settings
    decayed = generated(process, events, decays__chains=chains, **settings)
    whole = generated(whole_chain(process, chains), events, "--seed", 2, **settings | (of_chain or {}))
    assert_same_means(observables, decayed[1], whole[1])
    assert "overweight_decays" not in decayed[0]
    return [(result["sigma_pb"], result["error_pb"]) for result, _ in (decayed, whole)]


@pytest.mark.parametrize(
    ("process", "settings", "events"),
    [
        ("p p > t t~", {}, 20000),
        ("e+ e- > t t~", LEPTON_BEAMS, 10000),
    ],
)
def test_top_pairs_are_those_of_the_whole_chain(process, settings, events):
    decayed, whole = compare_with_whole_chain(process, LEPTONIC_TOPS, top_observables, events, **settings)
    # The whole chain loses the 2% of each of its four peaks that lie outside the windows.
    assert_agree(whole, np.array(decayed) * (2 / np.pi * np.arctan(30)) ** 4, relative=0.01)


@pytest.mark.long
@pytest.mark.parametrize("process", ["p p > t t~", "p p > t t~ j", "p p > t t~ j j"])
def test_spin_correlations_are_exact_at_the_poles(process):
    def observables(sample):
        tops = sample.sum_of(-11, 12, 5), sample.sum_of(13, -14, -5)
        return spin_observables(*tops, sample.sum_of(-11), sample.sum_of(13))

    compare_with_whole_chain(
        process, LEPTONIC_TOPS, observables, 100000, cuts={"ptj": 30, "drjj": 0.4, "bwcutoff": 0.5}
    )


def test_top_pairs_are_those_of_madevents_whole_chain():
    whole = Sample(shared("events/ttbar_dilepton_mt173.lhe.gz"))
    decayed = generated("p p > t t~", 5000, decays__chains=LEPTONIC_TOPS)[1]
    assert_same_means(top_observables, decayed, whole)


def test_the_comparison_notices_decays_without_spin_correlations():
    samples = [
        generated("p p > t t~", 10000, decays={"chains": LEPTONIC_TOPS, "spinmode": mode})[1]
        for mode in ("onshell", "none")
    ]
    first, second = (top_observables(sample) for sample in samples)
    assert pulls_between({"n": first["n1 n2"]}, samples[0].weights, {"n": second["n1 n2"]}, samples[1].weights)["n"] > 6
    for sample in samples:
        np.testing.assert_allclose(mass(sample.sum_of(-11, 12, 5)), MT, rtol=1e-9)
        assert np.std(mass(sample.sum_of(-11, 12))) > WW


W_AND_Z = ["w+ > e+ ve", "z > mu+ mu-"]


@pytest.mark.parametrize(
    ("process", "settings"),
    [
        ("p p > w+ z", {}),
        ("p p > w+{+} z{0}", {}),
        (
            "u g > w+{T} z d",
            {"model__me_frame": [3, 4], "of_chain": {"model__me_frame": [3, 4, 5, 6]}, "cuts__ptj": 200},
        ),
    ],
)
def test_vector_bosons_are_correlated_as_in_the_whole_chain(process, settings):
    compare_with_whole_chain(process, W_AND_Z, pair_observables((-11, 12), (-13, 13)), 8000, **settings)


def test_a_tensor_and_a_majorana_fermion_keep_their_spins():
    def of_tensor(sample):
        pair = sample.sum_of(11, -11)
        lepton = direction(at_rest(sample.sum_of(11), pair))
        return {f"{axis}^{power}": lepton[:, axis] ** power for axis in range(3) for power in (2, 4)}

    def of_majorana(sample):
        return pair_observables((11, 2, -1), (-11, 9000003))(sample)

    settings = {"model__name": str(TOY), "cuts": {}, "collider": {"beams": "ee", "sqrt_s": 700}}
    compare_with_whole_chain(
        "u u~ > y g", ["y > e+ e-"], of_tensor, 6000, **settings | {"cuts": {"ptj": 100}, "collider": {"scale": 400}}
    )
    _, decayed = generated("e+ e- > n n", 6000, decays__chains=["n > e- v+, v+ > u d~", "n > e+ v-"], **settings)
    _, whole = generated("e+ e- > n n, (n > e- v+, v+ > u d~), n > e+ v-", 6000, **settings)
    for sample in (decayed, whole):
        sample.rows[:, 0][sample.rows[:, 0] == -9000003] = 9000003
    assert_same_means(of_majorana, decayed, whole)


def test_a_higgs_boson_entangles_its_products():
    """The planes of the two Z decays are correlated, although the production has no spin to pass on."""
    settings = {"model__parameters": {"MH": 220}, **LEPTON_BEAMS}
    chain = "h > z z, z > e+ e-, z > mu+ mu-"
    _, decayed = generated("e+ e- > h ve ve~", 8000, decays={"chains": [chain], "spinmode": "none"}, **settings)
    _, whole = generated(chain, 8000, model__parameters={"MH": 220})
    assert_same_means(pair_observables((-11, 11), (-13, 13)), decayed, whole)


def test_the_helicities_of_a_w_from_a_top_quark_have_their_closed_form():
    sample = generated("e+ e- > t t~", 20000, decays={"chains": LEPTONIC_TOPS, "bwcutoff": 0.01}, **LEPTON_BEAMS)[1]
    observables = top_observables(sample)
    longitudinal = MT**2 / (MT**2 + 2 * MW**2)
    assert_agree(mean_of(observables["helicity"], sample.weights), ((1 - longitudinal) / 2, 0))
    assert_agree(mean_of(observables["helicity^2"], sample.weights), ((2 - longitudinal) / 5, 0))
    assert set(sample.rows_of(-11)[:, 0, 12]) == {1}
    assert set(sample.rows_of(12, 13)[..., 12].flat) == {-1}


def test_a_decay_to_three_products_is_that_of_the_process():
    decays = {"chains": ["t > b e+ ve"], "spinmode": "onshell"}
    result, decayed = generated("e+ e- > t t~", 6000, decays=decays, **LEPTON_BEAMS)
    width, whole = generated("t > b e+ ve", 6000)

    def masses(sample):
        return shape_of("w", sample.sum_of(-11, 12), MW, WW) | {"mbl": mass(sample.sum_of(5, -11))}

    assert_same_means(masses, decayed, whole)
    sigma = integrate("e+ e- > t t~", "--accuracy", 5e-4, **LEPTON_BEAMS)[0]
    expected = sigma * np.array([width["width_gev"], width["error_gev"]]) / WT
    assert_agree((result["sigma_pb"], result["error_pb"]), expected, relative=1e-3)


def test_cuts_bound_a_decay_that_would_diverge():
    decays = {"chains": ["z > mu+ mu- u u~ / h QED=4"], "spinmode": "none"}
    assert_refused(run("generate", "e+ e- > z h", decays=decays, **LEPTON_BEAMS), "diverges", "mmll")
    cuts = {"mmll": 10, "mmllmax": 40, "mmjj": 20}
    decays = {"chains": ["h > mu+ mu- u u~"], "spinmode": "none", "cuts": cuts}
    result, sample = generated("e+ e- > z h", 3000, decays=decays, **LEPTON_BEAMS)
    assert 10 < mass(sample.sum_of(13, -13)).min() < mass(sample.sum_of(13, -13)).max() < 40
    width, whole = generated("h > mu+ mu- u u~", 3000, cuts=cuts)
    assert_same_means(lambda s: {"mll": mass(s.sum_of(13, -13)), "mjj": mass(s.sum_of(2, -2))}, sample, whole)
    sigma = integrate("e+ e- > z h", "--accuracy", 5e-4, **LEPTON_BEAMS)[0]
    expected = sigma * np.array([width["width_gev"], width["error_gev"]]) / 6.382339e-3
    assert_agree((result["sigma_pb"], result["error_pb"]), expected, relative=2e-3)


def test_a_decay_above_its_ceiling_is_weighted_and_reported():
    """The channels do not follow soft and collinear electron pairs."""
    settings = {"decays__chains": ["z > e+ e- mu+ mu-"], "model__name": "sm-full", "unweighting__overweight": 0}
    done = run("generate", "e+ e- > z h", "--events", 200, "--json", **settings, **LEPTON_BEAMS)
    result, weights = json.loads(done.stdout), Sample("events.lhe.gz").weights
    assert ("above their ceilings" in done.stderr, "has an error of" in done.stderr) == (True, True)
    assert 0 < result["overweight_decays"] == np.count_nonzero(weights > result["sigma_pb"] * (1 + 1e-9))


def ratio_of(process, chains, *words, **settings):
    """The branching ratio, which is exact since the same seed gives the same points."""
    common = ("--accuracy", 0.02, *words)
    return (
        integrate(process, *common, decays__chains=chains, **settings)[0] / integrate(process, *common, **settings)[0]
    )


def test_branching_ratios_have_their_closed_forms():
    masses = {"model__restrict": "no_masses", **LEPTON_BEAMS}
    assert ratio_of("e+ e- > t t~", ALL_TOPS, **LEPTON_BEAMS) == pytest.approx(1, rel=1e-9)
    assert ratio_of("e+ e- > w+ w-", ["w+ > l+ vl", "w- > j j"], **masses) == pytest.approx(2 / 9 * 6 / 9)
    sine = 1 - (MW / MZ) ** 2
    neutrino, lepton, up, down = (1 + (1 - 4 * charge * sine) ** 2 for charge in (0, 1, 2 / 3, 1 / 3))
    total = 3 * neutrino + 3 * lepton + 6 * up + 9 * down
    electron, invisible = lepton / total, 3 * neutrino / total
    for chains, expected in [
        (["z > e+ e-"], electron**2),
        (["z > e+ e-", "z > vl vl~"], 2 * electron * invisible),
        (["z > e+ e-", "z > e+ e-"], electron**2),
        (["z > e+ e-", "z > all all"], 1 - (1 - electron) ** 2),
        (["z > e+ e-", "z > mu+ mu-", "z > vl vl~"], (2 * electron + invisible) ** 2),
    ]:
        assert ratio_of("e+ e- > z z", chains, **masses) == pytest.approx(expected, rel=1e-5), chains


def test_a_decay_table_gives_the_ratios_and_survives_in_the_stored_card():
    table = "DECAY 24 2.0476\n 0.3 2 -11 12\n 0.1 2 -13 14\n 0.6 2 2 -1\n"
    Path("table.dat").write_text(re.sub(r"(?im)^decay +24 .*\n", table, (DATA / "cards/sm.dat").read_text()))
    settings = {"decays__chains": ["w- > l- vl~"], **LEPTON_BEAMS}
    result, sample = generated("e+ e- > w+ w-", 2000, "--param-card", "table.dat", **settings)
    assert result["sigma_pb"] == pytest.approx(0.4 * integrate("e+ e- > w+ w-", **LEPTON_BEAMS)[0], rel=0.02)
    assert_agree(mean_of(sample.rows_of(11, 13)[:, 0, 0] == 11, sample.weights), (0.75, 0))
    first = read_text("events.lhe").split("</header>")[1]
    Path("card.toml").write_text(read_xml("events.lhe").find("header/hemeracard").text)
    hemera("generate", "card.toml", "-o", "events.lhe")
    assert read_text("events.lhe").split("</header>")[1] == first


def test_each_of_two_like_parents_takes_one_line():
    sample = generated("e+ e- > z z", 1000, decays__chains=["z > e+ e-", "z > b b~"], **LEPTON_BEAMS)[1]
    assert_agree(mean_of(sample.rows_of(11)[:, 0, 2] == 3, sample.weights), (0.5, 0))
    assert sample.rows_of(5).shape[1] == 1


def test_events_stay_unweighted_if_only_some_have_the_parent():
    processes = ["e+ e- > w+ w- @1", "e+ e- > z z @2"]
    settings = {"process": processes, "model__restrict": "no_masses", **LEPTON_BEAMS}
    events = generate(processes[0], 4000, decays__chains=["w+ > e+ ve"], **settings)
    pairs, singles = (integrate(process, **LEPTON_BEAMS)[0] for process in processes)
    counts = Counter(event.process for event in events)
    share = pairs / 9 / (pairs / 9 + singles)
    assert counts[1] == pytest.approx(4000 * share, abs=4 * np.sqrt(1000))
    assert np.median([event.weight for event in events]) == pytest.approx(pairs / 9 + singles, rel=0.02)
    assert {(event.process, len(event.pdg)) for event in events} == {(1, 6), (2, 4)}


@pytest.mark.parametrize(
    ("process", "chains", "settings"),
    [
        ("p p > t t~ j", ALL_TOPS, {"model__restrict": "ckm"}),
        ("p p > z", ["z > all all"], {}),
        ("e+ e- > t t~ z, z > ta+ ta-", ALL_TOPS, {"collider": {"beams": "ee", "sqrt_s": 450}}),
        ("u u~ > t t~, t > w+ b", ["w+ > all all", ALL_TOPS[1]], {}),
        ("t > w+ b", ["w+ > all all"], {}),
    ],
)
def test_records_are_consistent(process, chains, settings):
    events = generate(process, 300, "--accuracy", 0.05, decays__chains=chains, **settings)
    for event in events:
        assert_consistent(event)
        assert not np.isin(event.pdg[event.status == 1], [6, -6, 23, 24, -24]).any()


def test_colour_lines_pass_through_octets_sextets_and_junctions():
    chains = ["oct > g g", "six > u u", "six~ > u~ u~", "tri > u~ d~", "tri~ > u d"]
    processes = ["g g > oct oct", "u u~ > six six~", "u u~ > tri tri~"]
    for event in generate(processes[0], 200, model__name=str(TOY), process=processes, decays__chains=chains):
        for place in np.flatnonzero(event.status == 2):
            products = Counter(np.abs(event.colours[event.mothers[:, 0] == place + 1]).flat)
            own = set(np.abs(event.colours[place])) - {0}
            is_junction = abs(event.pdg[place]) == 9000007
            assert {line for line, count in products.items() if line and count == 1} ^ own == (
                set(products) - {0} | own if is_junction else set()
            )


def test_jets_and_further_weights_are_those_of_the_undecayed_run():
    settings = {"weights__scales": [0.5, 1, 2], "accuracy": 0.05}
    plain = generate("p p > t t~ j", 200, **settings)
    weights = read_weights("events.lhe")[1]
    decayed = generate("p p > t t~ j", 200, decays__chains=ALL_TOPS, **settings)
    for before, after in zip(plain, decayed, strict=True):
        np.testing.assert_allclose(after.rows[4], before.rows[4], rtol=1e-8)
        np.testing.assert_allclose(pt(after.momenta[2:4]), pt(before.momenta[2:4]), rtol=1e-8)
    for name, values in read_weights("events.lhe")[1].items():
        np.testing.assert_allclose(values, weights[name], rtol=1e-6)


def test_products_of_a_merged_sample_are_exempt_from_matching():
    settings = {"process": ["p p > t t~ @0", "p p > t t~ j @1"], "merging__xqcut": 30, "accuracy": 0.05}
    events = generate("p p > t t~", 200, decays__chains=ALL_TOPS, **settings)
    for event, element in zip(events, read_xml("events.lhe").iter("scales"), strict=True):
        scales = {int(key.split("_")[-1]) - 1: float(value) for key, value in element.items() if "pt_clust" in key}
        for place in np.flatnonzero(event.status == 1):
            assert (scales[place] == 13000) == (event.mothers[place, 0] > 2)


JOB = ("generate", "p p > t t~", "madspin_card.dat", "--events", 6000, "-o", "events.lhe.gz")


def test_a_seed_fixes_the_bytes_on_any_threads_and_after_a_stop():
    write_madspin(*(f"decay {chain}" for chain in ALL_TOPS))
    hemera(*JOB, "--threads", 1)
    expected = Path("events.lhe.gz").read_bytes()
    kill_at(2e6, "events.lhe.gz.journal", *JOB)
    assert hemera(*JOB, "--threads", 3, "--statistics")["statistics"]["items_from_journal"] > 0
    assert Path("events.lhe.gz").read_bytes() == expected
    before = Sample("events.lhe.gz")
    hemera(*JOB, decays__seed=5)
    after = Sample("events.lhe.gz")
    np.testing.assert_allclose(after.rows_of(6, status=2)[..., 6], before.rows_of(6, status=2)[..., 6], rtol=1e-9)
    assert (after.sum_of(5) != before.sum_of(5)).all()


def test_a_gridpack_decays_its_events_wherever_it_lies():
    shutil.copytree(TOY, "toy")
    settings = {"decays": {"chains": ["y > e+ e-"], "spinmode": "none", "model": {"name": "toy"}}}
    made = hemera("generate", "u u~ > y", "--model", TOY, "--gridpack", "made", **settings)
    shutil.rmtree("toy")
    texts = []
    for old, new in (("made", "first"), ("first", "second")):
        Path(old).rename(new)
        assert hemera("generate", new, "--events", 20, "-o", "events.lhe")["sigma_pb"] == pytest.approx(
            made["sigma_pb"], rel=0.05
        )
        texts.append(read_text("events.lhe"))
    assert (texts[0], Sample("events.lhe").rows_of(11).shape) == (texts[1], (20, 1, 13))


@needs_mpi
def test_ranks_give_the_same_bytes():
    write_madspin(*(f"decay {chain}" for chain in ALL_TOPS))
    hemera("generate", "p p > t t~", "--events", 2000, "-o", "plain.lhe")
    for job in (JOB, ("decay", "madspin_card.dat", "plain.lhe", "-o", "events.lhe.gz")):
        hemera(*job)
        expected = Path("events.lhe.gz").read_bytes()
        result_on(2, *job, "--threads", 1)
        assert Path("events.lhe.gz").read_bytes() == expected


@pytest.mark.parametrize("name", ["events.hepmc3", "events.lhe.gz"])
def test_other_commands_read_decayed_events(name):
    hemera("generate", "p p > t t~", "--events", 50, "-o", name, decays__chains=LEPTONIC_TOPS)
    assert hemera("info", name)["entries"] == 50


def test_a_parent_that_no_event_has_is_passed_over():
    done = run("generate", "e+ e- > mu+ mu-", "--events", 10, decays__chains=["t > undefined b"], **LEPTON_BEAMS)
    assert (done.returncode, "Warning: no event has" in done.stderr) == (0, True)
    assert {len(event.pdg) for event in read_events("events.lhe.gz")} == {4}


@pytest.mark.parametrize(
    ("decays", "words"),
    [
        ({"chains": ["t > w+ x"]}, "unknown particle 'x'"),
        ({"chains": ["t w+ b"]}, "no decay"),
        ({"chains": ["t > w- b"]}, "no diagram"),
        ({"chains": ["t > w+ b, w+ > t b~"]}, "threshold"),
        ({"chains": ["t > w+{0} b"]}, "polarisations"),
        ({"chains": ["t > w+ b @1"]}, "'@'"),
        ({"chains": ["t > w+ b g"]}, "diverges"),
        ({"chains": ["t > b e+ ve mu+ mu-"]}, "at most 4"),
        ({"chain": ["t > w+ b"]}, "decays.chains"),
        ({"chains": ["t > w+ b"], "bwcutoff": 1000}, "bwcutoff"),
        ({"chains": ["t > w+ b"], "ratios": {'"t > j w+"': 1}}, "several particles"),
        ({"chains": ["t > w+ b"], "model": {"parameters": {"MT": 170}}}, "173 GeV"),
    ],
)
def test_faulty_decays_are_refused(decays, words):
    assert_refused(run("generate", "e+ e- > t t~", decays=decays, **LEPTON_BEAMS), words)
