"""Times pyamplicol with full colour, after checking its values against Hemera's."""

import importlib
import json
import math
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from importlib import metadata, resources
from pathlib import Path
from typing import Any

from peers.results import Sample
from peers.running import CACHE, Timer, json_of, notice

# Which is fastest depends on the process. Its eager mode and its C++ and assembly back ends are slower.
EVALUATORS: dict[str, dict[str, Any]] = {
    "recurrence": {"execution_mode": "recurrence"},
    "on-the-fly": {"execution_mode": "on-the-fly"},
    "compiled": {"execution_mode": "compiled", "backend": "jit", "jit": {"optimization_level": 3, "compress": False}},
}
BATCH = 128


def model_for(evaluator: str) -> str:
    """Only the built-in model comes with kernels for the uncompiled modes. Only the UFO one has a tau mass."""
    if evaluator != "compiled":
        return "built-in-sm"
    return str(resources.files("pyamplicol.assets") / "models/json/sm/sm.json")


def generate(process: str, evaluator: str, folder: Path) -> None:
    expression = process.removesuffix(" QCD=0")
    # An order that is not named would be limited to 0.
    orders = {"coupling_order_policy": "explicit", "max_coupling_orders": {"QCD": 0, "QED": 99}}
    card = {
        "schema_version": 1,
        "action": "generate",
        "model": {"source": model_for(evaluator)},
        "process": orders if expression != process else {},
        "color": {"accuracy": "full"},
        "evaluator": EVALUATORS[evaluator],
        "generation": {"emit_api_bundle": False},
    }
    folder.parent.mkdir(parents=True, exist_ok=True)
    configuration = importlib.import_module("pyamplicol.config").resolve_config(card)
    importlib.import_module("pyamplicol").Generator(configuration).generate(expression, folder)


def rate(runtime: Any, points: Sequence[object], seconds: float) -> Sample:
    """By its own benchmark, which leaves out the conversion of Python's momenta."""
    library = importlib.import_module("pyamplicol")
    runner = library.BenchmarkRunner(library.BenchmarkConfig(target_runtime=seconds, batch_size=BATCH))
    return {"rate": 1 / runner.run(runtime, points=points).wall_time_per_point}


def timers(options: Namespace, process: str, points_file: Path) -> dict[str, Timer]:
    if "," in process:
        notice("Skipping pyamplicol for decay chains, which it lacks")
        return {}
    library = importlib.import_module("pyamplicol")
    points = [point["momenta"] for point in json.loads(points_file.read_text())["points"]]
    expected = json_of(options.hemera, "me", process, "--widths", "all", "--momenta", points_file)["me2"]
    found: dict[str, Timer] = {}
    for evaluator in EVALUATORS:
        name = f"pyamplicol {evaluator}"
        folder = CACHE / "pyamplicol" / metadata.version("pyamplicol") / evaluator / points_file.stem
        try:
            if not folder.exists():
                notice(f"Generating {name} for {process}")
                generate(process, evaluator, folder)
        except library.GenerationError as error:
            notice(f"Skipping {name} for {process}: {error}")
            continue
        runtime = library.Runtime.load(folder)
        pairs = zip(runtime.evaluate(points), expected, strict=True)
        if all(math.isclose(theirs.real, ours, rel_tol=1e-9) for theirs, ours in pairs):
            found[name] = partial(rate, runtime, points, options.seconds)
        else:
            notice(f"Skipping {name} for {process}: its values differ from Hemera's")
    return found
