#!/usr/bin/env python3
"""Times the fits of examples/fit in Hemera and in its peers, in turn. It needs NumPy, iminuit and PyROOT.

Hemera's time is that of its whole process, which also reads the file. A peer's is that of MIGRAD and HESSE alone.
"""

import argparse
import importlib
import json
import math
import statistics
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).resolve().parent.parent / "examples/fit"
Sample = NDArray[np.float64]


def card_of(shape: str) -> dict[str, Any]:
    return tomllib.loads((EXAMPLES / f"{shape}.toml").read_text())


def sample_of(shape: str, events: int) -> Sample:
    random = np.random.default_rng(1)
    if shape == "gaussian":
        return random.normal(0.5, 1, events)
    x = random.normal(2, 0.001, 2 * events) + 0.0005 * random.standard_cauchy(2 * events)
    return x[np.abs(x - 2) < 0.02][:events]


def hemera_seconds(*command: object) -> tuple[float, float]:
    """Of the process, and of its MIGRAD and HESSE."""
    start = time.perf_counter()
    done = subprocess.run([str(word) for word in (*command, "--json")], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, float(json.loads(done.stdout)["fit_seconds"])


def iminuit_seconds(x: Sample) -> float:
    def nll(mean: float, sigma: float) -> float:
        inside = (math.erf((10 - mean) / sigma / 2**0.5) + math.erf((10 + mean) / sigma / 2**0.5)) / 2
        offsets = x - mean
        return float(np.einsum("i,i", offsets, offsets)) / (2 * sigma**2) + len(x) * math.log(sigma * inside)

    parameters = card_of("gaussian")["parameters"].values()
    minuit = importlib.import_module("iminuit").Minuit(nll, *(entry["value"] for entry in parameters))
    minuit.errordef = 0.5
    minuit.limits = [entry["limits"] for entry in parameters]
    minuit.errors = [entry["step"] for entry in parameters]
    start = time.perf_counter()
    minuit.migrad().hesse()
    return time.perf_counter() - start


def roofit_seconds(x: Sample) -> float:
    root = importlib.import_module("ROOT")
    root.gEnv.SetValue("RooFit.BatchCompute", "avx2")
    root.RooMsgService.instance().setGlobalKillBelow(root.RooFit.WARNING)
    card = card_of("voigtian")
    observable = root.RooRealVar("x", "", *card["observables"]["x"])
    variables = []
    for name, entry in card["parameters"].items():
        variables.append(root.RooRealVar(name, "", entry["value"], *entry["limits"]))
        variables[-1].setError(entry["step"])
    density = root.RooVoigtian("voigtian", "", observable, *variables)
    data = root.RooDataSet.from_numpy({"x": x}, [observable])
    nll = density.createNLL(data, EvalBackend="cpu")
    minimiser = root.RooMinimizer(nll)
    minimiser.setPrintLevel(-1)
    start = time.perf_counter()
    minimiser.migrad()
    minimiser.hesse()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hemera", type=Path, default=Path("build/bin/hemera"))
    parser.add_argument("--backends", nargs="+", default=["cpu"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data.npy"
        for shape, power, peer in (("gaussian", 24, iminuit_seconds), ("voigtian", 21, roofit_seconds)):
            fit = (options.hemera, "fit", EXAMPLES / f"{shape}.toml", data)
            for size in sorted(range(21, 25), key=power.__eq__):
                np.save(data, x := sample_of(shape, 2**size))
                for backend in options.backends:
                    runs = [hemera_seconds(*fit, "--threads", 1, "--backend", backend) for _ in range(3)]
                    whole, alone = (statistics.median(times) for times in zip(*runs, strict=True))
                    print(f"{shape}, 2^{size}, {backend}: {whole:.3f} s ({alone:.3f} s in Minuit)", flush=True)
            on_cpu = (*fit, "--backend", "cpu", "--threads")
            for _ in range(options.rounds):
                theirs, (whole, alone) = peer(x), hemera_seconds(*on_cpu, 1)
                threads, ranks = hemera_seconds(*on_cpu, 2), hemera_seconds("mpirun", "-n", 2, *on_cpu, 1)
                print(
                    f"  the peer takes {theirs:.2f} s: {theirs / whole:.1f} times the process, {theirs / alone:.1f} "
                    f"times its fit. Two threads gain {whole / threads[0]:.2f} and {alone / threads[1]:.2f}; "
                    f"two ranks {whole / ranks[0]:.2f} and {alone / ranks[1]:.2f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
