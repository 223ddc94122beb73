"""hemera.tracks takes and gives NumPy and Awkward arrays, with the numbers of the command."""

import os
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import hemera
import numpy as np
import pytest
import toy_tracker as toy

import support

CARD = "toy.toml"
EVENTS = [toy.make_event(seed, each=3 + seed) for seed in range(3)]
RAW = [toy.raw_event(toy.pixels_of(event)) for event in EVENTS]
FURTHER = ("hits", "doublets")


@pytest.fixture(autouse=True)
def detector(own_folder):
    toy.write_detector()


def columns(names, rows):
    return dict(zip(names.split(), np.array(rows).T, strict=True))


def plain(found):
    """The tables as lists, without the names of the sources."""
    return {
        table: {
            name: [np.asarray(cell).tolist() for cell in column] for name, column in rows.items() if name != "source"
        }
        for table, rows in found.items()
    }


def test_a_file_gives_what_the_command_writes_with_more_digits():
    Path("events.raw").write_bytes(b"".join(RAW))
    before = sorted(os.listdir())
    found = hemera.tracks(CARD, Path("events.raw"), tables=FURTHER)
    assert sorted(os.listdir()) == before
    flags = (word for name in (*FURTHER, "vertices", "counts") for word in (f"--{name}", f"{name}.csv"))
    support.hemera("tracks", CARD, "events.raw", *flags)
    assert list(found["counts"].pop("reason")) == [""] * 3
    for table, arrays in found.items():
        rows = toy.read_table(f"{table}.csv")
        assert [*arrays, "hemera_tracks"] == list(rows[0])
        for name, column in arrays.items():
            if column.dtype == float:
                np.testing.assert_allclose(
                    column, toy.column(rows, name), rtol=1e-5 if "var" in name or "cov" in name else 1e-7
                )
            else:
                assert [" ".join(map(str, np.atleast_1d(cell))) for cell in column] == [row[name] for row in rows]
    assert list(found["counts"]["tracks"]) == [len(event) for event in EVENTS]
    assert not set(found["tracks"]["pt"]) & set(toy.column(toy.read_table("tracks.csv"), "pt"))


def test_all_forms_of_words_and_pixels_agree():
    expected = plain(hemera.tracks(CARD, b"".join(RAW)))
    words = [np.frombuffer(event, np.uint32) for event in RAW]
    pixels = [columns("module row column adc", toy.pixels_of(event)) for event in EVENTS]
    numbered = [(i, *pixel) for i, event in enumerate(EVENTS) for pixel in toy.pixels_of(event)]
    records = np.array(numbered, [(name, np.uint16) for name in ("event", "module", "row", "column", "adc")])
    for events in (RAW, np.concatenate(words).astype(">u4"), [words[0], bytearray(RAW[1]), words[2].view(np.uint8)]):
        assert plain(hemera.tracks(CARD, events)) == expected
    for events in (pixels, records[::-1]):
        assert plain(hemera.tracks(tomllib.loads(toy.CARD), events)) == expected


def test_hits_give_their_particles_and_keep_long_names():
    hits = columns("module x y z", toy.hits_of(EVENTS[0]))
    hits["hit_id"] = np.uint64(2**64 - 100) + np.arange(len(hits["x"]), dtype=np.uint64)
    tracks = hemera.tracks(CARD, hits)["tracks"]
    order = np.argsort(tracks["phi"])
    np.testing.assert_allclose(tracks["pt"][order], [particle.pt for particle in EVENTS[0]], rtol=1e-4)
    assert np.concatenate(tracks["hits"][order]).tolist() == hits["hit_id"].tolist()
    lists = {name: [column, column[:8]] for name, column in hits.items()}
    found = hemera.tracks(CARD, lists)["tracks"]
    assert sorted(np.concatenate(found["hits"][found["event"] == 1]).tolist()) == hits["hit_id"][:8].tolist()


def test_awkward_arrays_give_a_record_for_each_event():
    ak = pytest.importorskip("awkward")
    flat = hemera.tracks(CARD, RAW)
    names = ("module", "row", "column", "adc")
    pixels = [[dict(zip(names, pixel, strict=True)) for pixel in toy.pixels_of(event)] for event in EVENTS]
    found = hemera.tracks(CARD, ak.Array([pixels[0], [], *pixels[1:]]), tables="hits")
    assert ak.num(found.tracks).tolist() == found.counts.tracks.tolist() == [6, 0, 8, 10]
    assert ak.flatten(found.tracks.pt).tolist() == list(flat["tracks"]["pt"])
    assert ak.flatten(found.tracks.hits).tolist() == [list(hits) for hits in flat["tracks"]["hits"]]
    assert ak.num(found.hits).tolist() == [24, 0, 32, 40]
    words = ak.unflatten(np.frombuffer(b"".join(RAW), np.uint32), [len(event) // 4 for event in RAW])
    for events in (words, ak.Array(RAW)):
        assert plain(hemera.tracks(CARD, events, library="np")) == plain(flat)
    assert hemera.tracks(CARD, ak.Array(pixels[2])).vertices.z.tolist() == found.vertices.z[3:].tolist()
    record = ak.Array({name: ak.Array(pixels)[name] for name in names})[2]
    assert hemera.tracks(CARD, record).vertices.z.tolist() == found.vertices.z[3:].tolist()


def test_an_event_that_fails_keeps_its_place():
    crowded = toy.raw_event([(0, row, place, 40) for row in range(0, 500, 2) for place in range(0, 400, 2)])
    with pytest.warns(RuntimeWarning) as warned:
        found = hemera.tracks(CARD, [RAW[0][:-3], b"", RAW[0] + RAW[1], crowded, RAW[2]], event_memory=1)
    counts = found["counts"]
    assert list(counts["status"]) == ["damaged", "damaged", "damaged", "too_large", "ok"]
    assert (list(counts["tracks"]), set(found["tracks"]["event"])) == ([-1, -1, -1, -1, 10], {4})
    assert "events[2]: more bytes follow" in counts["reason"][2]
    assert "Raise event_memory" in str(warned[3].message)


@pytest.mark.filterwarnings("ignore:event 0 gets")
def test_bad_arguments_are_refused_by_their_names():
    for events in (None, 3, np.zeros(5), np.zeros((5, 4), int), [[1, 2]]):
        with pytest.raises(TypeError, match="events.* must be"):
            hemera.tracks(CARD, events)
    for events, keywords, message in (
        ([], {}, "events is empty"),
        (b"", {}, "events: there are no events"),
        ([b"1234"], {}, "no event could be reconstructed"),
        ({"module": [1], "row": [1]}, {}, "events: there is no column 'column'"),
        ([RAW[0], {"module": [1], "u": [0], "v": [0]}], {}, "one kind of events"),
        (RAW, {"tables": ["links"]}, "tables may name"),
        (RAW, {"event_memory": 0}, "event_memory must be"),
        (RAW, {"search": {"min_pt": -1}}, "the argument search"),
    ):
        with pytest.raises(ValueError, match=message):
            hemera.tracks(CARD, events, **keywords)


def test_ctrl_c_stops_the_work():
    """The events would take a minute."""
    Path("events.raw").write_bytes(RAW[2] * 1000)
    code = """
import signal, hemera
signal.signal(signal.SIGINT, signal.default_int_handler)
fractions = []
def note(stage, fraction):
    fractions.append(fraction)
    print(flush=True)
try:
    hemera.tracks("toy.toml", ["events.raw"] * 300, threads=1, progress=note)
except KeyboardInterrupt:
    print(fractions[-1])
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert float(child.communicate(timeout=300)[0]) < 0.9
