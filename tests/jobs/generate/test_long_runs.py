"""Tests the events beyond the first million, which are written while others are being made."""

import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from launching import kill_at
from scipy import stats

from support import HEMERA, hemera

needs_hdf5 = pytest.mark.skipif(
    not (HEMERA.parent.parent / "lib/libhemera_hdf5.so").exists(), reason="Hemera was built without HDF5"
)

FIRST, LATER = 1_000_000, 500_001


def digest(path):
    return hashlib.sha256(Path(path).read_bytes()).digest()


def columns(dataset, rows=()):
    return dict(zip(dataset.attrs["properties"], dataset[rows].T, strict=True))


@needs_hdf5
@pytest.mark.parametrize(
    ("process", "legs"), [("p p > t t~", 4), pytest.param("p p > j j j", 5, marks=pytest.mark.long)]
)
def test_later_events_are_new_and_like_the_first(process, legs):
    h5py = pytest.importorskip("h5py")
    result = hemera("generate", process, "--events", FIRST + LATER, "-o", "events.h5")
    with h5py.File("events.h5") as file:
        weights = columns(file["events"])["NOMINAL"]
        beam, last = (columns(file["particles"], np.s_[leg::legs]) for leg in (0, legs - 1))
    os.remove("events.h5")
    assert len(weights) == len(np.unique(last["px"])) == FIRST + LATER
    assert weights[:FIRST].mean() == pytest.approx(result["sigma_pb"], rel=1e-9)
    assert weights[FIRST:].mean() == pytest.approx(result["sigma_pb"], abs=result["error_pb"])
    assert (weights > weights.min()).sum() == result["overweight_events"]
    for values in (np.hypot(last["px"], last["py"]), last["pz"], beam["id"], last["spin"], last["color2"], weights):
        assert stats.ks_2samp(values[:FIRST], values[FIRST:], method="asymp").pvalue > 1e-4


def test_threads_and_a_kill_change_none_of_them():
    job = ("generate", "u u~ > z", "--events", FIRST + LATER, "-o", "events.lhe.gz", "--statistics")
    hemera(*job, "--threads", 1)
    expected = digest("events.lhe.gz")
    os.remove("events.lhe.gz")
    # The journal passes this size after the trials and the blocks of the first million.
    kill_at(2.8e8, "events.lhe.gz.journal", *job)
    resumed = hemera(*job, "--threads", 3)
    assert (resumed["statistics"]["items_from_journal"] > 0, digest("events.lhe.gz")) == (True, expected)
    os.remove("events.lhe.gz")
