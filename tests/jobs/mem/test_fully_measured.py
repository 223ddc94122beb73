"""Hypotheses whose particles are all exact objects: their weights, masses that follow the event, and their runs."""

import json
import os
import shutil
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at, needs_mpi, result_on
from tabular import read_table, write_table, write_toml
from weighing import LEPTON, columns_of, weigh

from support import DATA, ROOT, TOY, assert_refused, hemera, mass, needs_root, pt, run, shared

EXAMPLE = ROOT / "examples/weigh/four_leptons.toml"
SQRT_S = 13000.0
CODES = {"e+": -11, "e-": 11, "mu+": -13, "mu-": 13}
STATES = ["e+ e- mu+ mu-", "e+ e- e+ e-", "mu+ mu- mu+ mu-"]
LEPTONS = {"lepton": {"particles": "e+ e- mu+ mu-"}}
HIGGS = "b b~ > h > e+ e- mu+ mu-"
CONTINUUM = "u u~ > e+ e- mu+ mu-"
MASSLESS_B = {"parameters": {"MB": 0}}


def random_momenta(events, particles=4, seed=1):
    """Massless momenta, indexed by event and particle. Their sum has a pT."""
    random = np.random.default_rng(seed)
    size, eta, phi = (random.uniform(*ends, (events, particles)) for ends in ((10, 70), (-2, 2), (-np.pi, np.pi)))
    return size[..., None] * np.stack([np.cosh(eta), np.cos(phi), np.sin(phi), np.sinh(eta)], axis=-1)


def write_leptons(momenta, states, path="events.csv", own_mass=0.0, **others):
    """Writes an event for each final state, which is a text such as "e+ e-". There is no MET unless it is given."""
    codes = np.array([[CODES[name] for name in state.split()] for state in np.broadcast_to(states, len(momenta))])
    table = {}
    for i in range(momenta.shape[1]):
        name = f"lepton{i + 1}"
        table |= columns_of(name, momenta[:, i], own_mass)
        table |= {f"{name}_charge": -np.sign(codes[:, i]), f"{name}_pdgId": codes[:, i]}
    return write_table(path, table | {name: np.broadcast_to(value, len(momenta)) for name, value in others.items()})


def write_card(hypothesis, /, **entries):
    usual = {"model": MASSLESS_B, "objects": LEPTONS, "hypothesis": {"w": hypothesis}}
    return write_toml("card.toml", **(usual | entries))


def incoming_partons(outgoing):
    """The partons meet along the beams in the frame that a transverse boost leaves without pT."""
    total = outgoing.sum(axis=0)
    energy = np.sqrt(total[0] ** 2 - pt(total) ** 2)
    halves = [(energy + sign * total[3]) / 2 for sign in (1, -1)]
    return [half * np.array([*total[:3] / energy, sign]) for half, sign in zip(halves, (1, -1), strict=True)]


def squared_amplitudes(process, points, **parameters):
    Path("points.json").write_text(json.dumps({"points": [{"momenta": np.array(p).tolist()} for p in points]}))
    return np.array(hemera("me", process, "--momenta", "points.json", model__parameters=parameters)["me2"])


def weight_by_lhapdf(outgoing, quark, squares, scale):
    """`squares` holds |M|^2 with the quark from the first beam, and from the second."""
    lhapdf = pytest.importorskip("lhapdf")
    lhapdf.setVerbosity(0)
    lhapdf.pathsPrepend(str(ROOT / "data/pdf"))
    pdf = lhapdf.mkPDF("NNPDF23_lo_as_0130_qed", 0)
    x1, x2 = (2 * abs(p[3]) / SQRT_S for p in incoming_partons(outgoing))
    luminosities = [pdf.xfxQ(code, x1, scale) * pdf.xfxQ(-code, x2, scale) / (x1 * x2) for code in (quark, -quark)]
    # The delta functions of energy and pz give 2 / s. A particle has d^3p / 2E = pT dE dtheta dphi / 2.
    phase_space = (2 * np.pi) ** 4 * 2 / SQRT_S**2 * np.prod(pt(outgoing) / (16 * np.pi**3))
    return np.dot(luminosities, squares) / (2 * x1 * x2 * SQRT_S**2) * phase_space


