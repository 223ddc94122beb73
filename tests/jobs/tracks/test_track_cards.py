"""Faults in the card of `hemera tracks` and in its conditions, and cuts that override the derived ones."""

from pathlib import Path

import pytest
import toy_tracker as toy

from support import assert_refused, hemera, run


@pytest.fixture(autouse=True)
def detector(own_folder):
    toy.write_detector()
    Path("event.raw").write_bytes(toy.raw_event(toy.pixels_of(toy.make_event(0))))


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("feild=2", "Did you mean 'field'?"),
        ("version=2", "needs a newer Hemera"),
        ("field=0", "at least 0.001 tesla"),
        ("length_unit=inch", '"mm", "cm", "m"'),
        ("beam_spot=[0,0]", "x, y and z"),
        ("conditions=nowhere", "there is no folder 'nowhere'"),
        ("derive_cuts=false", "no layers are paired"),
        ("modules.err_u=0", "above 0"),
        ("modules.rows=5000", "up to 4096"),
        ("modules.wide_rows=[512]", "from 0 to 511"),
        ("modules.columns=2000", "a chip that lies on its module"),
        ("readout.adc=[5,12]", "bits that no other field has"),
        ("readout.addresses=[{layers=[0],row=0,column=0}]", "a map for every layer"),
        ("readout.addresses=[{row={bits=[0,3]},column=0}]", "from 13 to 31"),
        ("calibration.gain.step=0.1", "has no calibration.csv"),
        ("layers.4.max_d0=1", "from 0 to 3"),
        ("layers.0.max_do=1", "Did you mean 'max_d0'?"),
        ("pairs.0-0.max_dphi=0.1", "named by two layers"),
        ("pairs.0-1.max_dphi=2", "to 1.57"),
        ("pairs.3-0.max_dr=5", "needs the key 'max_dphi'"),
        ("pairs.3-0.max_dphi=0.1", "form a cycle"),
        ("search.max_d0=40", "from 0 to 22.5"),
        ("tracks.min_hits=5", "has 4 layers"),
    ],
)
def test_a_fault_in_the_card_is_named(setting, words):
    assert_refused(run("tracks", "toy.toml", "event.raw", "--set", setting), words)


@pytest.mark.parametrize(
    ("file", "name", "value", "words"),
    [
        ("modules.csv", "module", "0", "a number that no other row has"),
        ("modules.csv", "layer", "64", "from 0 to 63"),
        ("modules.csv", "vz", "0.9", "unit vectors at right angles"),
        ("modules.csv", "x", "", "one finite number"),
        ("cabling.csv", "module", "91", "from 0 to 90"),
        ("cabling.csv", "link", "64", "from 0 to 63"),
        ("cabling.csv", "link", "0", "no other row of its link"),
    ],
)
def test_a_fault_in_the_conditions_is_named_with_its_line(file, name, value, words):
    rows = toy.read_table(file)
    rows[3][name] = value
    toy.write_table(file, ",".join(rows[0]), [row.values() for row in rows])
    assert_refused(run("tracks", "toy.toml", "event.raw"), f"{file}:5", words)


def test_the_card_overrides_derived_cuts():
    def tracks(*settings):
        return hemera("tracks", "toy.toml", "event.raw", *(word for text in settings for word in ("--set", text)))[
            "tracks"
        ]

    assert tracks() == 12
    assert tracks("tracks.more_hits.min_pt=2.5") == sum(particle.pt > 2.5 for particle in toy.make_event(0))
    assert tracks("layers.2.least_cluster_charge=3700") == 0


def test_calibration_codes_set_a_column_s_charge_or_mark_it_as_dead():
    (first, _, place, _), (second, _, other, _) = toy.pixels_of(toy.make_event(0))[:2]
    toy.write_table(
        "calibration.csv", "module,column,gain_code,pedestal_code", [(first, place, 4, 2), (second, other, 0, 9)]
    )
    settings = {"calibration__gain__step": 25, "calibration__first_bad_pedestal_code": 9}
    result = hemera("tracks", "toy.toml", "event.raw", "--hits", "hits.csv", **settings)
    assert (result["bad_words"], result["hits"]) == (1, 47)
    assert sorted(toy.column(toy.read_table("hits.csv"), "charge")) == [3700] * 46 + [(40 - 5) * 200]


def test_a_calibration_without_rows_is_refused():
    toy.write_table("calibration.csv", "module,column,gain_code,pedestal_code", [])
    assert_refused(run("tracks", "toy.toml", "event.raw"), "calibration.csv", "no rows")


def test_a_reversed_field_reverses_the_charges():
    charges = []
    for field in (2, -2):
        hemera("tracks", "toy.toml", "event.raw", field=field)
        charges.append(toy.column(toy.read_table("tracks.csv"), "charge"))
    assert (len(charges[0]), list(charges[0])) == (12, list(-charges[1]))
