"""The readers of `hemera tracks`, on a detector and events that the tests write."""

import gzip
import random
import struct
from pathlib import Path

import numpy as np
import pytest
import toy_tracker as toy
from toy_tracker import column, read_table, write_table

from support import assert_refused, command, hemera, needs_root, run, succeeds

EVENTS = [toy.make_event(seed) for seed in range(4)]
PIXELS = [toy.pixels_of(event) for event in EVENTS]
RAW = [toy.raw_event(pixels) for pixels in PIXELS]


@pytest.fixture(autouse=True)
def detector(own_folder):
    toy.write_detector()


def tracks_of(*words, **settings):
    result = hemera("tracks", "toy.toml", *words, **settings)
    return result, Path("tracks.csv").read_text()


def raw_file(*events):
    Path("events.raw").write_bytes(b"".join(events))
    return "events.raw"


def rows_of_event(text, number):
    return [line.split(",", 1)[1] for line in text.splitlines() if line.startswith(f"{number},")]


def shuffled(rows):
    return random.Random(1).sample(rows, len(rows))


def test_exact_hits_give_back_their_helices_and_vertices():
    hits = [(2**63 + 7 * i, *hit) for i, hit in enumerate(toy.hits_of(EVENTS[0]))]
    result, _ = tracks_of(write_table("hits.csv", "hit_id,module,x,y,z", shuffled(hits)), "--vertices", "vertices.csv")
    assert [result[name] for name in ("events", "hits", "tracks", "vertices")] == [1, 48, 12, 2]
    tracks, vertices = read_table("tracks.csv"), read_table("vertices.csv")
    for i, (track, particle) in enumerate(zip(tracks, EVENTS[0], strict=True)):
        assert track["hits"] == " ".join(str(hit[0]) for hit in hits[4 * i : 4 * i + 4])
        assert int(track["charge"]) == particle.charge
        found = [float(track[name]) for name in ("pt", "eta", "phi", "d0", "z0", "chi2")]
        expected = [particle.pt, np.arcsinh(particle.cot_theta), particle.phi, 0, particle.z0, 0]
        np.testing.assert_allclose(found, expected, atol=1e-5)
        assert float(vertices[int(track["vertex"])]["z"]) == pytest.approx(particle.z0, abs=1e-5)


def test_raw_words_give_hits_at_the_centres_of_their_pixels():
    result, _ = tracks_of(raw_file(RAW[0]), "--hits", "hits.csv")
    assert (result["tracks"], result["bad_words"]) == (12, 0)
    hits = read_table("hits.csv")
    module, row, place, _ = np.array(sorted(PIXELS[0], key=lambda pixel: (pixel[0], pixel[2], pixel[1]))).T
    np.testing.assert_array_equal(column(hits, "module"), module)
    np.testing.assert_allclose(column(hits, "u"), (row + 0.5 - toy.ROWS / 2) * toy.PITCH_U, atol=1e-7)
    np.testing.assert_allclose(column(hits, "z"), (place + 0.5 - toy.COLUMNS / 2) * toy.PITCH_V, atol=1e-6)
    assert set(column(hits, "charge")) == {(40 - 3) * 100}


def test_words_and_pixels_in_any_order_give_the_same_bytes():
    _, expected = tracks_of(raw_file(*RAW))
    assert len(expected.splitlines()) == 1 + 48
    Path("events.raw.gz").write_bytes(gzip.compress(b"".join(toy.raw_event(shuffled(pixels)) for pixels in PIXELS)))
    assert tracks_of("events.raw.gz")[1] == expected
    rows = [(10 * number, *pixel) for number, pixels in enumerate(PIXELS) for pixel in pixels]
    for order in (rows, shuffled(rows)):
        assert tracks_of(write_table("counts.csv", "event,module,row,column,adc", order))[1] == expected
    Path("folder").mkdir()
    for number, pixels in enumerate(PIXELS):
        charges = [(*pixel[:3], 3700) for pixel in shuffled(pixels)]
        write_table(f"folder/{8 + number}-pixels.csv.gz", "Module,Row,Column,Charge", charges)
    assert tracks_of("folder")[1] == expected


