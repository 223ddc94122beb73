"""`hemera tracks` on a simulated event of CMS, against the results of Patatrack's serial program."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
from toy_tracker import column, read_table

from support import ROOT, assert_refused, hemera, run, shared

CARD = ROOT / "examples/tracks/cms.toml"
TABLES = ("--hits", "hits.csv", "--vertices", "vertices.csv")


@pytest.fixture
def folder():
    return shared("reconstruction/cms-pixel")


@pytest.fixture
def result(folder):
    return hemera("tracks", CARD, folder / "event-a.raw", *TABLES, conditions=str(folder))


def positions(hits):
    return np.array([column(hits, name) for name in "xyz"]).T


def own_rows_of(reference):
    """For each reference hit, the nearest of Hemera's on its module."""
    hits = read_table("hits.csv")
    modules, own = column(hits, "module"), positions(hits)
    rows = []
    for module, position in zip(column(reference, "module"), positions(reference), strict=True):
        first, end = np.searchsorted(modules, [module, module + 1])
        rows.append(first + np.argmin(((own[first:end] - position) ** 2).sum(1)))
    return rows, [hits[row] for row in rows]


def test_hits_tracks_and_vertices_are_patatrack_s(folder, result):
    reference = read_table(folder / "event-a-reference-hits.csv.gz")
    rows, hits = own_rows_of(reference)
    assert (result["hits"], len(set(rows)), result["bad_words"]) == (12285, 12285, 0)
    assert np.linalg.norm(positions(hits) - positions(reference), axis=1).max() < 1e-5
    for name in ("var_u", "var_v"):
        np.testing.assert_allclose(column(hits, name), column(reference, name), rtol=1e-6)
    assert result["doublets"] == pytest.approx(79177, rel=1e-4)
    assert result["candidates"] == pytest.approx(3448, rel=0.01)
    assert abs(result["vertices"] - 23) <= 1

    tracks = {track["hits"]: track for track in read_table("tracks.csv")}
    good = [track for track in read_table(folder / "event-a-reference-tracks.csv.gz") if track["quality"] == "2"]

    def is_found(track):
        own = tracks.get(" ".join(str(rows[int(track[f"h{i}"])]) for i in range(int(track["n"]))))
        return own is not None and all(
            abs(float(own[name]) - float(track[name])) < 0.05 * float(track[f"var_{name}"]) ** 0.5
            for name in ("phi", "d0", "q_over_pt", "cot_theta", "z0")
        )

    assert len(good) == 768
    assert sum(map(is_found, good)) >= 0.98 * len(good)
    assert len(tracks) <= 1.01 * len(good)


def tables():
    return [Path(name).read_bytes() for name in ("tracks.csv", "hits.csv", "vertices.csv")]


def test_the_pixels_and_patatrack_s_own_folder_give_the_same_bytes(folder, result):
    expected = tables()
    hemera("tracks", CARD, folder / "event-a-pixels.csv.gz", *TABLES, conditions=str(folder))
    assert tables() == expected
    with tarfile.open(folder / "event-a-patatrack-layout.tar.gz") as archive:
        archive.extractall(filter="data")
    for events in ("data", "data/raw.bin"):
        hemera("tracks", CARD, events, *TABLES, conditions="data")
        assert tables() == expected
    for name in ("gain.bin", "cablingMap.bin", "cpefast.bin"):
        Path("data", name).write_bytes(Path("data", name).read_bytes()[:100_000])
        assert_refused(run("tracks", CARD, "data", conditions="data"), name, "ends early")