def expected_weight(outgoing, state, production, quarks, **parameters):
    """Sums over all orders of the objects that fit the final state, as the symmetry factor in |M|^2 asks."""
    names = state.split()
    orders = [list(order) for order in permutations(range(4)) if [names[i] for i in order] == names]
    beams = incoming_partons(outgoing)
    points = [[*pair, *outgoing[order]] for pair in (beams, beams[::-1]) for order in orders]
    squares = squared_amplitudes(f"{production} {state}", points, **parameters).reshape(2, -1).sum(axis=1)
    return sum(weight_by_lhapdf(outgoing, quark, squares, mass(outgoing.sum(axis=0)) / 2) for quark in quarks)


def test_the_example_gives_amplitudes_times_lhapdf():
    momenta = random_momenta(3)
    found = weigh(EXAMPLE, write_leptons(momenta, STATES), objects__lepton__from="lepton")
    assert list(found["status"]) == ["ok"] * 3
    assert not np.any(found["higgs_error"]) and list(found["zz_evaluations"]) == [1, 1, 1]
    for i, (p, state) in enumerate(zip(momenta, STATES, strict=True)):
        higgs = expected_weight(p, state, "b b~ > h >", [5], MB=0, MH=mass(p.sum(axis=0)))
        continuum = expected_weight(p, state, "u u~ >", [2, 4]) + expected_weight(p, state, "d d~ >", [1, 3])
        np.testing.assert_allclose([found["higgs"][i], found["zz"][i]], [higgs, continuum], rtol=1e-7)
        assert found["log_ratio"][i] == pytest.approx(np.log(higgs / continuum), abs=1e-6)


def test_identical_leptons_interfere_as_in_madgraph():
    reference = json.loads((DATA / "more_amplitudes/uux_eeee.json").read_text())
    points = np.array([point["momenta"] for point in reference["points"]])
    card = write_card({"process": reference["process"], "scale": 100}, model={"widths": "all"})
    found = weigh(card, write_leptons(points[:, 2:], STATES[1]))["w"]
    for weight, point in zip(found, reference["points"], strict=True):
        # Four orders of the leptons are the same event.
        expected = 4 * weight_by_lhapdf(np.array(point["momenta"])[2:], 2, [point["me2"], 0], 100)
        assert weight == pytest.approx(expected, rel=1e-7, abs=0)


FAKES = {"particles": "u d", "rate": "0.001 * sqrt(pt)"}
SPECTRUM = {"density": "pt * exp(-pt / 30)", "range": [0, 1000]}
RADIATION = {"mean": 0.4, "pt": SPECTRUM, "eta": {"density": "1", "range": [-3, 3]}}
CROSS_CHECKS = {
    "plain": ({"process": [f"p p > {state}" for state in STATES[:2]]}, {}),
    "decays": ({"process": "u u~ > z z, z > e+ e-", "assignments": "mean", "scan": {"MZ": [90, 93]}}, {}),
    "windows": ({"process": "u u~ > z z, z > e+ e-, z > mu+ mu-", "cuts": {"bwcutoff": 15}}, {}),
    "cuts": ({"process": CONTINUUM, "cuts": {"ptl": 12, "mmll": 30}, "scale": "HT / 2"}, {}),
    "balance": ({"process": CONTINUUM}, {"met": {"covariance": [300, 50, 200]}}),
    "unused": ({"process": CONTINUUM}, {"met": {"kind": "unused", "covariance": [9000, 0, 9000]}}),
    "polarised": ({"process": "u u~ > z{0} z{T}, z > e+ e-"}, {}),
    "antiprotons": ({"process": CONTINUUM}, {"collider": {"beams": "ppbar", "sqrt_s": 900}}),
    "masses": ({"process": CONTINUUM}, {"model": {"name": "sm-full", "parameters": {"MM": 20}}}),
    "masses_in_pt": (
        {"process": CONTINUUM},
        {
            "model": {"name": "sm-full", "parameters": {"MM": 20}},
            "objects": {"lepton": LEPTONS["lepton"] | {"transfer": {"shape": "delta", "variable": "pt"}}},
        },
    ),
    "extra_objects": (
        {"process": "u u~ > e+ e-"},
        {"objects": {"lepton": LEPTONS["lepton"] | {"extra": "1 / pt", "hardest": 3, "efficiency": "1 - 4 / pt"}}},
    ),
    "radiation": (
        {"process": "u u~ > e+ e-"},
        {"objects": {"lepton": LEPTONS["lepton"] | {"radiation": RADIATION}}, "met": {"recoil": SPECTRUM}},
    ),
    "fakes": (
        {"process": "g u > e+ e- u", "fakes": {"lepton": 1}, "cuts": {"ptj": 5}},
        {"objects": {"lepton": LEPTONS["lepton"] | {"fakes": [FAKES]}}},
    ),
}


