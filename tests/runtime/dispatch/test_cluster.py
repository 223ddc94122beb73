"""Jobs across several hosts, under mpirun and under Slurm."""

import json
import os
import shutil
from pathlib import Path

import pytest
from cluster import HOSTS, Cluster, wait_until
from launching import MPIRUN, needs_mpi

from support import command, hemera

pytestmark = [pytest.mark.long, needs_mpi]

JOB = ("generate", "p p > t t~ j", "--events", 100000, "--accuracy", 0.001, "--threads", 1, "--statistics")
JOURNAL = Path("events.lhe.gz.journal")


@pytest.fixture
def cluster():
    with Cluster() as private:
        yield private


def assert_events_are_those_of_one_rank():
    hemera(*JOB, "-o", "alone.lhe.gz")
    assert Path("events.lhe.gz").read_bytes() == Path("alone.lhe.gz").read_bytes()
    assert not JOURNAL.exists()


def wait_for_midway():
    wait_until(lambda: JOURNAL.exists() and JOURNAL.stat().st_size > 2e6)


def mpirun_on(cluster, hosts):
    options = ["--allow-run-as-root", "--bind-to", "none", "--host", ",".join(hosts)]
    return ("env", f"PRTE_MCA_plm_ssh_agent={cluster.remote_shell}", MPIRUN, *options, *command(*JOB, "--json"))


def test_three_hosts_give_the_events_of_one(cluster):
    result = json.loads(cluster.run("node1", *mpirun_on(cluster, HOSTS)))
    assert (result["ranks"], min(result["statistics"]["items_by_rank"]) > 0) == (3, True)
    assert_events_are_those_of_one_rank()


def test_the_others_finish_for_a_host_that_is_cut_off(cluster):
    job = cluster.start("node1", *mpirun_on(cluster, HOSTS))
    wait_for_midway()
    cluster.cut_off("node3")
    # mpirun itself ends only when it hears from every host again, or when a connection times out.
    printed = job.stdout.readline()
    assert printed.startswith("{"), printed or job.stderr.read()
    result = json.loads(printed)
    assert min(result["statistics"]["items_by_rank"]) > 0
    assert_events_are_those_of_one_rank()
    cluster.connect("node3")
    _, messages = job.communicate(timeout=600)
    assert (job.returncode, "rank(s) 2 stopped answering" in messages) == (0, True), messages


def test_a_job_that_mpi_ends_for_a_lost_host_resumes_on_the_others(cluster):
    """Linux usually gives a connection up after a quarter of an hour. These hosts do so within seconds."""
    for host in HOSTS:
        cluster.run(host, "sh", "-c", "echo 2 > /proc/sys/net/ipv4/tcp_retries2")
    keepalive = [f"PRTE_MCA_oob_tcp_keepalive_{name}=1" for name in ("time", "intvl", "probes")]
    job = cluster.start("node1", "env", *keepalive, *mpirun_on(cluster, HOSTS))
    wait_for_midway()
    cluster.cut_off("node3")
    output, messages = job.communicate(timeout=600)
    assert (output, Path("events.lhe.gz").exists()) == ("", False), messages
    result = json.loads(cluster.run("node1", *mpirun_on(cluster, HOSTS[:2])))
    assert result["statistics"]["items_from_journal"] > 0
    assert_events_are_those_of_one_rank()


SLURM_CONF = """
ClusterName=private
SlurmctldHost=node1
SlurmUser=root
StateSaveLocation=/run/slurm-state
SlurmdSpoolDir=/run/slurm-%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd-%n.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd-%n.log
TmpFS=/run/tmp-%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=node[1-3] CPUs=1
PartitionName=all Nodes=ALL Default=YES
"""


@pytest.fixture
def slurm(cluster, monkeypatch):
    if not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged"))):
        pytest.skip("Debian's slurmctld, slurmd and slurm-client are not installed")
    Path("slurm.conf").write_text(SLURM_CONF.format(folder=Path.cwd()))
    # The hosts see no control groups. This plugin is the one that does not look for any until it is used.
    Path("cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    monkeypatch.setenv("SLURM_CONF", str(Path("slurm.conf").absolute()))
    Path("munge.key").write_bytes(os.urandom(128))
    Path("munge.key").chmod(0o600)
    files = [f"--{name}-file={Path.cwd()}/munge.{name}" for name in ("key", "log", "seed")]
    cluster.run("node1", "mkdir", "/run/munge", *(f"/run/slurm-{host}" for host in HOSTS))
    cluster.run("node1", "munged", "--force", *files)
    cluster.run("node1", "slurmctld")
    for host in HOSTS:
        cluster.run(host, "slurmd")
    wait_until(lambda: cluster.run("node1", "sinfo", "--noheader", "--format=%D %t").split() == ["3", "idle"])
    return cluster


def batch_script(launcher):
    line = " ".join(f"'{word}'" for word in command(*JOB, "--json"))
    Path("job.sh").write_text(f"#!/bin/sh\n#SBATCH --nodes=3 --output=job.out --error=job.err\n{launcher} {line}\n")
    return "job.sh"


@pytest.mark.parametrize("launcher", ["srun --mpi=pmix", f"{MPIRUN} --allow-run-as-root"], ids=["srun", "mpirun"])
def test_a_cancelled_batch_job_resumes(slurm, launcher):
    number = slurm.run("node1", "sbatch", "--parsable", batch_script(launcher)).strip()
    wait_for_midway()
    slurm.run("node1", "scancel", number)
    wait_until(lambda: slurm.run("node1", "squeue", "--noheader") == "")
    assert not Path("events.lhe.gz").exists()
    slurm.run("node1", "sbatch", "--wait", "job.sh")
    result = json.loads(Path("job.out").read_text())
    statistics = result["statistics"]
    assert (result["ranks"], statistics["items_from_journal"] > 0, min(statistics["items_by_rank"]) > 0) == (
        3,
        True,
        True,
    )
    assert_events_are_those_of_one_rank()


def test_tasks_without_mpi_are_warned_of(slurm):
    _, messages = slurm.start("node1", "srun", "--nodes=2", *command("check", "u u~ > z")).communicate(timeout=600)
    assert messages.count("srun has started 2 tasks without MPI") == 2, messages
