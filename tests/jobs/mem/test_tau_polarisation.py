"""Taus that decay by their helicities, in `smear`, in the weights and in their normalisation."""

import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from observed_space import integral_of_weights
from scipy import stats
from tabular import first_rows, write_table, write_toml
from test_tau_decays import OBJECTS, TAU, on_shell, write_tau_pairs
from test_taus_and_fakes import CASES, MET, RHO_SHARE, observe, write_case
from weighing import assert_same_weights, generate, momenta_of, smear, weigh, write_lhe

from support import assert_agree, assert_refused, hemera, mass, run

long = pytest.mark.long
PION, RHO = 0.1396, 0.7753


def spectrum(z, m, helicity):
    """The density of a fast negative tau's visible share z of the energy. A visible mass of 0 stands for a lepton."""
    if m == 0:
        return (1 - z) * (5 + 5 * z - 4 * z**2 + helicity * (1 + z - 8 * z**2)) / 3
    r = (m / TAU) ** 2
    power = 1 if m < 0.2 else (1 - 2 * r) / (1 + 2 * r)
    return (1 + helicity * power * (2 * z - 1 - r) / (1 - r)) / (1 - r)


def write_tau(pdg, tau, helicity):
    """Writes an event in which the tau recoils against a gluon."""
    path = Path(write_lhe([(pdg, tau), (21, on_shell(-tau[1:], 0))]))
    path.write_text(path.read_text().replace(" 0 9\n", f" 0 {helicity}\n", 1))
    return path


def write_card(**entries):
    return write_toml("card.toml", **({"objects": OBJECTS, "tau_polarisation": True} | entries))


def visible_products(table):
    return np.nan_to_num(momenta_of(table, "lepton1")) + np.nan_to_num(momenta_of(table, "tau1"))


@pytest.mark.parametrize(("pdg", "helicity"), [(15, -1), (15, 1), (-15, 1)])
def test_smeared_decays_have_the_polarised_spectra(pdg, helicity):
    tau = on_shell(np.array([240.0, 0, 320]), TAU)
    visible = visible_products(smear(write_card(), write_tau(pdg, tau, helicity), "--events", 6000)[0])
    for m in (0, PION, RHO, 1.23):
        z = visible[abs(mass(visible) - m) < 0.01, 0] / tau[0]
        edges = np.linspace((m / TAU) ** 2, 1, 2001)
        areas = np.cumsum(spectrum((edges[1:] + edges[:-1]) / 2, m, helicity * np.sign(pdg)) * np.diff(edges))
        assert stats.kstest(np.interp(z, edges, [0, *areas]), "uniform").pvalue > 1e-3


def test_the_helicity_refers_to_the_frame_of_the_final_state():
    """The tau is at rest in the laboratory, and flies away from the gluon in their common frame."""
    path = Path(write_lhe([(15, np.array([TAU, 0, 0, 0])), (21, np.array([50.0, 50, 0, 0]))]))
    path.write_text(path.read_text().replace(" 0 9\n", " 0 1\n", 1))
    visible = visible_products(smear(write_card(), path, "--events", 3000)[0])
    pions = visible[abs(mass(visible) - PION) < 0.01]
    cosines = -pions[:, 1] / np.linalg.norm(pions[:, 1:], axis=1)
    assert stats.kstest(cosines, lambda c: (1 + c) ** 2 / 4).pvalue > 1e-3


def test_both_formats_of_generated_events_give_their_helicities():
    tables = []
    for name in ("events.lhe", "events.hepmc3"):
        hemera("generate", "u d~ > ta+ vt", "--events", 200, "-o", name)
        tables.append(visible_products(smear(write_card(), name)[0]))
    np.testing.assert_allclose(*tables, rtol=1e-5, atol=1e-4)