@pytest.mark.parametrize("case", CROSS_CHECKS)
def test_the_integrating_path_agrees(case):
    """The regular grid goes through the assignments, the mapping and the kernels of an integral, with no variable."""
    hypothesis, entries = CROSS_CHECKS[case]
    card = write_card(hypothesis, **entries)
    states = np.resize([*STATES[:2], "e+ e+ mu+ e-", "e+ e+ e+ mu-"], 40)
    events = write_leptons(random_momenta(40), states, own_mass=3, met_px=np.linspace(-9, 9, 40), met_py=4)
    found, expected = weigh(card, events), weigh(card, events, integration__method="grid")
    assert list(found["status"]) == list(expected["status"])
    assert np.sum(found["status"] == "ok") > 1
    for name in (name for name in found if name == "w" or name.startswith("w_MZ") and not name.endswith("error")):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-9)


def test_a_card_may_mix_exact_and_integrated_hypotheses():
    """The second hypothesis takes the photon for a narrowly smeared jet, which hardly changes the weight."""
    objects = LEPTONS | {"photon": {"particles": "a", "from": "seen"}}
    objects["jet"] = {"particles": "g", "from": "seen", "transfer": {"shape": "gaussian", "sigma": "0.001 * E"}}
    exact = {"process": "u u~ > e+ e- a", "cuts": {"pta": 1}}
    hypotheses = {"first": exact | {"objects": {"jet": "a", "photon": "g"}}, "second": exact}
    output = {"assignments": 2, "momenta": True}
    card = write_toml("card.toml", objects=objects, hypothesis=hypotheses, output=output, met={"kind": "invisible"})
    momenta = random_momenta(4, particles=4)
    states = ["e+ e- e-"] * 3 + ["mu+ e+ e+"]
    events = write_leptons(momenta[:, :3], states, **columns_of("seen", momenta[:, 3], 0), met_px=0, met_py=0)
    found = weigh(card, events)
    assert list(found["status"]) == ["ok"] * 3 + ["no_assignment"]
    assert found["first_evaluations"][0] > 100 and found["second_evaluations"][0] == 2
    for name in ("", "_assignment1_weight", "_parton1_px", "_parton2_pz", "_parton3_energy"):
        np.testing.assert_allclose(found["second" + name], found["first" + name], rtol=0.03)
    for name in ("_assignment1", "_assignment2", "_partons"):
        assert [text.replace("photon", "jet") for text in found["second" + name]] == list(found["first" + name])
    parts = found["second_assignment1_weight"] + found["second_assignment2_weight"]
    np.testing.assert_allclose(parts[:3], found["second"][:3], rtol=1e-14)


def test_a_parameter_of_the_detector_may_be_scanned():
    objects = {"lepton": LEPTONS["lepton"] | {"efficiency": "X"}}
    card = write_card({"process": CONTINUUM}, objects=objects, parameters={"X": 1})
    events = write_leptons(random_momenta(3), STATES[0])
    expected = weigh(card, events)["w"] / 16
    np.testing.assert_allclose(weigh(card, events, hypothesis__w__scan={"X": [0.5]})["w_X_0p5"], expected, rtol=1e-9)


def test_weights_are_normalised():
    card = write_card({"process": "u u~ > e+ e-", "cuts": {"ptl": 8}}, normalisation_accuracy=0.02)
    events = write_leptons(random_momenta(300, particles=2), "e+ e-")
    plain = weigh(card, events)["w"]
    sigma = hemera("weigh", card, events, normalise=True)["accepted"]["w"]["sigma_pb"]
    np.testing.assert_allclose(read_table("weights.csv")["w"], plain * 3.8937966e8 / sigma, rtol=1e-6)


def test_met_is_read_only_if_the_card_uses_it():
    card, momenta = write_card({"process": CONTINUUM}), random_momenta(2)
    assert_refused(run("weigh", card, write_leptons(momenta, STATES[0]), select="met < 20"), "met_pt")
    assert_refused(run("weigh", card, "events.csv", met__covariance=[9, 0, 9]), "met_pt")
    expected = weigh(card, "events.csv")["w"]
    events = write_leptons(momenta, STATES[0], met_pt=[10, 30], met_phi=0)
    assert list(weigh(card, events, select="met < 20")["w"]) == [expected[0], 0]
    assert list(weigh(card, events, output__observables={"x": "pt(MET)"})["x"]) == [10, 30]


