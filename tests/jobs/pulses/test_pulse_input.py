"""Every form of a table gives the same amplitudes. A bad waveform gets a status, and a bad card is refused."""

import os
from pathlib import Path

import numpy as np
import pytest
from pulse_fitting import ECAL, HCAL, fit, load, numbered, read_columns, simulate, write_card, write_columns

from support import assert_refused, hemera, needs_root, run

WAVEFORMS = simulate(load(ECAL), 20, 1000).round()
HEADER = ",".join(f"s{i}" for i in range(10))


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, column in expected.items():
        np.testing.assert_array_equal(found[name], column)


def test_arrays_and_text_give_the_same_table():
    expected = fit(ECAL, WAVEFORMS)
    assert list(expected)[:5] == ["entry", "amplitude", "chi2", "status", "amplitude_m5"]
    assert_same(fit(ECAL, np.asfortranarray(WAVEFORMS.astype(">i2"))), expected)
    columns = numbered("s", WAVEFORMS)
    text = Path(write_columns("plain.csv", columns)).read_text()
    moved = Path(write_columns("moved.csv", dict(reversed(numbered("s", WAVEFORMS[10:]).items())))).read_text()
    forms = {
        "plain": text,
        "spreadsheet": "A title\r\n" + text.upper().replace(",", ";").replace("\n", "\r\n;;;;;;;;;\r\n"),
        "decimal commas": HEADER.replace(",", ";")
        + "".join("\n" + ";".join(f"{x:.1f}".replace(".", ",") for x in row) for row in WAVEFORMS),
        "labels": "".join(
            f"{line},{label}\n" for line, label in zip(text.split(), ["label", *['"a,b"', "c"] * 10], strict=True)
        ),
        "joined": "\n".join(text.split()[:11]) + "\n# a remark\n" + moved,
    }
    for name, form in forms.items():
        Path(name).write_text(form, newline="")
        assert_same(fit(ECAL, name), expected)
    assert_same(fit(ECAL, write_columns("adc.csv", numbered("adc_", WAVEFORMS)), input__samples="adc_"), expected)
    assert list(fit(ECAL, WAVEFORMS, out_of_time=False)) == ["entry", "amplitude", "chi2", "status", "hemera_pulses"]


@needs_root
def test_root_files_are_read_and_written():
    uproot = pytest.importorskip("uproot")
    with uproot.recreate("digis.root") as file:
        file.mktree("digis", {"adc": np.dtype((np.int16, (10,))), "channel": "int32"})
        file["digis"].extend({"adc": WAVEFORMS.astype(np.int16), "channel": np.arange(20, dtype=np.int32)})
    hemera("pulses", ECAL, "digis.root", "-o", "amplitudes.root", input__samples="adc", out_of_time=True)
    found = uproot.open("amplitudes.root")["amplitudes"].arrays(library="np")
    for name, column in (fit(ECAL, WAVEFORMS) | {"channel": np.arange(20)}).items():
        assert list(found[name]) == list(column)


def test_bad_rows_get_a_status_and_the_rest_go_on():
    good = ",".join(map(str, WAVEFORMS[0][1:]))
    first = WAVEFORMS[0][0]
    rows = [
        f"1,{first},{good}",
        f"1,,{good}",
        f"1,nan,{good}",
        f"1,seven,{good}",
        "1,2,3",
        f"2,0,{good}",
        f"1.5,0,{good}",
        f",0,{good}",
    ]
    Path("rows.csv").write_text("\n".join([f"channel,{HEADER}", *rows, rows[0]]))
    Path("channels.csv").write_text("channel,rms,pedestl\n1,,5\n")
    done = run("pulses", ECAL, "rows.csv", channels__file="channels.csv")
    assert (done.returncode, "rows.csv:3" in done.stderr, "'seven'" in done.stderr) == (0, True, True)
    assert "'pedestl' is none of the card's settings, and is ignored. Did you mean 'pedestal'" in done.stderr
    found = read_columns("amplitudes.csv")
    assert list(found["status"]) == ["ok", *["bad_input"] * 4, *["unknown_channel"] * 3, "ok"]
    assert "nan" not in Path("amplitudes.csv").read_text()
    expected = fit(ECAL, WAVEFORMS[:1])["amplitude"][0]
    np.testing.assert_array_equal(found["amplitude"], [expected, *[np.nan] * 7, expected])


