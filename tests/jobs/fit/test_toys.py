"""Toys give the same table on any threads and ranks, and those of binned fits have unit pulls."""

from pathlib import Path

import numpy as np
import pytest
from fitting import estimate, fit, write_npy
from launching import needs_mpi, result_on
from roofitting import write_card
from scipy import stats
from tabular import read_table

PARAMETERS = {"m": 5, "s": (0.6, 0.1, 3), "k": {"value": -0.2, "constraint": [-0.2, 0.01]}, "ns": 2000, "nb": 4000}
DENSITIES = {
    "signal": {"shape": "gaussian", "mean": "m", "sigma": "s"},
    "background": {"shape": "exponential", "slope": "k"},
    "model": {"shape": "sum", "of": ["signal", "background"], "yields": ["ns", "nb"]},
}


def toy_card(**entries):
    return write_card({"x": {"range": [0, 10], "bins": 10}}, PARAMETERS, DENSITIES, **entries)


@needs_mpi
@pytest.mark.parametrize("binned", [False, True])
@pytest.mark.parametrize("with_data", [False, True])
def test_toys_are_the_same_on_threads_and_ranks(binned, with_data):
    random = np.random.default_rng(1)
    data = [write_npy(np.append(random.normal(5, 0.6, 300), random.exponential(5, 600)))] if with_data else []
    words = (toy_card(binned=binned), *data, "--toys", 7, "-o")
    fit(*words, "one.csv", "--threads", 1)
    fit(*words, "threads.csv", "--threads", 3)
    result_on(3, "fit", *words, "ranks.csv", "--threads", 2)
    assert len(set(read_table("one.csv")["m_pull"])) == 7
    assert Path("threads.csv").read_text() == Path("one.csv").read_text() == Path("ranks.csv").read_text()


@needs_mpi
def test_ranks_may_outnumber_the_toys():
    assert result_on(3, "fit", toy_card(), "--toys", 2)["toys"] == fit("card.toml", "--toys", 2)["toys"]


def test_another_seed_gives_other_toys():
    for seed in (1, 2):
        fit(toy_card(binned=True), "--toys", 10, "--seed", seed, "-o", f"{seed}.csv")
    assert not set(read_table("1.csv")["m_pull"]) & set(read_table("2.csv")["m_pull"])


@pytest.mark.parametrize("extended", [True, False])
def test_pulls_of_binned_toys_are_unit_gaussians(extended):
    fractions = {
        "densities__model": {"shape": "sum", "of": ["signal", "background"], "fractions": "f"},
        "parameters": {"m": 5, "s": 0.6, "k": -0.2, "f": 0.3},
        "events": 6000,
    }
    toys = fit(toy_card(binned=True), "--toys", 1000, "-o", "toys.csv", **({} if extended else fractions))["toys"]
    assert toys["valid"] == 1000
    for name, pulls in toys["pulls"].items():
        assert (pulls["mean"], pulls["width"]) == (
            pytest.approx(0, abs=3.5 / 1000**0.5),
            pytest.approx(1, abs=3.5 / 2000**0.5),
        )
        assert stats.kstest(read_table("toys.csv")[f"{name}_pull"], "norm").pvalue > 1e-3


def test_toys_of_a_histogram_have_its_bins_and_scatter_as_its_errors_say():
    """The bins are so coarse that an unbinned toy would give the width far more precisely."""
    histogram = {"edges": [0, 2, 4, 5, 6, 8, 10], "contents": [1525, 1115, 1290, 1220, 560, 310]}
    result = fit(toy_card(histogram=histogram), "--toys", 400, "-o", "toys.csv")
    table = read_table("toys.csv")
    for name in PARAMETERS:
        assert table[name].std() == pytest.approx(estimate(result, name)[1], rel=3.5 / 800**0.5), name
