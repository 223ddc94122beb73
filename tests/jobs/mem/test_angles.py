"""Objects whose directions are smeared: what `smear` draws, and what `weigh` integrates."""

import numpy as np
import pytest
from observed_space import integral_of_weights
from scipy import stats
from tabular import write_table, write_toml
from test_transfer import COVARIANCE, at_parton_level, lhapdf, write_card
from weighing import (
    HIGGS_OBJECTS,
    JET,
    assert_same_weights,
    columns_of,
    generate,
    momenta_of,
    smear,
    weigh,
    write_higgs_card,
    write_higgs_events,
    write_lhe,
)

from support import ROOT, assert_agree, assert_refused, hemera, mass, pt, run

IN_PT = {"shape": "gaussian", "variable": "pt", "sigma": "0.1*pt"}
TRANSFERS = {
    "exact_energy": {"shape": "delta"},
    "exact_pt": {"shape": "delta", "variable": "pt"},
    "energy": JET,
    "pt": IN_PT,
    "pt_in_range": IN_PT | {"range": ["0.9*measured", "1.15*measured"]},
}


def momentum(transverse, eta, phi, m=0.0):
    parts = np.hypot(transverse * np.cosh(eta), m), *(transverse * f for f in (np.cos(phi), np.sin(phi), np.sinh(eta)))
    return np.stack(parts, axis=-1)


def with_angles(resolution, kinds=("jet",)):
    return HIGGS_OBJECTS | {kind: HIGGS_OBJECTS[kind] | {"angular_resolution": resolution} for kind in kinds}


@pytest.mark.parametrize("name", ["exact_energy", "exact_pt", "pt"])
def test_smeared_angles_are_gaussian(name):
    true = momentum(40, -1.2, 3.1, 4.7)
    jet = {"particles": "b", "hardest": 1, "transfer": TRANSFERS[name], "fields": {"spread": "2/pt"}}
    jet["angular_resolution"] = {"eta": "WIDTH*(0.6 - eta/2)", "phi": "spread"}
    card = write_toml("card.toml", parameters={"WIDTH": 0.1}, objects={"jet": jet})
    table, _ = smear(card, write_lhe([(5, true)]), "--events", 3000)
    seen = momenta_of(table, "jet")
    of_eta = (np.arcsinh(seen[:, 3] / pt(seen)) + 1.2) / 0.12
    of_phi = np.angle((seen[:, 1] + 1j * seen[:, 2]) * np.exp(-3.1j)) / 0.05
    for pulls in (of_eta, of_phi, (of_eta + of_phi) / np.sqrt(2)):
        assert stats.kstest(pulls, "norm").pvalue > 1e-3
    np.testing.assert_allclose(mass(seen), 4.7, rtol=1e-6)
    np.testing.assert_allclose(table["met_py"], true[2] - seen[:, 2], atol=1e-6)
    if name == "pt":
        assert stats.kstest((pt(seen) - 40) / 4, "norm").pvalue > 1e-3
    else:
        kept = pt if name == "exact_pt" else lambda p: p[..., 0]
        np.testing.assert_allclose(kept(seen), kept(true), rtol=1e-8)