@long
def test_the_taus_of_a_higgs_boson_and_of_a_z_boson_have_opposite_correlations():
    """For two pions, the correlation of their energies in the boson's frame is -1/3 with equal helicities."""
    objects = {"tau": {"tau_decays": "hadrons", "hardest": 2, "select": "mass < 0.2"}}
    for process, sign in (("b b~ > h, h > ta+ ta-", -1), ("u u~ > z, z > ta+ ta-", 1)):
        hemera("generate", process, "--events", 20000, "-o", "events.lhe", cuts={"bwcutoff": 1})
        table, _ = smear(write_card(objects=objects, select="count(tau) == 2"), "events.lhe", "--events", 3000)
        first, second = (np.hypot(table[f"tau{i}_px"], table[f"tau{i}_py"]) for i in (1, 2))
        true = true_pt_of_taus("events.lhe")[table["event"].astype(int) - 1]
        is_negative = table["tau1_charge"] < 0
        shares = np.where(is_negative, first, second) / true, np.where(is_negative, second, first) / true
        correlation = np.corrcoef(*(z[true > 20] for z in shares))[0, 1]
        print(f"{process}: {correlation:.3f}")
        assert correlation == pytest.approx(sign / 3, abs=0.06)


def true_pt_of_taus(path):
    rows = [line.split() for line in Path(path).read_text().splitlines()]
    return np.array([np.hypot(float(row[6]), float(row[7])) for row in rows if len(row) == 13 and row[0] == "15"])


@long
@pytest.mark.parametrize("helicity", [-1, 1])
def test_the_mean_visible_energies_are_those_of_pythia(helicity):
    """Pythia has all decay modes with their form factors. One pion, two hadrons and more are compared separately."""
    pythia8 = pytest.importorskip("pythia8")
    pythia = pythia8.Pythia(str(Path(sys.prefix) / "share/Pythia8/xmldoc"), False)
    for line in ("ProcessLevel:all = off", "Print:quiet = on", "TauDecays:mode = 3", "111:mayDecay = off"):
        pythia.readString(line)
    for line in (f"TauDecays:tauPolarization = {helicity}", "310:mayDecay = off", "221:mayDecay = off"):
        pythia.readString(line)
    assert pythia.init()
    tau, shares = on_shell(np.array([0.0, 0, 200]), TAU), {0: [], PION: [], RHO: [], 1.23: []}
    for _ in range(20000):
        pythia.event.reset()
        pythia.event.append(15, 1, 0, 0, *tau[1:], tau[0], TAU)
        assert pythia.next()
        seen = [p for p in pythia.event if p.isFinal() and p.isVisible()]
        is_leptonic = any(abs(p.id()) in (12, 14) for p in pythia.event)
        m = 0 if is_leptonic else (PION, RHO, 1.23)[min(len(seen), 3) - 1]
        shares[m].append(sum(p.e() for p in seen) / tau[0])
    visible = visible_products(smear(write_card(), write_tau(15, tau, helicity), "--events", 20000)[0])
    for m, expected in shares.items():
        found = visible[abs(mass(visible) - m) < 0.01, 0] / tau[0]
        print(f"{m}: {np.mean(found):.3f} for {np.mean(expected):.3f} +- {stats.sem(expected):.3f}")
        # Three fixed masses stand for the continuous spectra of hadrons.
        assert abs(np.mean(found) - np.mean(expected)) < 4 * np.hypot(stats.sem(found), stats.sem(expected)) + 0.02 * (
            m > 0.2
        )


