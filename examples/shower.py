"""Showers an LHE file with Pythia 8, simulates a simple detector, and writes events with one muon as a ROOT tree.

usage: python shower.py EVENTS.lhe[.gz] OUTPUT.root [options]

The tree `Events` has NanoAOD's layout, with the collections Muon, Jet and Parton. The partons are the final particles
of the hard process, which `hemera derive` needs. The script needs the packages pythia8, numpy, awkward and uproot.
"""

import argparse
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward
import numpy as np
import pythia8
import uproot
from numpy.typing import NDArray

Array = NDArray[np.float64]
Collection = dict[str, Any]

MAX_ETA = 2.4
MUON_PT = 25.0
MUON_EFFICIENCY = 0.95
MUON_RESOLUTION = 0.015
DRESSING_RADIUS = 0.1
JET_RADIUS = 0.4
CLUSTERED_JET_PT = 15.0
STORED_JET_PT = 20.0
MET_RESOLUTION = 12.0
HADRON_PT = 5.0
HADRON_RADIUS = 0.35
# The tag variable is a Gaussian of unit width. These are its means for b and c jets, and it is 0 for others.
TAG_MEANS = {4: 1.29, 5: 3.0}
TAG_CUT = 2.326
# The shower's recoil almost never carries a muon into the acceptance from beyond these limits.
HOPELESS_MUON_PT = 12.0
HOPELESS_MUON_ETA = 2.9


@dataclass
class Smeared:
    """Objects after the detector, as rows of pt, eta, phi and mass, and the change of their total (px, py)."""

    rows: Array
    change: Array


class MuonFilter(pythia8.UserHooks):  # type: ignore[misc]
    """Skips, before the shower, each event whose muon is lost or far outside the acceptance."""

    def __init__(self, random: np.random.Generator) -> None:
        pythia8.UserHooks.__init__(self)
        self.random = random
        self.events = 0

    def canVetoProcessLevel(self) -> bool:
        return True

    def doVetoProcessLevel(self, process: Any) -> bool:
        self.events += 1
        muons = [p for p in process.particles() if p.isFinal() and p.idAbs() == 13]
        if len(muons) != 1 or self.random.random() > MUON_EFFICIENCY:
            return True
        return bool(muons[0].pT() < HOPELESS_MUON_PT or abs(muons[0].eta()) > HOPELESS_MUON_ETA)


def as_rows(momenta: list[Any]) -> Array:
    return np.array([(p.pT(), p.eta(), p.phi(), max(p.mCalc(), 0.0)) for p in momenta]).reshape(-1, 4)


def as_collection(rows: Array, **fields: Any) -> Collection:
    return dict(zip(("pt", "eta", "phi", "mass"), rows.T.astype(np.float32), strict=True)) | fields


def transverse_sum(pt: Array, phi: Array) -> Array:
    return np.array([pt @ np.cos(phi), pt @ np.sin(phi)])


def distances(first: Array, second: Array) -> Array:
    azimuth = (first[:, None, 2] - second[None, :, 2] + np.pi) % (2 * np.pi) - np.pi
    return np.asarray(np.hypot(first[:, None, 1] - second[None, :, 1], azimuth))


def scaled(rows: Array, factors: Array) -> Smeared:
    result = rows.copy()
    result[:, [0, 3]] *= np.maximum(factors, 0.0)[:, None]
    return Smeared(result, transverse_sum(result[:, 0] - rows[:, 0], rows[:, 2]))


def take_dressed_muon(event: Any) -> tuple[Array, int]:
    """Returns the prompt muon with its nearby photons, and its charge. The jets then no longer see these particles."""
    first = next(event[i] for i in range(event.size()) if event[i].idAbs() == 13)
    muon = event[first.iBotCopyId()]
    radiated = [event[i] for i in first.daughterListRecursive()]
    photons = [p for p in radiated if p.isFinal() and p.id() == 22]
    total = pythia8.Vec4()
    for particle in [muon, *(p for p in photons if pythia8.REtaPhi(p.p(), muon.p()) < DRESSING_RADIUS)]:
        total += particle.p()
        particle.statusNeg()
    return as_rows([total]), round(muon.charge())