def test_a_warning_says_once_that_a_table_numbers_its_events_otherwise():
    def warnings_for(*numbers):
        rows = [(number, *pixel) for number, pixels in zip(numbers, PIXELS, strict=True) for pixel in pixels]
        done = run("tracks", "toy.toml", write_table("in.csv", "event,module,row,column,adc", rows))
        return [line for line in done.stderr.splitlines() if "Warning" in line]

    assert warnings_for(0, 1, 2, 3) == []
    (warning,) = warnings_for(0, 1, 3, 4)
    assert "in.csv, event 3 is their event 2" in warning


def test_hits_without_identifiers_may_come_in_any_order_and_can_be_read_back():
    hits = toy.hits_of(EVENTS[0])
    _, expected = tracks_of(write_table("in.csv", "module,x,y,z", hits), "--hits", "out.csv")
    assert tracks_of(write_table("in.csv", "module,x,y,z", shuffled(hits)))[1] == expected
    first = read_table("tracks.csv")
    tracks_of("out.csv")
    assert [track["hits"] for track in read_table("tracks.csv")] == [track["hits"] for track in first]
    np.testing.assert_allclose(column(read_table("tracks.csv"), "pt"), column(first, "pt"), rtol=1e-6)


def test_bad_words_are_counted_and_change_nothing():
    _, expected = tracks_of(raw_file(RAW[0]))
    unknown_board = struct.pack("<II8sI8s", 5, 20, b"", 1 << 20, b"")
    event = toy.raw_event(PIXELS[0], [0, 0xFFFFFFFF, 1 << 20 | 8, 0])
    result, found = tracks_of(raw_file(struct.pack("<I", 5) + event[4:] + unknown_board))
    assert (result["bad_words"], found) == (3, expected)


def with_number(event, place, number):
    return event[:place] + struct.pack("<I", number) + event[place + 4 :]


DAMAGES = {
    "cut in the first board": RAW[1][:31],
    "cut in the last board": RAW[1][:-10],
    "odd length": with_number(RAW[1], 8, 33),
    "wrong length": with_number(RAW[1], 8, 40),
    "huge length": with_number(RAW[1], 8, 0xFFFFFFFC),
    "huge count": with_number(RAW[1], 0, 1 << 30),
    "too many boards": with_number(RAW[1], 0, 5),
    "too few boards": with_number(RAW[1], 0, 3),
    "board twice": with_number(RAW[1], 4, toy.FIRST_BOARD + 1),
    "zeros across boards": RAW[1][:40] + bytes(160) + RAW[1][200:],
    "zeros across the last board's start": RAW[1][:-80] + bytes(40) + RAW[1][-40:],
    "zeros at the start": bytes(50) + RAW[1][50:],
}


