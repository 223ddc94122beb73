"""Sends processes and likelihoods to workers that have none of their files."""

import copy
import json
import os
import pickle
import shutil
import sys
import tomllib
from pathlib import Path

import hemera
import numpy as np
import pytest
from scipy import stats
from tabular import write_table

from support import DATA, ROOT, TOY, succeeds

GAUSSIAN = ROOT / "examples/fit/gaussian.toml"
X = np.random.default_rng(1).normal(0.5, 1, 1000)


def points_of(name):
    stored = json.loads((DATA / name).read_text())
    return stored, np.array([each["momenta"] for each in stored["points"]]), [each["me2"] for each in stored["points"]]


def elsewhere(thing, expression, *arguments):
    """Removes all files of the working folder, and evaluates the expression in another interpreter and folder."""
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    os.mkdir("worker")
    Path("worker/in").write_bytes(pickle.dumps((thing, arguments)))
    script = f"import pickle; it, args = pickle.load(open('in', 'rb')); pickle.dump({expression}, open('out', 'wb'))"
    succeeds(sys.executable, "-c", script, cwd="worker")
    return pickle.loads(Path("worker/out").read_bytes())


def test_a_process_takes_its_parameter_card_and_its_changes_along():
    _, momenta, expected = points_of("amplitudes/gg_ttxg.json")
    Path("card.dat").write_text((DATA / "cards/sm.dat").read_text().replace("1.180000e-01", "0.059"))
    process = hemera.Process("g g > t t~ g", param_card="card.dat", widths="all", parameters={"WT": 9})
    process.parameters["WT"] = hemera.Process("g g > t t~").parameters["WT"]
    assert 8 * elsewhere(process, "it(*args)", momenta) == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize("ending", ["", "-full"])
def test_a_process_takes_its_ufo_model_along(ending):
    stored, momenta, expected = points_of(min(DATA.glob("ufo_amplitudes/toy_*")))
    shutil.copytree(TOY, "toy")
    process = hemera.Process(stored["process"], "toy" + ending, widths="all", parameters=stored.get("parameters"))
    changed = "it.parameters.update(dict(it.parameters)) or pickle.loads(pickle.dumps(it))(*args)"
    assert elsewhere(process, changed, momenta) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_copy_of_a_process_has_its_own_parameters():
    process = hemera.Process("g g > t t~", precision="float", parameters={"MT": 150})
    other = copy.deepcopy(copy.copy(process))
    other.parameters["MT"] += 10
    assert [each.parameters["MT"] for each in (process, other, pickle.loads(pickle.dumps(other, 0)))] == [150, 160, 160]


def gaussian_nll(x, mean, sigma):
    low, high = tomllib.loads(GAUSSIAN.read_text())["observables"]["x"]
    return -stats.truncnorm.logpdf(x, (low - mean) / sigma, (high - mean) / sigma, mean, sigma).sum()


@pytest.mark.parametrize("form", ["arrays", "file", "pattern", "card"])
def test_a_likelihood_takes_its_card_and_data_along(form):
    shutil.copy(GAUSSIAN, "card.toml")
    x = X.copy()
    for name, part in {"all.csv": x, "part1.csv": x[:300], "part2.csv": x[300:]}.items():
        write_table(name, {"x": part})
    data = {"arrays": x, "file": "all.csv", "pattern": "part*.csv"}.get(form)
    settings = {"file": "part?.csv"} if form == "card" else {"entries": range(100, 900)}
    likelihood = hemera.Likelihood("card.toml", data, **settings)
    x[:] = 0
    value, gradient, start = elsewhere(likelihood, "(it(0.4, 1.1), it.grad(0.4, 1.1), it.start)")
    assert value == pytest.approx(gaussian_nll(X if form == "card" else X[100:900], 0.4, 1.1), rel=1e-12)
    assert (list(gradient), start) == (list(likelihood.grad(0.4, 1.1)), likelihood.start)


def test_a_likelihood_takes_its_templates_along():
    write_table("shape.csv", {"x_low": [-9, 0], "x_high": [0, 9], "content": [1, 3]})
    card = {"observables": {"x": [-9, 9]}, "parameters": {"unused": {"value": 1, "fixed": True}}, "density": "h"}
    likelihood = hemera.Likelihood(card, X, densities={"h": {"shape": "histogram", "file": "shape.csv"}})
    assert elsewhere(likelihood, "it(1)") == pytest.approx(-np.log(np.where(X < 0, 1, 3) / 36).sum(), rel=1e-12)


def test_large_data_stay_where_they_are_and_must_not_change(monkeypatch):
    monkeypatch.setattr(hemera._luggage, "MOST_COPIED_BYTES", 100)
    np.save("x.npy", X)
    likelihood = hemera.Likelihood(GAUSSIAN, "x.npy")
    stored = pickle.dumps(likelihood)
    assert len(stored) < X.nbytes / 4
    monkeypatch.chdir("..")
    assert pickle.loads(stored)(0.4, 1.1) == likelihood(0.4, 1.1)
    path = pickle.loads(stored)._luggage.files()["data/0"]
    np.save(path, X + 0.001)
    with pytest.raises(ValueError, match="have changed"):
        pickle.loads(stored)(0.4, 1.1)
    os.remove(path)
    with pytest.raises(ValueError, match="x.npy.*shared file system"):
        pickle.loads(stored)(0.4, 1.1)


def test_the_workers_of_a_dask_cluster_give_the_same_numbers():
    distributed = pytest.importorskip("distributed")
    _, momenta, expected = points_of("amplitudes/gg_ttxg.json")
    shutil.copy(DATA / "cards/sm.dat", ".")
    process = hemera.Process("g g > t t~ g", param_card="sm.dat", widths="all", threads=1)
    likelihood = hemera.Likelihood(GAUSSIAN, write_table("x.csv", {"x": X}), threads=1)
    os.remove("sm.dat")
    os.remove("x.csv")
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "local_directory": "dask"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, processes=True, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(os.chdir, "/")
        values = client.gather(client.map(process, np.split(momenta, 4)))
        shared = client.scatter(likelihood, broadcast=True)
        profile = client.gather([client.submit(hemera.Likelihood.__call__, shared, m, 1.1) for m in (0.3, 0.6)])
    assert np.concatenate(values) == pytest.approx(expected, rel=1e-10, abs=0)
    assert profile == pytest.approx([gaussian_nll(X, mean, 1.1) for mean in (0.3, 0.6)], rel=1e-12)
