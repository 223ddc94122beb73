"""What the tests of `weigh` and `smear` share: cards, and their tables."""

import csv
from pathlib import Path

import numpy as np

from support import as_toml, hemera

JET = {"shape": "gaussian", "sigma": "0.1*E"}
LEPTON = {"shape": "gaussian", "sigma": "0.04*E"}


def write_toml(path, **entries):
    Path(path).write_text("".join(f"{key} = {as_toml(value)}\n" for key, value in entries.items()))
    return path


def read_table(path):
    """By column. Numbers where all cells are such, with NaN for an empty one."""
    with open(path, newline="") as file:
        names, *rows = csv.reader(file)
    table = {}
    for i, name in enumerate(names):
        cells = [row[i] for row in rows]
        try:
            table[name] = np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            table[name] = np.array(cells)
    return table


def write_table(path, table):
    with open(path, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table)
        writer.writerows([("" if cell != cell else cell) for cell in row] for row in zip(*table.values(), strict=True))
    return path


def first_rows(table, count):
    return {name: column[:count] for name, column in table.items()}


def generate(process, events, /, **cuts):
    """Into events.lhe, with no cuts but those. Gives the cross section."""
    return hemera("generate", process, "--events", events, "-o", "events.lhe", cuts={"bwcutoff": 1e6, **cuts})["sigma_pb"]


def weigh(card, events, /, *words, **settings):
    hemera("weigh", card, events, "-o", "weights.csv", *words, **settings)
    return read_table("weights.csv")


def smear(card, events, /, *words, **settings):
    result = hemera("smear", card, events, "-o", "smeared.csv", *words, **settings)
    return read_table("smeared.csv"), result["acceptance"]


def momenta_of(table, name):
    p = np.stack([table[f"{name}_{axis}"] for axis in ("px", "py", "pz")], axis=-1)
    return np.column_stack([np.sqrt((p**2).sum(axis=-1) + table[f"{name}_mass"] ** 2), p])


def columns_of(name, p, mass):
    return {f"{name}_px": p[:, 1], f"{name}_py": p[:, 2], f"{name}_pz": p[:, 3], f"{name}_mass": np.full(len(p), mass)}


def assert_same_weights(first, second, name="h", relative=0.003):
    """Within their errors, both one by one and on average."""
    errors = np.hypot(first[f"{name}_error"], second[f"{name}_error"])
    assert np.all(first[name] > 0)
    assert np.all(np.abs(first[name] - second[name]) <= 5 * errors + relative * first[name]), first[name] / second[name]
    mean_error = np.sqrt(np.mean((errors / first[name]) ** 2) / len(errors))
    assert abs(np.mean(second[name] / first[name]) - 1) <= 4 * mean_error + relative