def smeared_jets(event: Any, finder: Any, scale: float, random: np.random.Generator) -> Smeared:
    finder.analyze(event)
    rows = as_rows([finder.p(i) for i in range(finder.sizeJet())])
    pt = rows[:, 0]
    return scaled(rows, scale * random.normal(1.0, np.sqrt(9 + 0.9 * pt + (0.05 * pt) ** 2) / pt))


def accepted_jets(jets: Array, muon: Array) -> Array:
    apart = distances(jets, muon)[:, 0] >= JET_RADIUS
    kept = jets[(jets[:, 0] > STORED_JET_PT) & (np.abs(jets[:, 1]) < MAX_ETA) & apart]
    return kept[np.argsort(-kept[:, 0])]


def tag_means(jets: Array, particles: list[Any], codes: NDArray[np.int64]) -> Array:
    """A hadron's heaviest quark is the largest of the three digits before the last one of its code."""
    heaviest = np.max([codes // 10 % 10, codes // 100 % 10, codes // 1000 % 10], axis=0)
    is_hadron = (codes > 100) & (codes // 10 % 10 > 0) & (codes < 1_000_000)
    means = np.zeros(len(jets))
    for quark, mean in TAG_MEANS.items():
        hadrons = as_rows([particles[i].p() for i in np.flatnonzero(is_hadron & (heaviest == quark))])
        means[(distances(jets, hadrons[hadrons[:, 0] > HADRON_PT]) < HADRON_RADIUS).any(axis=1)] = mean
    return means


def chance_of_tags(means: Array, least: int) -> float:
    counts: NDArray[np.floating[Any]] = np.ones(1)
    for mean in means:
        rate = 0.5 * math.erfc((TAG_CUT - mean) / math.sqrt(2))
        counts = np.convolve(counts, [1 - rate, rate])
    return float(counts[least:].sum())


def draw_tags(means: Array, counted: NDArray[np.bool_], least: int, random: np.random.Generator) -> Array:
    """Draws the tag variables, given that at least so many of the counted jets are tagged."""
    while True:
        tries = random.normal(means, size=(256, len(means)))
        enough = (tries[:, counted] > TAG_CUT).sum(axis=1) >= least
        if np.any(enough):
            return np.asarray(tries[enough][0])


def partons(process: Any) -> Collection:
    final = [p for p in process.particles() if p.isFinal()]
    codes = np.array([(p.id(), process[p.mother1()].id() if p.mother1() > 4 else 0) for p in final], np.int32)
    return as_collection(as_rows([p.p() for p in final]), pdgId=codes[:, 0], motherPdgId=codes[:, 1])


def observe(pythia: Any, finder: Any, options: argparse.Namespace, random: np.random.Generator) -> Collection | None:
    """The current event as the detector sees it, or None if it is not selected. The cheapest tests come first."""
    true_muon, charge = take_dressed_muon(pythia.event)
    muon = scaled(true_muon, random.normal(1.0, MUON_RESOLUTION, 1))
    if muon.rows[0, 0] <= MUON_PT or abs(muon.rows[0, 1]) >= MAX_ETA:
        return None
    all_jets = smeared_jets(pythia.event, finder, options.jet_scale, random)
    jets = accepted_jets(all_jets.rows, muon.rows)
    counted = jets[:, 0] > options.jet_pt
    if counted.sum() < options.jets:
        return None

    particles = pythia.event.particles()
    codes = np.fromiter(map(pythia8.Particle.idAbs, particles), np.int64)
    means = tag_means(jets, particles, codes)
    boosted_chance = options.boost * chance_of_tags(means[counted], options.tags)
    if random.random() >= boosted_chance:
        return None
    excess = draw_tags(means, counted, options.tags, random) - TAG_CUT
    tags = {"btag": (excess > 0).astype(np.int32), "btagScore": (1 / (1 + np.exp(-excess))).astype(np.float32)}

    candidates = [particles[i] for i in np.flatnonzero(np.isin(codes, (12, 14, 16)))]
    neutrinos = as_rows([p.p() for p in candidates if p.isFinal()])
    met = transverse_sum(neutrinos[:, 0], neutrinos[:, 2]) - muon.change - all_jets.change
    met += random.normal(0.0, MET_RESOLUTION, 2)
    return {
        "weight": np.float32(max(boosted_chance, 1.0)),
        "MET_pt": np.float32(np.hypot(*met)),
        "MET_phi": np.float32(np.arctan2(met[1], met[0])),
        "Muon": as_collection(muon.rows, charge=np.array([charge], np.int32)),
        "Jet": as_collection(jets, **tags),
        "Parton": partons(pythia.process),
    }


def write(events: list[Collection], path: Path) -> None:
    branches: dict[str, Any] = {}
    for name, first in events[0].items():
        values = [event[name] for event in events]
        if isinstance(first, dict):
            flat = awkward.zip({field: np.concatenate([value[field] for value in values]) for field in first})
            branches[name] = awkward.unflatten(flat, [len(value["pt"]) for value in values])
        else:
            branches[name] = np.array(values)
    partial = path.with_name(path.name + ".part")
    with uproot.recreate(partial) as file:
        file.mktree("Events", {name: awkward.type(array).content for name, array in branches.items()})
        file["Events"].extend(branches)
    partial.replace(path)


def start_pythia(events: Path, seed: int, hooks: MuonFilter) -> Any:
    # PYTHIA8DATA, if it is set, takes precedence over this folder.
    pythia = pythia8.Pythia(str(Path(sys.prefix, "share", "Pythia8", "xmldoc")), False)
    settings = ["Beams:frameType = 4", f"Beams:LHEF = {events}", "ParticleDecays:limitTau0 = on", "Print:quiet = on"]
    for setting in [*settings, "Random:setSeed = on", f"Random:seed = {seed}"]:
        pythia.readString(setting)
    pythia.setUserHooksPtr(hooks)
    if not pythia.init():
        raise SystemExit(f"Pythia cannot start from {events}. Is it an LHE file?")
    return pythia


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("events", type=Path, help="an LHE file whose events have one muon")
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jet-scale", type=float, default=1.0, help="the jet energy scale (default 1)")
    parser.add_argument("--jet-pt", type=float, default=30.0, help="the pT above which jets count (default 30)")
    parser.add_argument("--jets", type=int, default=4, help="the least number of jets (default 4)")
    parser.add_argument("--tags", type=int, default=2, help="the least number of tags among them (default 2)")
    parser.add_argument("--selected", type=int, help="stop after this many selected events")
    parser.add_argument(
        "--boost",
        type=float,
        default=1.0,
        help="pass the tag requirement this many times more often. Where that chance would exceed 1, the excess goes"
        " into the branch `weight`, so weighted distributions have no bias (default 1)",
    )
    options = parser.parse_args()
    if options.boost < 1 or options.seed < 1:
        parser.error("--boost and --seed must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    random = np.random.default_rng(options.seed)
    muon_filter = MuonFilter(random)
    pythia = start_pythia(options.events, options.seed, muon_filter)
    # The arguments choose anti-kT, and visible particles of any rapidity with their true masses.
    finder = pythia8.SlowJet(-1, JET_RADIUS, CLUSTERED_JET_PT, 25.0, 2, 2)
    selected: list[Collection] = []
    while len(selected) != options.selected:
        if not pythia.next():
            if pythia.infoPython().atEndOfFile():
                break
        elif event := observe(pythia, finder, options, random):
            event["weight"] *= np.float32(pythia.infoPython().weight())
            selected.append({"event": muon_filter.events - 1} | event)
    if not selected:
        raise SystemExit(f"None of the {muon_filter.events} events was selected.")
    # The weights are relative to their median, so most events of an unweighted sample have the weight 1.
    unit = np.median([abs(event["weight"]) for event in selected])
    write([event | {"weight": event["weight"] / unit} for event in selected], options.output)
    print(f"Selected {len(selected)} of {muon_filter.events} events.")


if __name__ == "__main__":
    main()
