"""Synthetic tables of weights, whose fits and calibrations have closed forms.

An event is a pair (x, y). Its weight is a Gaussian of unit width around (M, S), whatever the events really follow.
The logarithm is a parabola, which the splines reproduce, so the fitted (M, S) is the mean of the events.
"""

import itertools

import numpy as np
from tabular import write_toml

KNOTS = {"M": [-4, 0, 1.5, 4], "S": [-4, 0, 4]}
PARAMETERS = {name: {"value": 0.1, "limits": [-4, 4]} for name in KNOTS}


def spelt(value):
    return f"{value:g}".replace(".", "p").replace("-", "m")


def grid_columns(log_weight, knots=KNOTS):
    columns = {}
    for point in itertools.product(*knots.values()):
        name = "h" + "".join(f"_{key}_{spelt(value)}" for key, value in zip(knots, point, strict=True))
        columns[name] = np.exp(log_weight(np.array(point)))
    return columns


def write_columns(path, columns):
    columns = columns | {"normalised": np.ones(len(next(iter(columns.values()))))}
    np.savetxt(path, np.column_stack(list(columns.values())), "%.12g", ",", header=",".join(columns), comments="")
    return path


def write_weights(path, events, **further):
    return write_columns(path, grid_columns(lambda point: -((events - point) ** 2).sum(axis=1) / 2) | further)


def write_grid_card(**entries):
    density = {"shape": "weights", "hypothesis": "h", "scan": list(KNOTS)}
    return write_toml("fit.toml", **({"density": "h", "parameters": PARAMETERS, "densities": {"h": density}} | entries))


def values_of(result, key="value"):
    return np.array([found[key] for found in result["parameters"].values()])


def covariance_of(result):
    errors = values_of(result, "error")
    return np.array(result["correlation"]["matrix"]) * np.outer(errors, errors)


# The simulated events scatter by SCATTER around OFFSETS + SLOPES @ truth.
OFFSETS = np.array([0.5, -0.3])
SLOPES = np.array([[0.8, 0.4], [-0.2, 1.2]])
SCATTER = np.array([[2.25, -0.45], [-0.45, 0.36]])
TRUTHS = {"low": (-1, 0), "high": (1, 0), "mid": (0, 0), "down": (0, -1), "up": (0, 1)}
RELATED = ("mid", "down", "up")


def simulate(random, truth, size):
    return random.multivariate_normal(OFFSETS + SLOPES @ truth, SCATTER, size)


def listed(name, **entries):
    return {"file": f"{name}.csv", "truth": dict(zip(KNOTS, TRUTHS[name], strict=True))} | entries


def write_samples(size=600, seed=1, related=False):
    """Writes a table for each of TRUTHS, and returns its events and their keys.

    If `related`, the samples RELATED each keep most of the same generated events, and add a little noise of their own.
    """
    random = np.random.default_rng(seed)
    common = random.multivariate_normal([0, 0], 0.9 * SCATTER, size)
    samples = {}
    for name, truth in TRUTHS.items():
        events, keys = simulate(random, truth, size), np.arange(size)
        if related and name in RELATED:
            keys = random.permutation(size)[: size * 9 // 10]
            events = common[keys] + random.multivariate_normal(OFFSETS + SLOPES @ truth, 0.1 * SCATTER, len(keys))
        write_weights(f"{name}.csv", events, number=keys)
        samples[name] = events, keys
    return samples


def write_calibration_card(related=False, **entries):
    samples = {name: listed(name, **({"origin": "same"} if related and name in RELATED else {})) for name in TRUTHS}
    return write_grid_card(calibrate={"events": 200, "experiments": 40, "samples": samples}, **entries)


def line_of(calibration, suffix=""):
    """Returns a row for each parameter, with its offset and then its slopes."""
    return np.array(
        [[each["offset" + suffix], *each["slope" + suffix].values()] for each in calibration["parameters"].values()]
    )


def of_samples(calibration, key):
    return np.array([list(sample[key].values()) for sample in calibration["samples"].values()])