def test_a_gain_that_the_card_lacks_is_bad_input():
    gains = np.outer([0, 1, 2, -1, 0.5], np.eye(10)[4])
    path = write_columns("raw.csv", numbered("s", WAVEFORMS[:5]) | numbered("g", gains))
    assert list(fit(ECAL, path, gains=[{"ratio": 2, "rms": 1}])["status"]) == ["ok", "ok", *["bad_input"] * 3]
    assert "Warning" in run("pulses", ECAL, path).stderr


def test_more_crossings_than_samples_get_a_warning():
    path = write_columns("raw.csv", numbered("s", WAVEFORMS[:5]))
    assert "Warning" not in run("pulses", ECAL, path).stderr
    done = run("pulses", ECAL, path, "--set", f"crossings={list(range(-6, 5))}")
    assert (done.returncode, "10 samples cannot fix the amplitudes of 11 crossings" in done.stderr) == (0, True)


def test_a_table_without_rows_gives_one_without_rows():
    assert len(fit(ECAL, np.zeros((0, 10)))["amplitude"]) == 0


@pytest.mark.parametrize(
    ("card", "settings", "words"),
    [
        (ECAL, {"samples": 17}, "from 1 to 16"),
        (ECAL, {"samples": 9}, "10 samples, but the card has 9"),
        (ECAL, {"crossings": [1, 2]}, "with 0 among them"),
        (ECAL, {"crossings": [0, 0]}, "different crossings"),
        (ECAL, {"crossings": list(range(-8, 9))}, "1 to 16 numbers"),
        (ECAL, {"crossings": [0, 7]}, "crossing 7 is zero in all"),
        (ECAL, {"first_sample": 10}, "from 0 to 9"),
        (ECAL, {"noise__rsm": 1}, "Did you mean 'rms'"),
        (ECAL, {"noise__rms": 0}, "a positive rms"),
        (ECAL, {"noise__correlation": [1, 0.9]}, "positive definite"),
        (ECAL, {"noise__correlation": [0.7, 0.5]}, "starts with the 1"),
        (ECAL, {"pulse__template": [1, 2]}, "2 rows of 2 numbers"),
        (ECAL, {"pulse": {"template": [1, 2], "covariance": [[1, 0], [0.5, 1]]}}, "symmetric"),
        (ECAL, {"pulse__jitter": 1}, "either a template"),
        (ECAL, {"gains": [{"ratio": 2, "rms": 1}]}, "columns g0 to g9"),
        (ECAL, {"input__samples": "adc"}, "no columns adc0 to adc9"),
        (ECAL, {"version": 2}, "newer Hemera"),
        (HCAL, {"pulse__bin_width": 2}, "whole multiple"),
        (HCAL, {"pulse__shape": [0, 0]}, "positive sum"),
    ],
)
def test_a_bad_card_is_refused(card, settings, words):
    np.save("waveforms.npy", WAVEFORMS)
    assert_refused(run("pulses", card, "waveforms.npy", **settings), words)
    assert os.listdir() == ["waveforms.npy"]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("channel,rms\n1,2\n1,3\n", "channels.csv:3: channel 1 has a second row"),
        ("channel,rms\n1,-2\n", "channels.csv:2: rms must be"),
        ("channel,rms\n1,1\n2,0\n", "channels.csv:3: the covariance"),
        ("channel,rms\n1.5,1\n", "whole number"),
        ("rms,pedestal\n1,1\n", "no field 'channel'"),
        ("channel,rms\n1,1\n", "waveforms.npy: there is no field 'channel'"),
    ],
)
def test_a_bad_table_of_channels_is_refused(table, words):
    np.save("waveforms.npy", WAVEFORMS)
    Path("channels.csv").write_text(table)
    assert_refused(run("pulses", ECAL, "waveforms.npy", channels__file="channels.csv"), words)


def test_no_input_is_replaced():
    path, card = write_columns("raw.csv", numbered("s", WAVEFORMS)), write_card(load(ECAL))
    for output in (path, card):
        before = Path(output).read_bytes()
        assert run("pulses", card, path, "-o", output).returncode == 2
        assert Path(output).read_bytes() == before
    assert_refused(run("pulses", card, path, "-o", "amplitudes.npy"), "CSV or ROOT")
