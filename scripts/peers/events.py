"""Measures the unweighted events per CPU second of Hemera, MadEvent and Sherpa."""

import json
import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from peers import madevent, merging, sherpa
from peers.results import Case, Sample
from peers.running import ROOT, Timer, children_seconds, in_turn, json_of, notice

# The number of events that Hemera generates for each process.
CASES = {"g g > t t~ g g": 100_000, "p p > t t~ j": 500_000, "p p > e+ e- j j": 100_000, "p p > e+ e- j j j": 100_000}
CASES |= dict.fromkeys(merging.CASES, 100_000)
GENERATORS = ["MadEvent", "Sherpa", "Hemera"]

# The settings of these processes are in tests/data/jet_tails.json, and only they are given to Sherpa.
Z_WITH_JETS = ["p p > e+ e- j j", "p p > e+ e- j j j"]


def reference_entry(process: str) -> dict[str, Any]:
    file = "jet_tails.json" if process in Z_WITH_JETS else "cross_sections.json"
    entries: list[dict[str, Any]] = json.loads((ROOT / "tests/data" / file).read_text())
    return next(entry for entry in entries if entry["process"] == process)


def card_of(entry: dict[str, Any]) -> str:
    lines = [f"process = {json.dumps(entry['process'])}", "[model]", "widths = 'madevent'", "[collider]"]
    lines += [f"{key} = {json.dumps(entry[key])}" for key in ("beams", "sqrt_s", "pdf", "scale")]
    lines += ["[cuts]", f"bwcutoff = {entry['bwcutoff']}"]
    lines += [f"{key} = {value}" for key, value in entry["cuts"].items()]
    return "\n".join(lines) + "\n"


def hemera_sample(options: Namespace, card: Path, events: int) -> Sample:
    flags = ["--events", events, "-o", card.with_name("events.lhe.gz")]
    flags += ["--backend", "cpu", "--threads", 1, "--vector-width", options.vector_width]
    flags += ["--set", "collider.alpha_s=running"]
    start = children_seconds()
    result = json_of(options.hemera, "generate", card, *flags)
    seconds = children_seconds() - start
    kept = ("events", "sigma_pb", "error_pb", "efficiency", "overweight_fraction")
    return {"seconds": seconds} | {key: result[key] for key in kept}


def peer_timers(options: Namespace, entry: dict[str, Any]) -> dict[str, Timer]:
    timers: dict[str, Timer] = {}
    if "MadEvent" in options.generators:
        if options.madgraph:
            timers["MadEvent"] = partial(madevent.sample, options.madgraph, entry, options.peer_events)
        else:
            notice("Skipping MadEvent: no --madgraph")
    if "Sherpa" in options.generators and entry["process"] in Z_WITH_JETS and sherpa.is_installed():
        timers["Sherpa"] = partial(sherpa.sample, entry, options.peer_events, options.sherpa_limit)
    return timers


def merged_timers(options: Namespace, jets: int) -> dict[str, Timer]:
    if "MadEvent" in options.generators and options.madgraph and jets <= merging.MOST_JETS_FOR_MADEVENT:
        return {"MadEvent": partial(madevent.merged_sample, options.madgraph, jets, options.peer_events)}
    return {}


def measure(options: Namespace, process: str) -> Case:
    if process in merging.CASES:
        jets = merging.CASES[process]
        timers, name, text = merged_timers(options, jets), "commands.mg5", merging.script_for_hemera(jets)
    else:
        entry = reference_entry(process)
        timers, name, text = peer_timers(options, entry), "card.toml", card_of(entry)
    fewer = dict.fromkeys(timers, options.peer_rounds)
    with tempfile.TemporaryDirectory() as folder:
        card = Path(folder) / name
        card.write_text(text)
        if "Hemera" in options.generators:
            # Adaptation takes a greater share of a short run, so Hemera is also timed on as few events as the peers.
            timers["Hemera, as few"] = partial(hemera_sample, options, card, options.peer_events)
            timers["Hemera"] = partial(hemera_sample, options, card, options.events or CASES[process])
        return in_turn(timers, options.rounds, fewer)
