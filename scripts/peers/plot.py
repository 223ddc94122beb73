"""Draws a bar chart of the ratio of Hemera's speed to each peer's."""

import importlib
from pathlib import Path

from peers.ratios import PEERS, figure, ratios, short_name
from peers.results import Results

HEADINGS = {"amplitudes": "Matrix elements", "events": "Unweighted events", "weights": "Weights", "fits": "Fits"}
HEADINGS |= {"analysis": "A peak on a background", "tracks": "Tracks"}
# The colours are from Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {"Fortran": "#0072b2", "MadEvent": "#0072b2", "cudacpp": "#e69f00", "pyamplicol": "#009e73"}
COLOURS |= {"Sherpa": "#d55e00"}
OTHER_COLOUR = "#cc79a7"
# Text stays text, and a fixed salt makes the file repeatable.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "hemera", "font.size": 8}
GAP = 0.6


def draw(results: Results, path: Path) -> None:
    bars: list[tuple[float, str, float]] = []
    labels: list[tuple[float, str]] = []
    row = 0.0
    for part in PEERS:
        cases = {name: found for name, case in results.parts.get(part, {}).items() if (found := ratios(part, case))}
        if cases:
            labels.append((row + GAP, HEADINGS[part]))
            row += 1 + 1.5 * GAP
        for name, found in cases.items():
            labels.append((row + (len(found) - 1) / 2, short_name(name)))
            bars += [(row + index, peer, ratio) for index, (peer, ratio) in enumerate(found.items())]
            row += len(found) + GAP
    if not bars:
        raise SystemExit("There is no plot, since no peer was timed")

    with importlib.import_module("matplotlib").rc_context(STYLE):
        chart = importlib.import_module("matplotlib.figure").Figure(figsize=(7, 0.7 + 0.15 * row), layout="constrained")
        axes = chart.add_subplot(xscale="log")
        for position, peer, ratio in bars:
            axes.barh(position, ratio - 1, left=1, height=0.85, color=COLOURS.get(peer, OTHER_COLOUR))
            text = f"{figure(ratio)} × {peer}"
            axes.annotate(text, (max(ratio, 1), position), (3, 0), textcoords="offset points", va="center", size=7)
        values = [ratio for _, _, ratio in bars]
        axes.set_xlim(min(1, 0.8 * min(values)), 3 * max(1, *values))
        axes.set_ylim(row - GAP, -0.5)
        axes.set_yticks(*zip(*labels, strict=True))
        for text_object in axes.get_yticklabels():
            text_object.set_weight("bold" if text_object.get_text() in HEADINGS.values() else "normal")
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_xlabel(f"Hemera's speed over the peer's, on one core of {results.cpu}")
        chart.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
