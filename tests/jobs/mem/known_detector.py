"""Simulates a detector with known properties in NumPy, as a judge of `hemera derive`.

Each event has two b quarks, two light quarks, a muon and a neutrino. Further slots hold the radiated jets.
"""

from dataclasses import dataclass

import numpy as np
import pytest

SLOTS = 8
RADIATION_MEAN, RADIATION_POWER, RADIATION_B_SHARE = 1.2, 2.5, 0.1
EFFICIENCY = {"b": 0.95, "other": 0.85}
MET_WIDTH = 15.0
RECOIL_WIDTH = 20.0
SCORE_CUT = 0.6


def response(pt, flavour):
    """The share, mean and width of each Gaussian."""
    slope = 0.9 if flavour == "b" else 1.0
    core = np.sqrt(4 + 0.5 * pt + (0.04 * pt) ** 2)
    return [(0.75, slope * pt, core), (0.25, 0.85 * slope * pt, 2.5 * core)]


def tag_rate(pt, flavour):
    return {"b": 1 / (1 + np.exp(1 - 4 * pt / (pt + 60))), "c": 0.2 + 0 * pt, "other": 0.03 + 0 * pt}[flavour]


@dataclass
class Setup:
    events: int
    seed: int = 1
    least_jets: int = 3
    least_tags: int = 1
    least_met: float = 0.0
    jet_scale: float = 1.0
    muon_resolution: float = 0.03
    is_balance: bool = True
    includes_lost: bool = False
    # The file gets the partons from before the recoil, as a generator stores them, and the jets' directions scatter.
    stores_unboosted: bool = False
    # Jets beyond this |eta| have twice the usual widths.
    forward: float = np.inf


def massless(pt, eta, phi):
    return np.stack([pt * np.cosh(eta), pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)], axis=-1)


def polar(p):
    pt = np.hypot(p[..., 1], p[..., 2])
    return pt, np.arcsinh(p[..., 3] / pt), np.arctan2(p[..., 2], p[..., 1])


def boosted(p, velocity):
    """Boosts by a velocity for each event."""
    gamma = 1 / np.sqrt(1 - (velocity**2).sum(axis=-1))[:, None]
    along = (p[..., 1:] * velocity[:, None]).sum(axis=-1)
    shift = gamma * (gamma / (1 + gamma) * along + p[..., 0])
    return np.concatenate(
        [(gamma * (p[..., 0] + along))[..., None], p[..., 1:] + shift[..., None] * velocity[:, None]], -1
    )


def hard_process(random, events):
    """Returns partons that have no total pT. No two quarks are close, which keeps the matching unambiguous."""
    azimuths = random.uniform(0, 7, (events, 1)) + random.permuted(np.tile(np.arange(5) * 1.25, (events, 1)), axis=1)
    visible = massless(20 + random.gamma(2, 25, (events, 5)), random.normal(0, 1.1, (events, 5)), azimuths)
    x, y = -visible[..., 1:3].sum(axis=1).T
    neutrino = massless(np.hypot(x, y), random.normal(0, 1.1, events), np.arctan2(y, x))
    return np.concatenate([visible, neutrino[:, None]], axis=1)


def with_recoil(random, partons, total_pt):
    total = partons.sum(axis=1)
    zeros = np.zeros((len(partons), 2))
    speed = total[:, 3:] / total[:, :1]
    resting = boosted(partons, np.hstack([zeros, -speed]))
    energy = np.sqrt(resting[..., 0].sum(axis=1) ** 2 + (total_pt**2).sum(axis=1))[:, None]
    moving = boosted(resting, np.hstack([total_pt / energy, zeros[:, :1]]))
    return boosted(moving, np.hstack([zeros, np.tanh(np.arctanh(speed) + random.normal(0, 0.15, speed.shape))]))


def radiation(random, events):
    """Returns pt, eta and phi, with a pT of 0 in the empty slots. The spectrum starts at 15 GeV."""
    shape = (events, SLOTS)
    pt = 15 * random.uniform(0.002, 1, shape) ** (-1 / (RADIATION_POWER - 1))
    exists = np.arange(SLOTS) < random.poisson(RADIATION_MEAN, (events, 1))
    return pt * exists, random.uniform(-2.4, 2.4, shape), random.uniform(-np.pi, np.pi, shape)


def measured_jets(random, pt, eta, setup):
    measured = np.zeros_like(pt)
    for column, flavour in enumerate(["b", "b", "other", "other"]):
        (share, mean, width), (_, tail_mean, tail_width) = response(pt[:, column], flavour)
        is_core = random.random(len(pt)) < share
        widths = np.where(is_core, width, tail_width) * np.where(abs(eta[:, column]) > setup.forward, 2, 1)
        is_found = random.random(len(pt)) < EFFICIENCY[flavour]
        measured[:, column] = is_found * random.normal(np.where(is_core, mean, tail_mean), widths)
    return measured


