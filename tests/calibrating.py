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