@pytest.mark.parametrize("name", TRANSFERS)
def test_weights_agree_with_a_quadrature_over_the_true_direction(name):
    """The resolutions are coarse, so that a wrong Jacobian shows."""
    lhapdf.setVerbosity(0)
    lhapdf.pathsPrepend(str(ROOT / "data/pdf"))
    positron, electron, met = momentum(35, -0.4, -2), momentum(44, -1.6, 1.4), np.array([-12.0, 3.0])
    table = columns_of("ep", positron[None], 0) | columns_of("em", electron[None], 0)
    table |= {"met_px": met[:1], "met_py": met[1:], "em_spread": [0.15]}
    settings = {
        "objects__em__fields": {"spread": "0.01"},
        "objects__em__angular_resolution": {"eta": "0.1 + 0.05*abs(eta) + 3/pt", "phi": "spread*sqrt(100/E)"},
    }
    found = weigh(write_card(TRANSFERS[name]), write_table("events.csv", table), "--accuracy", 5e-4, **settings)

    is_in_pt, is_exact = "pt" in name, "exact" in name
    measured = pt(electron) if is_in_pt else electron[0]
    low, high = (0.9, 1.15) if name == "pt_in_range" else (0.6, 2)
    nodes, widths = np.polynomial.legendre.leggauss(30)
    values = measured * (np.ones(1) if is_exact else low + (high - low) * (nodes + 1) / 2)
    response = 1 if is_exact else stats.norm.pdf(measured, values, 0.1 * values) * widths * measured * (high - low) / 2
    step = 0.1
    value, d_eta, d_phi = np.meshgrid(values, step * np.arange(-15, 16), step * np.arange(-9, 10), indexing="ij")
    eta = -1.6 + d_eta
    tried = momentum(value if is_in_pt else value / np.cosh(eta), eta, 1.4 + d_phi)
    integrand = at_parton_level(positron, tried.reshape(-1, 4), lhapdf.mkPDF("NNPDF23_lo_as_0130_qed", 0))
    integrand = integrand.reshape(eta.shape) * stats.multivariate_normal(met, COVARIANCE).pdf(
        (tried - electron)[..., 1:3]
    )
    integrand *= stats.norm.pdf(d_eta, 0, 0.1 + 0.05 * abs(eta) + 3 / pt(tried))
    integrand *= stats.norm.pdf(d_phi, 0, 0.15 * np.sqrt(100 / tried[..., 0]))
    # This is dE dtheta per d(value) d(eta) for the true particle, divided by the same for the measured one.
    jacobian = 1 if is_in_pt else np.cosh(1.6) / np.cosh(eta)
    expected = np.sum((integrand * jacobian).sum(axis=(1, 2)) * response) * step**2
    assert found["h"][0] == pytest.approx(expected, rel=2e-3, abs=0)


def test_a_vanishing_resolution_gives_the_weights_of_exact_directions():
    events = write_higgs_events({}, {"jet1_eta": 0.7, "lepton2_pt": 44})
    exact = weigh(write_higgs_card(), events, "--accuracy", 0.003)
    objects = with_angles({"eta": 1e-6, "phi": 1e-6}, ("jet", "lepton"))
    assert_same_weights(exact, weigh(write_higgs_card(objects=objects), events, "--accuracy", 0.003))


def test_a_scan_of_the_resolution_agrees_with_runs_of_their_own():
    card = write_higgs_card(parameters={"WIDTH": 0.15}, objects=with_angles({"eta": "WIDTH", "phi": "2*WIDTH"}))
    events = write_higgs_events({}, {"jet1_eta": 0.3})
    found = weigh(card, events, "--accuracy", 0.003, hypothesis__h__scan={"WIDTH": [0.08, 0.22]})
    for width, column in ((0.08, "h_WIDTH_0p08"), (0.22, "h_WIDTH_0p22")):
        alone = weigh(card, events, "--accuracy", 0.003, "--seed", 2, parameters__WIDTH=width)
        assert_same_weights(alone, {"h": found[column], "h_error": found[f"{column}_error"]})
    assert np.all(abs(found["h_WIDTH_0p22"] / found["h_WIDTH_0p08"] - 1) > 0.1)


