import os
from pathlib import Path

import pytest
from launching import mpirun, needs_mpi, result_on

from support import DATA, hemera

JOB = ("generate", "p p > t t~", "--events", 20000, "-o", "events.lhe.gz", "--statistics")

pytestmark = needs_mpi


def test_one_two_and_five_ranks_give_the_same_bits():
    alone = hemera(*JOB)
    expected = Path("events.lhe.gz").read_bytes()
    for ranks in (1, 2, 5):
        os.remove("events.lhe.gz")
        result = result_on(ranks, *JOB)
        assert (result["ranks"], result["subprocesses"]) == (ranks, alone["subprocesses"])
        assert result["threads"] == max(1, len(os.sched_getaffinity(0)) // ranks)
        assert (os.listdir(), Path("events.lhe.gz").read_bytes() == expected) == (["events.lhe.gz"], True)


def test_one_integral_is_split_and_rank_0_works_too():
    result = result_on(2, "generate", "g g > t t~", "--events", 0, "--accuracy", 1e-4, "--statistics")
    assert min(result["statistics"]["items_by_rank"]) > 0


def test_the_other_commands_print_once():
    me = ("me", "g g > t t~", "--momenta", DATA / "amplitudes/gg_ttx.json")
    assert result_on(2, *me)["me2"] == hemera(*me)["me2"]
    assert result_on(2, "check", "g g > t t~")["passed"]


def test_ranks_share_out_the_gpus(stand_in, monkeypatch):
    monkeypatch.setenv("CUDA_STAND_IN_DEVICES", "4")
    words = ("bench", "e+ e- > mu+ mu-", "--seconds", 0.01, "--amplitude-only", "--statistics")
    devices = result_on(2, *words)["statistics"]["devices"]
    assert [device["name"] for device in devices] == ["cuda (Stand-in 0)", "cuda (Stand-in 2)"]


@pytest.mark.parametrize(
    ("first", "others", "words"),
    [
        ((), ("--param-card", "absent.dat"), ": cannot read the parameter card"),
        (("--param-card", "absent.dat"), ("--param-card", "absent.dat"), "hemera: cannot read the parameter card"),
        ((), ("--seed", 2), "has 'seed = 2' where rank 0 has 'seed = 1'"),
    ],
)
def test_an_error_on_any_rank_ends_the_job_with_its_message(first, others, words):
    done = mpirun((1, JOB + first), (2, JOB + others))
    assert (done.returncode, done.stdout, words in done.stderr) == (2, "", True), done.stderr
    assert not Path("events.lhe.gz").exists()


SCAN = ("generate", "g g > t t~", "--events", 3000, "--accuracy", 0.001, "--statistics", "--set")


def test_a_scan_gives_the_files_of_one_rank():
    job = (*SCAN, 'model.parameters.MT="scan:[150,160,170]"')
    hemera(*job, "-o", "alone.lhe")
    runs = result_on(3, *job, "-o", "shared.lhe")["runs"]
    for number in (1, 2, 3):
        assert Path(f"shared_{number}.lhe").read_bytes() == Path(f"alone_{number}.lhe").read_bytes()
    after_first, after_last = (sum(run["statistics"]["items_by_rank"][1:]) for run in (runs[0], runs[2]))
    assert after_last > after_first


def test_several_launches_give_the_results_of_one_rank():
    Path("two.mg5").write_text("generate e+ e- > mu+ mu-\noutput\nlaunch\nlaunch\nset ebeam1 40\nset ebeam2 40\n")
    job = ("generate", "two.mg5", "--events", 0)
    alone, shared = ([run["sigma_pb"] for run in result["runs"]] for result in (hemera(*job), result_on(2, *job)))
    assert alone == shared and alone[0] != alone[1]


def test_an_error_in_a_scan_ends_all_ranks_and_keeps_the_earlier_runs():
    done = mpirun((3, (*SCAN, 'model.parameters.MT="scan:[150,9000,170]"')))
    assert (done.returncode, done.stderr.count("below the threshold")) == (2, 1), done.stderr
    assert os.listdir() == ["events_1.lhe.gz"]


def test_a_bias_gives_the_events_of_one_rank():
    job = ("generate", "u u~ > z g", "--events", 500, "--set", 'integration.bias="pt(j1)"', "-o")
    hemera(*job, "alone.lhe")
    result_on(2, *job, "shared.lhe")
    assert Path("shared.lhe").read_bytes() == Path("alone.lhe").read_bytes()