@pytest.mark.parametrize(
    ("process", "kinds", "masses"),
    [
        ("u u~ > ta+{} ta-{} g / a h", ("lepton1", "tau1"), (0, RHO)),
        pytest.param("u u~ > ta+{} ta-{} g / a h", ("tau1", "tau2"), (PION, PION), marks=long),
        pytest.param("b b~ > h > ta+{} ta-{} g", ("tau1", "tau2"), (PION, RHO), marks=long),
    ],
    ids=str,
)
def test_fast_taus_have_the_polarised_collinear_transfer_functions(process, kinds, masses):
    """The weight is that of polarised taus which are seen whole, integrated over their energies with the spectra."""
    visible = [on_shell(np.array([p]), m) for p, m in zip(([120.0, 40, 60], [-30.0, 150, -80]), masses, strict=True)]
    jet, met = on_shell(np.array([[-190.0, -330, 100]]), 0), np.array([70.0, 130.0])

    def weights(names, momenta, masses, met, **entries):
        card = write_card(collider={"scale": 300}, met={"covariance": [3000, 500, 4000]}, **entries)
        return weigh(card, write_tau_pairs(jet, names, momenta, masses, met), "--accuracy", 0.001)

    nodes, node_weights = np.polynomial.legendre.leggauss(40)
    shares = [(m / TAU) ** 2 + (1 - (m / TAU) ** 2) * (nodes + 1) / 2 for m in masses]
    grid = np.meshgrid(*shares, indexing="ij")
    taus = [on_shell(p[:, 1:] / z.reshape(-1, 1), TAU) for p, z in zip(visible, grid, strict=True)]
    choices = {a + b: {"process": process.format(f"{{{a}}}", f"{{{b}}}")} for a, b in product("LR", repeat=2)}
    whole = {"tau": {"particles": "ta+ ta-"}, "jet": OBJECTS["jet"]}
    entries = {"objects": whole, "hypothesis": choices, "tau_polarisation": False}
    undecayed = weights(("tau1", "tau2"), taus, (TAU, TAU), met + (sum(visible) - sum(taus))[:, 1:3], **entries)

    def expected(strength):
        total = 0
        for choice in choices:
            factors = []
            for z, m, letter, sign in zip(shares, masses, choice, (-1, 1), strict=True):
                density = spectrum(z, m, strength * sign * (1 if letter == "R" else -1))
                factors.append(node_weights * (1 - (m / TAU) ** 2) / 2 * (0.6479 if m else 0.3521) * density / z)
            total += undecayed[choice] @ np.outer(*factors).ravel()
        return total

    found = weights(kinds, visible, masses, met[None], hypothesis={"h": {"process": process.format("", "")}})["h"][0]
    print(found / expected(1), expected(0) / expected(1))
    assert found == pytest.approx(expected(1), rel=0.005, abs=0)
    assert abs(expected(0) / expected(1) - 1) > 0.015


def test_the_normalisation_is_the_cross_section_that_smear_accepts():
    objects = {"tau": {"tau_decays": "hadrons", "hardest": 1, "select": "pt > 30"}}
    card = write_card(objects=objects, select="count(tau) == 1", hypothesis={"h": {"process": "u d~ > ta+ vt"}})
    sigma = generate("u d~ > ta+ vt", 20000)
    smeared, acceptance = smear(card, "events.lhe")
    few = write_table("few.csv", first_rows(smeared, 1))
    polarised, plain = (
        hemera("weigh", card, few, normalise=True, normalisation_accuracy=0.005, tau_polarisation=flag)["accepted"]["h"]
        for flag in (True, False)
    )
    print(polarised, plain, sigma * acceptance, sigma * np.sqrt(acceptance / 2e4))
    assert_agree(
        (polarised["sigma_pb"], polarised["error_pb"]), (sigma * acceptance, sigma * np.sqrt(acceptance / 2e4))
    )
    assert polarised["sigma_pb"] < 0.85 * plain["sigma_pb"]


@long
def test_identical_taus_are_counted_once():
    """Hadrons of the mass m / sqrt(2) tell nothing about the spin, and without cuts no decay changes the acceptance."""
    process = "u u~ > z z, z > ta+ ta-"
    objects = {"tau": {"tau_decays": "hadrons", "hardest": 4}}
    hypothesis = {"h": {"process": process, "cuts": {"bwcutoff": 5}}}
    card = write_card(objects=objects, met=MET, select="count(tau) == 4", hypothesis=hypothesis)
    hemera("generate", card, "--hypothesis", "h", "--events", 50, "-o", "events.lhe")
    smeared, _ = smear(card, "events.lhe", "--events", 2)
    events = write_table("few.csv", smeared | {f"tau{i + 1}_mass": np.full(2, TAU / np.sqrt(2)) for i in range(4)})
    assert_same_weights(*(weigh(card, events, tau_polarisation=flag) for flag in (True, False)))
    accepted = [
        hemera("weigh", card, events, normalise=True, normalisation_accuracy=0.01, tau_polarisation=flag)["accepted"]
        for flag in (True, False)
    ]
    assert_agree(*((each["h"]["sigma_pb"], each["h"]["error_pb"]) for each in accepted))


