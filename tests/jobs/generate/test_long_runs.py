"""Tests the events beyond the first million, which are written while others are being made."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at
from scipy import stats

from support import HEMERA, hemera

h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.skipif(
    not (HEMERA.parent.parent / "lib/libhemera_hdf5.so").exists(), reason="Hemera was built without HDF5"
)

FIRST, LATER = 1_000_000, 150_001


def job(process):
    return ("generate", process, "--events", FIRST + LATER, "-o", "events.h5", "--statistics")


def digest():
    with open("events.h5", "rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def columns(dataset, rows=()):
    return dict(zip(dataset.attrs["properties"], dataset[rows].T, strict=True))


@pytest.mark.parametrize(
    ("process", "legs"), [("p p > t t~", 4), pytest.param("p p > j j j", 5, marks=pytest.mark.long)]
)
def test_later_events_are_new_and_like_the_first(process, legs):
    result = hemera(*job(process))
    with h5py.File("events.h5") as file:
        weights = columns(file["events"])["NOMINAL"]
        beam, last = (columns(file["particles"], np.s_[leg::legs]) for leg in (0, legs - 1))
    os.remove("events.h5")
    assert len(weights) == len(np.unique(last["px"])) == FIRST + LATER
    assert weights[:FIRST].mean() == pytest.approx(result["sigma_pb"], rel=1e-9)
    assert weights[FIRST:].mean() == pytest.approx(result["sigma_pb"], abs=result["error_pb"])
    assert (weights > weights.min()).sum() == result["overweight_events"]
    for values in (np.hypot(last["px"], last["py"]), last["pz"], beam["id"], last["spin"], last["color2"], weights):
        assert stats.ks_2samp(values[:FIRST], values[FIRST:]).pvalue > 1e-4


def test_threads_and_a_kill_change_none_of_them():
    hemera(*job("u u~ > z"), "--threads", 1)
    expected, size = digest(), Path("events.h5").stat().st_size
    os.remove("events.h5")
    kill_at(size, "events.h5.journal", *job("u u~ > z"))
    resumed = hemera(*job("u u~ > z"), "--threads", 3)
    assert (resumed["statistics"]["items_from_journal"] > 0, digest()) == (True, expected)
    os.remove("events.h5")
