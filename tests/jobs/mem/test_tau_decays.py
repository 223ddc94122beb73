"""Tests the tau decays that `smear` makes, and the densities that `weigh` gives them."""

import numpy as np
import pytest
from scipy import integrate, stats
from tabular import write_table, write_toml
from weighing import columns_of, momenta_of, smear, weigh, write_lhe

from support import mass

TAU = 1.777
OBJECTS = {
    "lepton": {"tau_decays": "e mu", "hardest": 2},
    "tau": {"tau_decays": "hadrons", "hardest": 2},
    "jet": {"particles": "g", "hardest": 1},
}


def leptonic(z):
    return (1 - z) * (5 + 5 * z - 4 * z**2) / 3


def on_shell(spatial, m):
    return np.concatenate([np.sqrt((spatial**2).sum(axis=-1, keepdims=True) + m**2), spatial], axis=-1)


def dot(p, q):
    return p[..., 0] * q[..., 0] - (p[..., 1:] * q[..., 1:]).sum(axis=-1)


def boosted(p, frame):
    u = frame / mass(frame)[..., None]
    energy = u[..., 0] * p[..., 0] + (u[..., 1:] * p[..., 1:]).sum(axis=-1)
    return np.column_stack([energy, p[:, 1:] + u[..., 1:] * ((p[:, 0] + energy) / (u[..., 0] + 1))[:, None]])


def isotropic(random, count):
    return stats.uniform_direction(3).rvs(count, random_state=random)


def simulate_leptons(tau, count, random):
    """Flat three-body phase space (RAMBO), unweighted by the V-A amplitude (P.anti-neutrino)(lepton.neutrino)."""
    raw = [on_shell(isotropic(random, count) * random.gamma(2, size=(count, 1)), 0) for _ in range(3)]
    total = sum(raw)
    lepton, neutrino, antineutrino = (boosted(p, total * [1, -1, -1, -1]) / mass(total)[:, None] for p in raw)
    is_kept = random.uniform(0, 1 / 16, count) < antineutrino[:, 0] * dot(lepton, neutrino)
    return boosted(lepton[is_kept] * TAU, tau)


@pytest.mark.parametrize("size", [3.0, 400.0])
def test_smeared_decays_match_a_direct_simulation(size):
    tau, count, random = on_shell(size * np.array([0.6, 0.0, 0.8]), TAU), 10000, np.random.default_rng(1)
    seen, _ = smear(write_toml("card.toml", objects=OBJECTS), write_lhe([(15, tau)]), "--events", count)
    leptons, hadrons = (momenta_of(seen, name)[np.isfinite(seen[f"{name}_px"])] for name in ("lepton1", "tau1"))
    assert len(leptons) + len(hadrons) == count
    assert stats.binomtest(len(leptons), count, 0.3521).pvalue > 1e-3
    assert set(np.nan_to_num(seen["lepton1_charge"]) + np.nan_to_num(seen["tau1_charge"])) == {-1}
    visible = np.nan_to_num(momenta_of(seen, "lepton1")) + np.nan_to_num(momenta_of(seen, "tau1"))
    np.testing.assert_allclose(seen["met_px"], tau[1] - visible[:, 1], atol=1e-9)

    m = mass(hadrons)[:, None]
    two_body = boosted(on_shell(isotropic(random, len(m)) * (TAU**2 - m**2) / (2 * TAU), m), tau)
    for found, expected in ((leptons, simulate_leptons(tau, 3 * count, random)), (hadrons, two_body)):
        for quantity in (lambda p: p[:, 0], lambda p: p[:, 2], lambda p: p[:, 1:] @ tau[1:] / p[:, 0]):
            assert stats.ks_2samp(quantity(found), quantity(expected)).pvalue > 1e-3
    if size > 100:
        assert integrate.quad(leptonic, 0, 1)[0] == pytest.approx(1)
        assert stats.kstest(leptons[:, 0] / tau[0], lambda z: (5 * z - 3 * z**3 + z**4) / 3).pvalue > 1e-3
        r = (m[:, 0] / TAU) ** 2
        assert stats.kstest((hadrons[:, 0] / tau[0] - r) / (1 - r), "uniform").pvalue > 1e-3


def write_tau_pairs(jet, names, momenta, masses, met):
    """Writes events with one jet, and a positive and a negative object of these names."""
    count = len(met)
    table = columns_of("jet", np.repeat(jet, count, axis=0), 0) | {"met_px": met[:, 0], "met_py": met[:, 1]}
    for name in ("lepton1", "lepton2", "tau1", "tau2"):
        table |= columns_of(name, np.full((count, 4), np.nan), np.nan) | {f"{name}_charge": np.full(count, np.nan)}
    for name, p, m, charge in zip(names, momenta, masses, (1, -1), strict=True):
        table |= columns_of(name, p, m) | {f"{name}_charge": np.full(count, charge)}
    return write_table("events.csv", table)


@pytest.mark.parametrize(
    "kinds",
    [("lepton1", "tau1"), *(pytest.param((f"{k}1", f"{k}2"), marks=pytest.mark.long) for k in ("lepton", "tau"))],
    ids=str,
)
def test_fast_taus_have_the_collinear_transfer_functions(kinds):
    """The weight is that of taus which are seen whole, integrated over their energies with the closed forms."""
    masses = [0.0 if kind.startswith("lepton") else m for kind, m in zip(kinds, (1.23, 0.775), strict=True)]
    visible = [on_shell(np.array([p]), m) for p, m in zip(([120.0, 40, 60], [-30.0, 150, -80]), masses, strict=True)]
    jet, met = on_shell(np.array([[-190.0, -330, 100]]), 0), np.array([70.0, 130.0])
    common = {"met": {"covariance": [3000, 500, 4000]}, "hypothesis": {"h": {"process": "u u~ > ta+ ta- g / z h"}}}

    def weights(objects, names, momenta, masses, met):
        card = write_toml("card.toml", objects=objects, collider={"scale": 300}, **common)
        return weigh(card, write_tau_pairs(jet, names, momenta, masses, met), "--accuracy", 0.001)["h"]

    nodes, node_weights = np.polynomial.legendre.leggauss(40)
    shares, factors = [], []
    for m in masses:
        least = (m / TAU) ** 2
        z = least + (1 - least) * (nodes + 1) / 2
        density = 0.3521 * leptonic(z) if m == 0 else 0.6479 / (1 - least)
        shares.append(z)
        factors.append(node_weights * (1 - least) / 2 * density / z)  # dE T = (E_visible dz / z^2) density / E
    taus = [
        on_shell(p[:, 1:] / z.reshape(-1, 1), TAU)
        for p, z in zip(visible, np.meshgrid(*shares, indexing="ij"), strict=True)
    ]
    whole = {"tau": {"particles": "ta+ ta-"}, "jet": OBJECTS["jet"]}
    undecayed = weights(whole, ("tau1", "tau2"), taus, (TAU, TAU), met + (sum(visible) - sum(taus))[:, 1:3])
    expected = undecayed @ np.outer(*factors).ravel()
    assert weights(OBJECTS, kinds, visible, masses, met[None])[0] == pytest.approx(expected, rel=0.005, abs=0)
