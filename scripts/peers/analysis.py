"""Times the steps of an analysis on a double Crystal Ball and a Bernstein background, in Hemera and RooFit.

Hemera's time is the CPU time of its whole process. RooFit's is that of its minimiser alone, with built-in shapes.
"""

import tempfile
import tomllib
from argparse import Namespace
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from peers.fitters import Data
from peers.results import Case, Sample
from peers.roofit_analysis import Analysis
from peers.running import ROOT, Timer, children_seconds, in_turn, is_installed, json_of

CARDS = {
    "Hemera": ROOT / "examples/fit/crystal_ball_bernstein.toml",
    "Hemera, formulas": ROOT / "examples/fit/crystal_ball_bernstein_formulas.toml",
}
CASES = FIT, MINOS, PROFILE, TOYS = ["fit", "fit and MINOS", "fit and profile", "fit and toys"]
MINOS_OF = ["mean", "sigma", "n_sig"]
PROFILE_OF = "n_sig"
PROFILE_POINTS = np.linspace(48_300, 51_300, 21).tolist()
# The largest differences from RooFit that pass. Those of values are in errors, and the others are relative.
TOLERANCES = {"values": 0.02, "errors": 0.02, "minos": 0.02, "profile": 0.02}


@cache
def events() -> Data:
    """Draws 100 000 events, half of them in the peak, by inverting the distribution on a fine grid."""
    x = np.linspace(100, 160, 600_001)
    t, u = (x - 125) / 1.5, (x - 100) / 60

    def side(distance: Data, alpha: float, n: float) -> Data:
        core = np.exp(-(np.clip(distance, 0, alpha) ** 2) / 2)
        return np.asarray(core * (1 + alpha / n * np.maximum(distance - alpha, 0)) ** -n)

    signal = side(-t, 1.2, 4) * side(t, 1.6, 5)
    background = (1 - u) ** 3 + 0.6 * 3 * u * (1 - u) ** 2 + 0.4 * 3 * u**2 * (1 - u) + 0.3 * u**3
    cumulative = np.cumsum(0.5 * signal / signal.sum() + 0.5 * background / background.sum())
    return np.asarray(np.interp(np.random.default_rng(1).random(100_000), cumulative, x))


@dataclass
class Judged:
    """What RooFit found in its last round. It stays empty if RooFit is absent."""

    estimates: dict[str, tuple[float, float]] = field(default_factory=dict)
    minos: dict[str, list[float]] = field(default_factory=dict)
    profile: list[float] = field(default_factory=list)


def roofit_sample(options: Namespace, job: str, judged: Judged) -> Sample:
    analysis = Analysis(tomllib.loads(CARDS["Hemera"].read_text()), events())
    analysis.fit()
    # MINOS fails from where RooFit's usual fit ends, so all further steps start at the refined minimum.
    judged.estimates = analysis.refine()
    if job == MINOS:
        judged.minos = analysis.minos(MINOS_OF)
    if job == PROFILE:
        judged.profile = analysis.profile(PROFILE_OF, PROFILE_POINTS)
    if job != TOYS:
        return {"seconds": analysis.seconds}
    before = analysis.seconds
    analysis.fit_toys(options.peer_toys)
    seconds = before + (analysis.seconds - before) * options.toys / options.peer_toys
    return {"seconds": seconds, "toys": options.peer_toys}


def differences(result: dict[str, Any], judged: Judged) -> Sample:
    """Returns the largest difference of each kind between Hemera's result and RooFit's."""
    ours = result["parameters"]
    found = {
        "values": [(ours[name]["value"] - value) / error for name, (value, error) in judged.estimates.items()],
        "errors": [ours[name]["error"] / error - 1 for name, (_, error) in judged.estimates.items()],
        "minos": [ours[name]["minos"][i] / ends[i] - 1 for name, ends in judged.minos.items() for i in (0, 1)],
    }
    if judged.profile:
        rises = np.array(result["profiles"][PROFILE_OF]["delta_nll"], dtype=float)
        found["profile"] = ((rises - judged.profile) / np.maximum(judged.profile, 0.5)).tolist()
    return {kind: float(np.abs(numbers).max()) for kind, numbers in found.items() if numbers}


def job_flags(options: Namespace, job: str) -> list[object]:
    scan = f"{{range = [{PROFILE_POINTS[0]}, {PROFILE_POINTS[-1]}], points = {len(PROFILE_POINTS)}}}"
    flags: dict[str, list[object]] = {
        FIT: [],
        MINOS: ["--minos-of", ",".join(MINOS_OF)],
        PROFILE: ["--set", f"profile={{{PROFILE_OF} = {scan}}}"],
        TOYS: ["--toys", options.toys],
    }
    return flags[job]


def hemera_sample(options: Namespace, card: Path, data: Path, job: str, judged: Judged) -> Sample:
    flags = ["--backend", "cpu", "--threads", 1, "--vector-width", options.vector_width, *job_flags(options, job)]
    start = children_seconds()
    result = json_of(options.hemera, "fit", card, data, *flags)
    sample = {"seconds": children_seconds() - start} | differences(result, judged)
    for kind, tolerance in TOLERANCES.items():
        if not sample.get(kind, 0) <= tolerance:
            raise SystemExit(f"{card.name} disagrees with RooFit in its {kind}, by {sample[kind]:.3g}")
    if job == TOYS:
        sample |= {"toys": result["toys"]["made"], "valid_toys": result["toys"]["valid"]}
    return sample


def measure(options: Namespace, job: str) -> Case:
    judged = Judged()
    timers: dict[str, Timer] = {}
    if is_installed("RooFit", "ROOT"):
        timers["RooFit"] = partial(roofit_sample, options, job, judged)
    with tempfile.TemporaryDirectory() as folder:
        np.save(data := Path(folder) / "data.npy", events())
        timers |= {name: partial(hemera_sample, options, card, data, job, judged) for name, card in CARDS.items()}
        return in_turn(timers, 1 if job == TOYS else options.rounds)