@long
@pytest.mark.parametrize("name", ["drell_yan", "top", "lost_tau"])
def test_weights_integrate_to_the_accepted_cross_section(name):
    """The cuts on pT make the acceptance depend on the polarisation.

    The integral has a true total pT of the size of MET's error, and the generated events have none. That error must
    be small here, or it would move taus across the cut.
    """
    _, counts, tree, _ = CASES[name]
    has_jet = "jet" in counts
    tau = {"select": "pt > 30" if name == "lost_tau" else "pt > 30 and 0.5 < mass < 1"}
    card = write_case(name, met={} if has_jet else {"covariance": [4, 0, 4]}, tau=tau, tau_polarisation=True)
    smeared, accepted = observe(card, 20000, 10000)
    integral = integral_of_weights(card, smeared, tree, 8000, recoil=0 if has_jet else 2)
    integral *= RHO_SHARE ** counts.get("tau", 0)
    print(f"{name}: {integral[0] / accepted[0]:.3f} +- {np.hypot(integral[1], accepted[1]) / accepted[0]:.3f}")
    assert integral[1] < 0.05 * integral[0]
    assert_agree(integral, accepted, errors=3.5, relative=0.01)
    few = write_table("few.csv", first_rows(smeared, 1))
    normalisation = hemera("weigh", card, few, normalise=True, normalisation_accuracy=0.01)["accepted"]["h"]
    assert_agree((normalisation["sigma_pb"], normalisation["error_pb"]), accepted)


@long
def test_a_fit_finds_the_polarisation_of_the_z_boson():
    """The fraction of negative taus that are left-handed is 1/2 + va / (v^2 + a^2), here at tree level."""
    process = "u u~ > z, z > ta+{} ta-{}"
    hypotheses = {name: {"process": process.format("", f"{{{name}}}"), "cuts": {"bwcutoff": 5}} for name in "LR"}
    objects = {"tau": {"tau_decays": "hadrons", "hardest": 2, "select": "mass < 1"}}
    card = write_card(
        objects=objects,
        select="count(tau) == 2",
        met={"kind": "invisible", "covariance": [25, 0, 25], "recoil": {"density": "pt*exp(-pt/8)", "range": [0, 200]}},
        hypothesis=hypotheses,
        normalise=True,
    )
    hemera("generate", process.format("", ""), "--events", 20000, "-o", "events.lhe", cuts={"bwcutoff": 5})
    smear(card, "events.lhe", "--events", 2500)
    weigh(card, "smeared.csv", "--accuracy", 0.05)
    densities = {name: {"shape": "weights", "hypothesis": name} for name in hypotheses}
    densities["all"] = {"shape": "sum", "of": list(hypotheses), "fractions": ["f"]}
    fit = write_toml("fit.toml", density="all", parameters={"f": {"value": 0.5, "limits": [0, 1]}}, densities=densities)
    found = hemera("fit", fit, "weights.csv")["parameters"]["f"]
    ratio = 1 - 4 * 0.22225
    expected = 0.5 + ratio / (1 + ratio**2)
    print(f"{found['value']:.3f} +- {found['error']:.3f} for {expected:.3f}")
    assert abs(found["value"] - expected) < 3 * found["error"] < 0.09


def test_polarisation_is_refused_where_it_has_no_meaning():
    events = write_lhe([(15, on_shell(np.array([30.0, 0, 40]), TAU))])
    done = run("smear", write_card(), events, "-o", "smeared.csv")
    Path(events).unlink()
    assert_refused(done, "no helicity", "tau_polarisation=false")
    assert not Path("smeared.csv").exists()
    hypothesis = {"h": {"process": "u u~ > ta+ ta- g"}}
    card = write_card(hypothesis=hypothesis, met=MET, model={"me_frame": [3, 4]})
    assert_refused(run("weigh", card, "--explain"), "me_frame")
    card = write_card(hypothesis=hypothesis, objects={"tau": {"particles": "ta+ ta-"}})
    assert_refused(run("weigh", card, "--explain"), "tau_decays")
