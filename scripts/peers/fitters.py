"""Times MIGRAD and HESSE in iminuit and RooFit, from the starting values of a card in examples/fit."""

import importlib
import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peers.results import Sample

Data = NDArray[np.float64]


def iminuit_gaussian(card: dict[str, Any], x: Data) -> Sample:
    low, high = card["observables"]["x"]

    def nll(mean: float, sigma: float) -> float:
        inside = (math.erf((high - mean) / sigma / 2**0.5) - math.erf((low - mean) / sigma / 2**0.5)) / 2
        offsets = x - mean
        return float(np.einsum("i,i", offsets, offsets)) / (2 * sigma**2) + len(x) * math.log(sigma * inside)

    parameters = card["parameters"].values()
    minuit = importlib.import_module("iminuit").Minuit(nll, *(entry["value"] for entry in parameters))
    minuit.errordef = 0.5
    minuit.limits = [entry["limits"] for entry in parameters]
    minuit.errors = [entry["step"] for entry in parameters]
    start = time.perf_counter()
    minuit.migrad().hesse()
    return {"seconds": time.perf_counter() - start, "sigma": minuit.values["sigma"]}


def quiet_root() -> Any:
    """Imports ROOT, with RooFit's vectorised library and without its reports of progress."""
    root = importlib.import_module("ROOT")
    root.gEnv.SetValue("RooFit.BatchCompute", "avx2")
    root.RooMsgService.instance().setGlobalKillBelow(root.RooFit.WARNING)
    return root


def roofit_voigtian(card: dict[str, Any], x: Data) -> Sample:
    root = quiet_root()
    observable = root.RooRealVar("x", "", *card["observables"]["x"])
    variables = {}
    for name, entry in card["parameters"].items():
        variables[name] = root.RooRealVar(name, "", entry["value"], *entry["limits"])
        variables[name].setError(entry["step"])
    density = root.RooVoigtian("voigtian", "", observable, *variables.values())
    data = root.RooDataSet.from_numpy({"x": x}, [observable])
    nll = density.createNLL(data, EvalBackend="cpu")
    minimiser = root.RooMinimizer(nll)
    minimiser.setPrintLevel(-1)
    start = time.perf_counter()
    minimiser.migrad()
    minimiser.hesse()
    return {"seconds": time.perf_counter() - start, "sigma": variables["sigma"].getVal()}