@pytest.mark.parametrize("damaged", DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_raw_event_gets_a_status_and_the_rest_go_on(damaged):
    _, expected = tracks_of(raw_file(*RAW))
    result, found = tracks_of(raw_file(RAW[0], damaged, RAW[2], RAW[3]), "--counts", "counts.csv")
    assert [row["status"] for row in read_table("counts.csv")] == ["ok", "damaged", "ok", "ok"]
    assert found.splitlines() == [line for line in expected.splitlines() if not line.startswith("1,")]
    (failure,) = result["failed_events"]
    assert (failure["event"], f"events.raw, byte {len(RAW[0])}" in failure["reason"]) == (1, True)


def test_events_without_boards_keep_their_numbers():
    result, text = tracks_of(raw_file(bytes(12), RAW[0], bytes(8), RAW[1][:31], RAW[2], bytes(8)))
    assert (result["statuses"], result["failed_events"][0]["event"]) == ({"ok": 9, "damaged": 1}, 6)
    assert [len(rows_of_event(text, i)) for i in (3, 7)] == [12, 12]


def test_a_length_that_ends_on_a_later_event_swallows_none():
    swallowing = struct.pack("<III16x", 1, toy.FIRST_BOARD, 16 + len(RAW[1]) + len(RAW[2]))
    result, text = tracks_of(raw_file(swallowing, *RAW[1:]))
    assert result["events"] == 4 and [len(rows_of_event(text, i)) for i in range(4)] == [0, 12, 12, 12]


def test_hits_without_any_track_get_a_warning():
    done = run("tracks", "toy.toml", raw_file(RAW[0]), "--set", "tracks.more_hits.min_pt=100")
    assert done.returncode == 0 and "no track was found" in done.stderr


def test_files_that_end_early_lose_only_their_last_event():
    Path("cut.raw.gz").write_bytes(gzip.compress(RAW[0] + RAW[1], compresslevel=0)[:-50])
    done = run("tracks", "toy.toml", raw_file(RAW[0], RAW[1][:-1]), "cut.raw.gz", "--counts", "counts.csv")
    assert [row["status"] for row in read_table("counts.csv")] == ["ok", "damaged", "ok", "damaged"]
    assert (done.returncode, "Warning: event 3 gets the status damaged" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    "row", [(1, 3, "x", 0, 0), (1, 3, "nan", 0, 0), (1, 3, 900, 0, 0), (1, 3, 0), ("", 3, 0, 0, 0)]
)
def test_a_bad_row_damages_only_its_event(row):
    rows = [(number, *hit) for number, event in enumerate(EVENTS) for hit in toy.hits_of(event)]
    _, expected = tracks_of(write_table("hits.csv", "event,module,x,y,z", rows))
    result, found = tracks_of(write_table("hits.csv", "event,module,x,y,z", [*rows[:60], row, *rows[60:]]))
    assert (result["statuses"], result["failed_events"][0]["event"]) == ({"ok": 3, "damaged": 1}, 1)
    assert [rows_of_event(found, i) for i in range(4)] == [rows_of_event(expected, i) * (i != 1) for i in range(4)]


def test_an_event_past_the_memory_limit_is_refused_by_name():
    crowd = [(module, row, place, 40) for module in (0, 8) for row in range(0, 300, 2) for place in range(990, 1050, 2)]
    result, found = tracks_of(raw_file(RAW[0], toy.raw_event(crowd), RAW[2]), "--event-memory", 1, "--batch-size", 3)
    assert (result["statuses"], len(rows_of_event(found, 2))) == ({"ok": 2, "too_large": 1}, 12)
    assert f"events.raw, byte {len(RAW[0])}: its lists pass 1 MB at the stage" in result["failed_events"][0]["reason"]


def write_trackml_detector():
    header = "volume_id,layer_id,module_id,cx,cy,cz," + ",".join(f"rot_{a}{b}" for a in "xyz" for b in "uvw")
    rows = [
        (volume, 2 * m.layer, m.place + 1, *m.radius * m.w, *np.transpose([m.u, (0, 0, 1), m.w]).flat, 12.8, 102.4)
        for volume in (8, 13)
        for m in toy.MODULES
    ]
    Path("modules.csv").unlink()
    write_table("detectors.csv", header + ",module_maxhu,module_hv", shuffled(rows))
    modules = (
        "[modules]\nvolumes = [8]\npitch_u = 0.05\npitch_v = 0.1\nerr_v = 0.01\nerr_v_single = 0.04\nerr_v_edge = 0.09"
    )
    Path("toy.toml").write_text(f"length_unit = 'mm'\nfield = {toy.FIELD}\nsearch.min_pt = 0.8\n{modules}")


def test_trackml_cells_give_sizes_and_errors_and_other_volumes_are_counted():
    write_trackml_detector()
    hits = [
        (i + 1, *position, 8, 2 * toy.MODULES[module].layer, toy.MODULES[module].place + 1)
        for i, (module, *position) in enumerate(toy.hits_of(EVENTS[0]))
    ]
    strips = [(99, 0, 0, 0, 13, 2, 1), (100, 0, 0, 0, 17, 2, 1)]
    write_table("event000000001-hits.csv.gz", "hit_id,x,y,z,volume_id,layer_id,module_id", shuffled(hits + strips))
    cells = [
        (1, 5, 7, 0.1),
        (2, 5, 7, 0.125),
        (2, 5, 8, 0.5),
        (2, 5, 9, 0.25),
        (2, 6, 9, 0.125),
        (3, 5, 0, 0.1),
        (99, 1, 1, 1),
    ]
    write_table("event000000001-cells.csv.gz", "hit_id,ch0,ch1,value", shuffled(cells))
    Path("event000000002-hits.csv.gz").write_bytes(Path("event000000001-hits.csv.gz").read_bytes()[:-20])
    result, _ = tracks_of(".", "--hits", "out.csv")
    assert [result[name] for name in ("hits", "outside_hits", "tracks")] == [48, 2, 12]
    assert result["statuses"] == {"ok": 1, "damaged": 1}
    found = read_table("out.csv")[:4]
    assert list(column(found, "size_v")) == [8, 24 - 4, -8, 0]
    np.testing.assert_allclose(column(found, "var_v") ** 0.5, [0.04, 0.01, 0.09, 0.01])


@needs_root
def test_each_entry_of_a_tree_of_lists_is_an_event():
    uproot, awkward = pytest.importorskip("uproot"), pytest.importorskip("awkward")
    _, expected = tracks_of(raw_file(RAW[0], toy.raw_event([]), RAW[2]))
    events = [PIXELS[0], [], PIXELS[2]]
    names = ("module", "row", "column", "adc")
    with uproot.recreate("events.root") as file:
        file.mktree("events", dict.fromkeys(names, "var * int32")).extend(
            {name: awkward.Array([[pixel[i] for pixel in event] for event in events]) for i, name in enumerate(names)}
        )
    assert tracks_of("events.root")[1] == expected


def test_tables_may_come_through_a_pipe_and_raw_files_have_any_name():
    Path("events.dat").write_bytes(b"".join(RAW))
    _, expected = tracks_of("events.dat")
    rows = [(number, *pixel) for number, pixels in enumerate(PIXELS) for pixel in pixels]
    text = Path(write_table("pixels.csv", "Event Id,module,row,column,adc", rows)).read_text()
    assert succeeds(*command("tracks", "toy.toml", "/dev/stdin", "-o", "/dev/stdout"), input=text) == expected


def test_hits_that_were_written_among_the_events_are_not_taken_for_more_events():
    Path("folder").mkdir()
    write_table("folder/event7-hits.csv", "module,x,y,z", toy.hits_of(EVENTS[0]))
    tracks_of("folder", "--hits", "folder/found-hits.csv")
    assert_refused(run("tracks", "toy.toml", "folder"), "folder/found-hits.csv", "Move it")
    assert tracks_of("folder/event7-hits.csv", "folder/found-hits.csv")[0]["events"] == 2


def test_text_is_not_written_under_the_name_of_an_array():
    assert_refused(run("tracks", "toy.toml", raw_file(*RAW), "--hits", "hits.npy"), "hits.npy", "CSV or ROOT")


@needs_root
def test_root_tables_hold_the_same_numbers():
    raw_file(*RAW)
    for ending in ("csv.gz", "root"):
        hemera("tracks", "toy.toml", "events.raw", "-o", f"t.{ending}", "--counts", f"c.{ending}")
    for name, field in (("t", "pt"), ("t", "var_d0"), ("c", "hits")):
        summaries = [hemera("info", f"{name}.{ending}", "--sum", field) for ending in ("csv.gz", "root")]
        assert summaries[0]["sums"] == summaries[1]["sums"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("empty.raw", b"", "there are no events"),
        ("text.raw", b"These are no raw words.\n", "no event could be reconstructed"),
        ("other.csv", b"a,b\n1,2\n", "neither pixels"),
        ("other.csv", b"pix_module,pix_row\n1,2\n", "the columns 'pix_module, pix_row'"),
        ("pixels.csv", b"module,row,column\n1,2,3\n", "no column 'adc'"),
        ("pixels.csv", b"module,row,column,adc\n1,2,1.22,40\n", "column is 1.22"),
        ("hits.csv", b"hit_id,module,x,y,z\n-1,0,30,0,0\n", "hit_id is -1"),
        ("hits.csv", b"module,u,v,size_v\n0,0,0,1e300\n", "hits.csv:2: size_v is 1e+300"),
        ("hits.csv", b"x,y,z\n1,2,3\n", "no column 'module'"),
        ("hits.csv", b"module,x,y,z\n0,3000,0,0\n", "hits.csv:2: x is 3000"),
        ("hits.csv", b"module,x,y,z\n500,30,0,0\n", "no hit lies on a module"),
        ("hits.csv", b"hit_id,module,x,y,z\n1,0,30,0,0\n1,0,30,0,1\n", "two hits have the identifier 1"),
        ("tracks.csv", b"module,x,y,z\n0,30,0,0\n", "tracks.csv"),
    ],
)
def test_input_without_a_usable_event_is_refused(name, content, words):
    Path(name).write_bytes(content)
    assert_refused(run("tracks", "toy.toml", name), words)
    assert sorted(path.name for path in Path().glob("*.csv*")) == sorted(
        {"cabling.csv", "modules.csv", name} - {"empty.raw", "text.raw"}
    )
