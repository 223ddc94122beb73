"""Compares the amplitudes of UFO models with MadGraph's. Public models are sought along HEMERA_MODEL_PATH."""

import json
import os
from pathlib import Path

import pytest

from support import DATA, TOY, hemera, shared

FILES = sorted(DATA.glob("ufo_amplitudes/*.json"))
OWN = [path for path in FILES if path.stem.startswith("toy_")]
SYNTAX = [path for path in FILES if path.stem.startswith("sm_")]
EXCITED = [path for path in FILES if path.stem.startswith("excited_")]
BUILT_IN = [path for path in FILES if path.stem.startswith(("complex_", "heft_"))]
PUBLIC = [path for path in FILES if path not in OWN + EXCITED]


def public_model(name):
    for folder in os.environ.get("HEMERA_MODEL_PATH", "").split(":"):
        if folder and Path(folder, name).is_dir():
            return Path(folder, name)
    return pytest.skip(f"{name} is not in HEMERA_MODEL_PATH")


def compare(path, model, *words):
    reference = json.loads(path.read_text())
    settings = {"model__parameters": reference.get("parameters", {})}
    settings |= {f"model__{key}": reference[key] for key in ("restrict", "complex_mass_scheme") if key in reference}
    result = hemera(
        "me", reference["process"], "--momenta", path, "--widths", "all", "--model", model, *words, **settings
    )
    assert result["me2"] == pytest.approx([point["me2"] for point in reference["points"]], rel=1e-10, abs=0)


@pytest.mark.parametrize("path", OWN, ids=lambda path: path.stem)
def test_each_feature_in_a_small_model(path):
    compare(path, TOY)


@pytest.mark.parametrize("backend", ["opencl", "cuda"])
@pytest.mark.parametrize("feature", ["tensor", "interference"])
def test_other_back_ends(feature, backend, stand_in):
    compare(DATA / f"ufo_amplitudes/toy_{feature}.json", TOY, "--backend", backend)


@pytest.mark.parametrize("path", SYNTAX, ids=lambda path: path.stem)
def test_orders_and_polarisations(path):
    compare(path, "sm")


@pytest.mark.parametrize("path", EXCITED, ids=lambda path: path.stem)
def test_spin_three_halves(path):
    compare(path, DATA / "excited_model")


@pytest.mark.parametrize("path", BUILT_IN, ids=lambda path: path.stem)
def test_complex_masses_and_effective_higgs_couplings_in_the_built_in_models(path, monkeypatch):
    monkeypatch.delenv("HEMERA_MODEL_PATH", raising=False)
    compare(path, json.loads(path.read_text())["model"])


@pytest.mark.long
@pytest.mark.parametrize("path", PUBLIC, ids=lambda path: path.stem)
def test_public_models(path):
    compare(path, public_model(json.loads(path.read_text())["model"]))


@pytest.mark.long
@pytest.mark.parametrize("name", ["mssm_gg_gogo", "mssm_gg_t1t1x", "mssm_uux_n1n1", "heft_gg_hg"])
def test_madgraphs_own_models(name):
    path = shared(f"amplitudes/{name}.json")
    reference = json.loads(path.read_text())
    model, *additions = [public_model(part) for part in reference["model"].split("+")]
    added = [word for addition in additions for word in ("--set", f"model.add={addition}")]
    compare(path, model, "--param-card", path.parent / reference["param_card"], *added)
