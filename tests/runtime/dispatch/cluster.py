"""A private cluster on one machine. Its hosts are network namespaces on a bridge, with no route to anything else.

All of it lives in mount, network and process namespaces of its own, and so vanishes with its first process.
"""

import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest

HOSTS = ["node1", "node2", "node3"]
UNSHARE = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc", "--kill-child"]

SET_UP = """
mount -t tmpfs none /run
mount -t tmpfs none /dev/shm
mount --bind hosts /etc/hosts
mount --bind /dev/null /etc/resolv.conf
ip link add switch up type bridge
for n in 1 2 3; do
    ip netns add node$n
    ip link add port$n up master switch type veth peer name eth0 netns node$n
    ip -n node$n address add 10.77.0.$n/24 dev eth0
    ip -n node$n link set eth0 up
    ip -n node$n link set lo up
    mkdir /run/tmp-node$n
done
echo ready
exec cat
"""

# This stands in for ssh: it takes a host, and then words for that host's shell.
REMOTE_SHELL = """#!/bin/sh
host=$1
shift
TMPDIR=/run/tmp-$host exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the wait is over its limit"
        time.sleep(0.05)


class Cluster:
    """Works in the present folder, which all hosts share."""

    def __enter__(self):
        if os.geteuid() != 0 or not shutil.which("ip") or subprocess.run([*UNSHARE, "true"], timeout=60).returncode:
            pytest.skip("a private cluster needs root, iproute2 and namespaces")
        lines = ["127.0.0.1 localhost", *(f"10.77.0.{n} {host}" for n, host in enumerate(HOSTS, 1))]
        Path("hosts").write_text("\n".join(lines) + "\n")
        self.remote_shell = Path("remote-shell").absolute()
        self.remote_shell.write_text(REMOTE_SHELL)
        self.remote_shell.chmod(0o755)
        # The first process ends when its input closes, as it also does if the test is killed.
        self.first = subprocess.Popen([*UNSHARE, "sh", "-ec", SET_UP], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.first.stdout.readline() == b"ready\n"
        spaces = f"/proc/{self.first.pid}/ns"
        self.enter = ["nsenter", f"--target={self.first.pid}", f"--pid={spaces}/pid_for_children"]
        self.enter += ["--net", "--mount", "--uts", "--ipc", f"--wdns={Path.cwd()}"]
        return self

    def __exit__(self, *_):
        self.first.communicate(timeout=60)

    def start(self, host, *words):
        line = [*self.enter, self.remote_shell, host, "exec " + shlex.join(map(str, words))]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(line, text=True, **pipes)

    def run(self, host, *words):
        """Checks that the command succeeds, and returns its standard output."""
        process = self.start(host, *words)
        output, messages = process.communicate(timeout=600)
        assert process.returncode == 0, f"{words}\n{output}{messages}"
        return output

    def cut_off(self, host):
        """Takes the host off the switch. Its packets vanish, and no connection is closed."""
        subprocess.run([*self.enter, "ip", "link", "set", f"port{host[-1]}", "nomaster"], check=True, timeout=60)

    def connect(self, host):
        words = ["ip", "link", "set", f"port{host[-1]}", "master", "switch"]
        subprocess.run([*self.enter, *words], check=True, timeout=60)