def test_final_states_with_and_without_a_delta_function_are_not_added():
    card = write_card({"process": ["u u~ > e+ e-", "u u~ > z z, z > e+ e-, z > vm vm~"]})
    assert_refused(run("weigh", card, "--explain"), "card.toml:3", "such as e+ e-", "covariance")
    assert run("weigh", card, "--explain", met__covariance=[9, 0, 9]).returncode == 0


def toy_model(**couplings):
    """A copy of the toy model, in which some couplings are multiplied by formulas. They may use Q = MY / 100."""
    shutil.copytree(TOY, "toy")
    with open("toy/parameters.py", "a") as file:
        file.write("Q = Parameter(name='Q', nature='internal', type='real', value='MY/100', texname='Q')\n")
    text = Path("toy/couplings.py").read_text()
    for name, factor in couplings.items():
        text = text.replace(f"'{name}', value = '", f"'{name}', value = '({factor})*")
    Path("toy/couplings.py").write_text(text)
    return {"name": "toy"}


def assert_follows(hypothesis, parameter, momenta, state, legs=slice(None), **entries):
    """Checks each event against a card that has the event's mass as a plain parameter."""
    card, events = write_card(hypothesis, **entries), write_leptons(momenta, state)
    found = weigh(card, events, hypothesis__w__follow=parameter)["w"]
    for i, p in enumerate(momenta):
        fixed = weigh(card, events, hypothesis__w__parameters={parameter: mass(p[legs].sum(axis=0))})["w"]
        assert found[i] == pytest.approx(fixed[i], rel=1e-8, abs=0) and found[i] > 0
    return found


def test_a_followed_resonance_may_be_a_written_decay_with_a_window():
    hypothesis = {"process": "u u~ > z h, h > mu+ mu-, z > e+ e-", "cuts": {"bwcutoff": 30}}
    momenta = random_momenta(2, seed=3)
    momenta[:, :2] *= (85 / mass(momenta[:, :2].sum(axis=1)))[:, None, None]
    model = {"name": "sm-full", "parameters": {"MM": 0}}
    assert_follows(hypothesis, "MH", momenta, STATES[0], slice(2, 4), model=model)


def test_a_followed_resonance_interferes_with_the_continuum():
    hypothesis = {"process": "b b~ > e+ e- e+ e-"}
    found = assert_follows(hypothesis, "MH", random_momenta(2), STATES[1])
    mixed = weigh("card.toml", "events.csv", "--precision", "mixed", hypothesis__w__follow="mh")["w"]
    np.testing.assert_allclose(mixed, found, rtol=1e-3)


def test_a_tensor_and_its_couplings_follow():
    model = toy_model(GC_five="cmath.sqrt(Q) + complex(0,1)*MY**2/Lam**2")
    objects = {"lepton": {"particles": "e+ e-"}}
    hypothesis = {"process": "u u~ > y > e+ e- NP=2"}
    assert_follows(hypothesis, "MY", random_momenta(2, particles=2), "e+ e-", model=model, objects=objects)


def test_couplings_that_are_no_common_factor_are_refused():
    model, objects = toy_model(GC_five="Q"), {"lepton": {"particles": "e+ e-"}}
    card = write_card({"process": "u u~ > e+ e- NP<=2", "follow": "MY"}, model=model, objects=objects)
    assert_refused(run("weigh", card, "--explain"), "card.toml:3", "depend on MY in different ways")


@pytest.mark.parametrize(
    ("hypothesis", "entries", "message"),
    [
        ({"follow": "MHiggs"}, {}, "no mass"),
        ({"follow": "WH"}, {}, "no mass"),
        ({"follow": 125}, {}, "follow must be"),
        ({"follow": "MT"}, {}, "the mass of a resonance of the process"),
        ({"follow": "MZ"}, {}, "more than one resonance"),
        ({"process": "b b~ > b b~ QED=2", "objects": {"lepton": "b b~"}, "cuts": {"ptb": 9}}, {}, "t-channel"),
        ({"process": "u u~ > z h", "objects": {"lepton": "z h"}}, {}, "h is an external particle"),
        ({"parameters": {"WH": "auto"}}, {}, "Give it as a number"),
        ({"scale": "MH / 2"}, {}, "sqrt_shat"),
        ({"scan": {"MH": [120, 130]}}, {}, "scanned too"),
        ({"scan": {"X": [2]}}, {"parameters": {"X": 1}}, "changes the detector"),
        ({}, {"normalise": True}, "normalise = false"),
        ({}, {"integration": {"method": "grid"}}, "regular grid"),
        ({}, {"objects": {"lepton": LEPTONS["lepton"] | {"transfer": LEPTON}}}, "transfer function"),
    ],
)
def test_a_mass_that_cannot_follow_is_refused(hypothesis, entries, message):
    card = write_card({"process": HIGGS, "follow": "MH"} | hypothesis, **entries)
    assert_refused(run("weigh", card, "--explain"), "card.toml:", message)