def tags_and_scores(random, pt, flavours):
    """On each side of the cut, the scores of b jets rise linearly, and all others are flat."""
    rates = np.select([flavours == 5, flavours == 4], [tag_rate(pt, "b"), tag_rate(pt, "c")], tag_rate(pt, "other"))
    tags = random.random(pt.shape) < rates
    place = random.random(pt.shape) ** np.where(flavours == 5, 0.5, 1)
    return tags, np.where(tags, SCORE_CUT + (1 - SCORE_CUT) * place, SCORE_CUT * place)


def simulate(setup):
    """Returns the branches of the selected events."""
    awkward = pytest.importorskip("awkward")
    random, events = np.random.default_rng(setup.seed), setup.events
    codes = np.tile([5, -5, 1, -2, -13, 14], (events, 1))
    codes[::2, 3] = -4
    extra_pt, extra_eta, extra_phi = radiation(random, events)
    extra_pt *= setup.jet_scale
    extras = massless(extra_pt * (extra_pt > 20), extra_eta, extra_phi).sum(axis=1)[:, 1:3]
    before = hard_process(random, events)
    partons = with_recoil(random, before, random.normal(0, RECOIL_WIDTH, (events, 2)) - extras)
    true_pt, true_eta, true_phi = polar(partons)

    scatter = 0.03 * setup.stores_unboosted * random.normal(size=(2, events, 4))
    pt = np.hstack([setup.jet_scale * measured_jets(random, true_pt, true_eta, setup)[:, :4], extra_pt])
    eta = np.hstack([true_eta[:, :4] + scatter[0], extra_eta])
    phi = np.hstack([true_phi[:, :4] + scatter[1], extra_phi])
    flavours = np.hstack([abs(codes[:, :4]), 5 * (random.random((events, SLOTS)) < RADIATION_B_SHARE)])
    tags, scores = tags_and_scores(random, np.maximum(pt, 1), flavours)
    accepted = (pt > 20) & (abs(eta) < 2.4)
    muon_pt = true_pt[:, 4] * random.normal(1, setup.muon_resolution, events)

    met = partons[:, 5, 1:3] + random.normal(0, MET_WIDTH, (events, 2))
    seen = np.hstack([massless(pt, eta, phi)[:, :4], massless(muon_pt, true_eta[:, 4], true_phi[:, 4])[:, None]])
    is_seen = np.hstack([accepted[:, :4], np.ones((events, 1), bool)])[..., None]
    shares = np.where(is_seen, setup.is_balance * (partons[:, :5] - seen), setup.includes_lost * partons[:, :5])
    met += shares.sum(axis=1)[:, 1:3]

    hard = accepted & (pt > 45)
    keep = (hard.sum(axis=1) >= setup.least_jets) & ((accepted & tags).sum(axis=1) >= setup.least_tags)
    keep &= (muon_pt > 40) & (abs(true_eta[:, 4]) < 2.4) & (np.hypot(*met.T) > setup.least_met)
    jets = {"pt": pt, "eta": eta, "phi": phi, "mass": 0 * pt, "btag": tags.astype(np.int32), "btagScore": scores}
    muons = {"pt": muon_pt, "eta": true_eta[:, 4], "phi": true_phi[:, 4], "mass": 0 * muon_pt}
    stored = dict(zip(("pt", "eta", "phi"), polar(before if setup.stores_unboosted else partons), strict=True))

    def lists(fields, present):
        return awkward.unflatten(
            awkward.zip({k: v[keep][present[keep]] for k, v in fields.items()}), present[keep].sum(1)
        )

    return {
        "Jet": lists(jets, accepted),
        "Muon": lists({k: v[:, None] for k, v in muons.items()}, np.ones((events, 1), bool)),
        "Parton": lists(stored | {"pdgId": codes}, np.ones((events, 6), bool)),
        "MET_pt": np.hypot(*met[keep].T),
        "MET_phi": np.arctan2(met[keep, 1], met[keep, 0]),
    }


def write_tree(branches, path="simulation.root"):
    awkward, uproot = pytest.importorskip("awkward"), pytest.importorskip("uproot")
    with uproot.recreate(path) as file:
        file.mktree("Events", {name: awkward.type(array).content for name, array in branches.items()}).extend(branches)
    return path


def card_for(setup):
    jets = f"pt(jet{setup.least_jets}) > 45 and tags(jet) >= {setup.least_tags}"
    return f"""
select = ["count(muon) == 1", "{jets}", "met > {setup.least_met}"]
[parameters]
JES = {setup.jet_scale}
[objects.muon]
particles = "mu+ mu-"
select = "pt > 40 and abs(eta) < 2.4"
[objects.jet]
particles = "j b b~"
select = "pt > 20 and abs(eta) < 2.4"
energy_scale = "JES"
"""
