"""Helpers for the tests of decays: whole samples as arrays, and the comparison of their distributions."""

from pathlib import Path

import numpy as np

from support import hemera, mass, read_text

METRIC = np.array([1, -1, -1, -1])


class Sample:
    """The particles of an LHE file's events, of which each must have the same number of those that are asked for."""

    def __init__(self, path):
        blocks = [block.split("\n", 2) for block in read_text(path).split("</init>")[1].split("<event")[1:]]
        heads = np.array([block[1].split()[:3] for block in blocks], dtype=float)
        counts = heads[:, 0].astype(int)
        lines = [line for block, count in zip(blocks, counts, strict=True) for line in block[2].split("\n")[:count]]
        self.weights, self.rows = heads[:, 2], np.loadtxt(lines)

    def rows_of(self, *codes, status=1):
        """Returns an array by event, particle and column."""
        found = self.rows[np.isin(self.rows[:, 0], codes) & (self.rows[:, 1] == status)]
        return found.reshape(len(self.weights), -1, 13)

    def sum_of(self, *codes):
        """The total momentum of the outgoing particles with these codes."""
        return self.rows_of(*codes)[..., [9, 6, 7, 8]].sum(1)


def generated(process, events, /, *words, **settings):
    """Returns the result of a run, and its sample."""
    result = hemera("generate", process, "--events", events, "-o", "events.lhe", *words, **settings)
    return result, Sample("events.lhe")


def write_madspin(*lines, path="madspin_card.dat"):
    Path(path).write_text("\n".join(lines) + "\nlaunch\n")
    return path


def at_rest(p, frame):
    """Boosts momenta into the rest frames of others."""
    velocity = frame / mass(frame)[:, None]
    energy = (p * velocity) @ METRIC
    return np.column_stack([energy, p[:, 1:] - ((p[:, 0] + energy) / (velocity[:, 0] + 1))[:, None] * velocity[:, 1:]])


def direction(p):
    return p[:, 1:] / np.linalg.norm(p[:, 1:], axis=1)[:, None]


def spin_observables(first, second, first_product, second_product):
    """The cosines of one product of each of two parents along the axes k, r and n of Bernreuther, Heisler and Si
    (arXiv:1508.05271), all products of two of them, and their squares."""
    pair = first + second
    first, second, first_product, second_product = (
        at_rest(p, pair) for p in (first, second, first_product, second_product)
    )
    k = direction(first)
    n = np.cross([0, 0, 1], k) * np.sign(k[:, 2:])
    n /= np.linalg.norm(n, axis=1)[:, None]
    axes = {"k": k, "r": np.cross(k, n), "n": n}
    ones, twos = (
        {name: (direction(at_rest(product, parent)) * axis).sum(1) for name, axis in axes.items()}
        for product, parent in ((first_product, first), (second_product, second))
    )
    singles = {f"{name}{i}": value for i, cosines in enumerate((ones, twos), 1) for name, value in cosines.items()}
    products = {f"{a}1 {b}2": ones[a] * twos[b] for a in axes for b in axes}
    return singles | products | {f"({name})^2": value**2 for name, value in (singles | products).items()}


def mean_of(values, weights):
    mean = np.average(values, weights=weights)
    return mean, np.linalg.norm(weights * (values - mean)) / weights.sum()


def pulls_between(first, first_weights, second, second_weights):
    """For each observable, the difference of its means in two samples, in units of its error."""
    means = {name: (mean_of(first[name], first_weights), mean_of(second[name], second_weights)) for name in first}
    return {name: 0 if a == b else (a[0] - b[0]) / np.hypot(a[1], b[1]) for name, (a, b) in means.items()}


def assert_same_means(observables, first, second, errors=4):
    pulls = pulls_between(observables(first), first.weights, observables(second), second.weights)
    outliers = {name: round(pull, 1) for name, pull in pulls.items() if not abs(pull) < errors}
    assert not outliers, outliers