JOB = ("weigh", "card.toml", "events.csv", "-o", "weights.csv", "--statistics")


def prepare_job(events):
    """Writes a job of many work items, in which events that get no weight lie among the others."""
    objects = {"lepton": LEPTONS["lepton"] | {"select": "pt > 12"}}
    hypotheses = {"h": {"process": HIGGS, "follow": "MH", "scan": {"WH": [0.1]}}, "w": {"process": CONTINUUM}}
    write_card({}, objects=objects, hypothesis=hypotheses, select="count(lepton) > 3", output={"copy": ["number"]})
    momenta = random_momenta(events)
    momenta[5::97, 0, 1] = np.nan
    write_leptons(momenta, np.resize([STATES[0]] * 4 + [STATES[1]], events), number=np.arange(events))
    return momenta


def test_a_weight_does_not_depend_on_its_neighbours():
    momenta = prepare_job(1000)
    whole = weigh("card.toml", "events.csv")
    assert set(whole["status"]) == {"ok", "not_selected", "bad_value", "no_assignment"}
    np.testing.assert_array_equal(whole["number"], whole["entry"])
    part = weigh("card.toml", write_leptons(momenta[700::5], STATES[0], number=0))
    for name in ("h", "h_WH_0p1", "w", "status"):
        np.testing.assert_array_equal(part[name], whole[name][700::5])
    # On the peak, the squared propagator is 1 / (M Gamma)^2.
    np.testing.assert_allclose(whole["h_WH_0p1"], whole["h"] * (0.006382339 / 0.1) ** 2, rtol=1e-12)


@needs_mpi
def test_threads_and_ranks_give_the_same_bytes():
    prepare_job(5000)
    assert hemera(*JOB, "--threads", 1)["statistics"]["items_by_rank"][0] < 25
    expected = Path("weights.csv").read_bytes()
    for launch in (lambda: hemera(*JOB, "--threads", 3), lambda: result_on(2, *JOB)):
        os.remove("weights.csv")
        launch()
        assert Path("weights.csv").read_bytes() == expected


def test_a_killed_run_resumes():
    prepare_job(1000)
    header, rows = Path("events.csv").read_text().split("\n", 1)
    Path("events.csv").write_text(header + "\n" + rows * 60)
    whole = hemera(*JOB)["statistics"]["items_by_rank"][0]
    expected = Path("weights.csv").read_bytes()
    os.remove("weights.csv")
    kill_at(2e5, "weights.csv.journal", *JOB)
    assert not Path("weights.csv").exists()
    assert hemera(*JOB)["statistics"]["items_by_rank"][0] < whole
    assert Path("weights.csv").read_bytes() == expected


def test_opencl_gives_the_weights_of_the_cpu():
    prepare_job(300)
    expected, found = (weigh("card.toml", "events.csv", "--backend", backend) for backend in ("cpu", "opencl"))
    assert list(found["status"]) == list(expected["status"])
    for name in ("h", "w"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-8)


@needs_root
def test_four_muons_of_cms():
    """The file has muons of real collisions, and no MET."""
    uproot = pytest.importorskip("uproot")
    path = shared("files/Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root")
    found = weigh(EXAMPLE, path, objects__lepton__from="Muon")
    muons = uproot.open(path)["Events"].arrays(["Muon_pt", "Muon_eta", "Muon_charge"])
    charges = muons["Muon_charge"][(muons["Muon_pt"] > 5) & (abs(muons["Muon_eta"]) < 2.5)].to_list()
    is_candidate = np.array([len(each) == 4 and sum(each) == 0 for each in charges])
    assert is_candidate.sum() > 0
    np.testing.assert_array_equal(found["zz_status"] == "ok", is_candidate)
    # The proton has no b quarks at scales below their mass.
    np.testing.assert_array_equal(found["higgs"] > 0, is_candidate & (found["m4l"] > 8.4))
