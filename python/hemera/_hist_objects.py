"""Turns the histograms in a result into objects of the package hist."""

import importlib
from collections.abc import Mapping
from typing import Any

import numpy as np


def axis_of(hist: Any, name: str, axis: Mapping[str, Any]) -> Any:
    edges = np.array(axis["edges"])
    bins, labels = len(edges) - 1, {"name": name, "label": axis["formula"]}
    if axis["log"]:
        return hist.axis.Regular(bins, edges[0], edges[-1], transform=hist.axis.transform.log, **labels)
    if np.allclose(np.diff(edges), (edges[-1] - edges[0]) / bins, rtol=1e-12, atol=0):
        return hist.axis.Regular(bins, edges[0], edges[-1], **labels)
    return hist.axis.Variable(edges, **labels)


def hist_of(histograms: Mapping[str, Any], name: str, weight: str | None) -> Any:
    if name not in histograms:
        raise ValueError(f"the result has no histogram {name!r}, only {', '.join(histograms) or 'other fields'}")
    stored = histograms[name]
    weights = stored.get("weights", {})
    if weight is not None and weight not in weights:
        raise ValueError(f"the histogram has no weight {weight!r}, only {', '.join(weights) or 'its own'}")
    contents = stored if weight is None else weights[weight]

    hist = importlib.import_module("hist")
    axes = [axis_of(hist, letter, axis) for letter, axis in zip("xy", stored["axes"], strict=False)]
    made = hist.Hist(*axes, storage=hist.storage.Weight(), name=name, label=stored["unit"])
    view = made.view(flow=True)
    inner = (slice(1, -1),) * len(axes)
    is_flow = np.ones(view.shape, bool)
    is_flow[inner] = False
    for cells, key, power in ((view.value, "values", 1), (view.variance, "errors", 2)):
        cells[inner] = np.array(contents[key]) ** power
        cells[is_flow] = np.array(contents["flow"][key]) ** power
    return made