@pytest.mark.long
@pytest.mark.parametrize("lost", [0, 1])
def test_weights_integrate_to_the_accepted_cross_section(lost):
    objects = {name: {"particles": code, "hardest": 1} for name, code in (("ep", "e+"), ("em", "e-"))}
    objects["ep"] |= {"angular_resolution": {"eta": 0.05, "phi": 0.05}}
    objects["jet"] = {
        "particles": "b b~",
        "hardest": 2 - lost,
        "transfer": IN_PT,
        "select": "pt > 25 and abs(eta) < 1.5",
    }
    objects["jet"] |= {"angular_resolution": {"eta": "0.2 + 4/pt", "phi": 0.15}}
    process = "u u~ > z z, z > e+ e-, z > b b~"
    hypothesis = {"h": {"process": process, "lost": {"jet": lost}}}
    sigma = generate(process, 20000)
    card = write_toml("card.toml", objects=objects, select=f"count(jet) == {2 - lost}", hypothesis=hypothesis)
    smeared, acceptance = smear(card, "events.lhe")
    accepted = sigma * acceptance, sigma * np.sqrt(acceptance * (1 - acceptance) / 20000)
    integral = integral_of_weights(card, smeared, (("ep", "em"), "jet" if lost else ("jet1", "jet2")), 6000)
    print(f"lost = {lost}: {integral[0] / accepted[0]:.3f} +- {np.hypot(integral[1], accepted[1]) / accepted[0]:.3f}")
    assert integral[1] < 0.05 * integral[0]
    assert_agree(integral, accepted, errors=3.5)
    few = write_table("few.csv", {name: column[:1] for name, column in smeared.items()})
    normalisation = hemera("weigh", card, few, normalise=True, normalisation_accuracy=0.005)["accepted"]["h"]
    assert_agree((normalisation["sigma_pb"], normalisation["error_pb"]), accepted)


@pytest.mark.long
def test_a_fit_finds_the_resolution_of_smeared_events():
    """Only the mass of the Z boson tells the resolution."""
    lepton = {"particles": "e+ e-", "select": "pt > 20 and abs(eta) < 2", "transfer": JET | {"sigma": "0.01*E"}}
    lepton["angular_resolution"] = {"eta": "WIDTH", "phi": "WIDTH"}
    process = "u u~ > z, z > e+ e-"
    card = write_toml(
        "card.toml",
        parameters={"WIDTH": 0.11},
        objects={"lepton": lepton},
        select="count(lepton) == 2",
        met={"covariance": [400, 0, 400], "recoil": {"density": "pt*exp(-pt/10)", "range": [0, 300]}},
        hypothesis={"h": {"process": process, "scan": {"WIDTH": [0.07, 0.085, 0.1, 0.115, 0.13]}}},
        normalise=True,
    )
    generate(process, 4000)
    smear(card, "events.lhe", "--events", 1000, parameters__WIDTH=0.095)
    weigh(card, "smeared.csv", "--accuracy", 0.05, max_evaluations=1e5)
    densities = {"h": {"shape": "weights", "hypothesis": "h", "scan": "WIDTH"}}
    parameters = {"WIDTH": {"value": 0.11, "limits": [0.07, 0.13]}}
    found = hemera(
        "fit", write_toml("fit.toml", density="h", parameters=parameters, densities=densities), "weights.csv"
    )
    value, error = (found["parameters"]["WIDTH"][key] for key in ("value", "error"))
    print(f"{value:.4f} +- {error:.4f}")
    assert abs(value - 0.095) < 3 * error < 0.02


@pytest.mark.parametrize(
    ("resolution", "words"),
    [
        (0.05, "a table of two widths"),
        ({"eta": 0.05}, "phi"),
        ({"eta": 0.05, "phi": 0.05, "theta": 0.05}, "theta"),
        ({"eta": 0, "phi": 0.05}, "positive"),
        ({"eta": 0.05, "phi": 3}, "radians"),
        ({"eta": "size", "phi": 0.05}, "unknown name"),
    ],
    ids=str,
)
def test_bad_resolutions_are_refused(resolution, words):
    assert_refused(run("weigh", write_higgs_card(objects=with_angles(resolution)), "--explain"), words)


def test_exact_energies_with_smeared_angles_cannot_meet_exact_conditions():
    lepton = {"particles": "e+ e-", "angular_resolution": {"eta": 0.01, "phi": 0.01}}
    hypothesis = {"process": "u u~ > z, z > e+ e-"}
    card = write_toml("card.toml", objects={"lepton": lepton}, hypothesis={"h": hypothesis})
    assert_refused(run("weigh", card, "--explain"), "Give [met] a covariance")
    met = {"covariance": [100, 0, 100]}
    assert_refused(run("weigh", card, "--explain", met=met, hypothesis__h__narrow="z"), "narrow")
    assert "eta and phi from the angular resolution" in run("weigh", card, "--explain", met=met).stdout
