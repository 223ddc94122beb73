"""Runs programs, and lets timers take turns."""

import importlib.util
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from peers.results import Case, Sample

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "hemera-peers"
ALL_CORES = os.sched_getaffinity(0)

Timer = Callable[[], Sample]


@cache
def notice(text: str) -> None:
    """Prints a message to standard error, unless the same message has been printed before."""
    print(text, file=sys.stderr, flush=True)


def is_installed(peer: str, module: str) -> bool:
    # Once it is imported, ROOT has no spec to find.
    found = module in sys.modules or importlib.util.find_spec(module) is not None
    if not found:
        notice(f"Skipping {peer}: Python has no module {module}")
    return found


def output_of(*command: object, folder: Path | None = None, environment: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        cwd=folder,
        env=os.environ | (environment or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def json_of(*command: object) -> Any:
    return json.loads(output_of(*command, "--json"))


def children_seconds() -> float:
    """The CPU time of all descendants that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def on_cores(cores: Collection[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def on_all_cores(timer: Timer) -> Timer:
    def unpinned() -> Sample:
        with on_cores(ALL_CORES):
            return timer()

    return unpinned


def scaling_timers(sample: Callable[[list[str], int], Sample]) -> dict[str, Timer]:
    """Returns timers for two threads and for two MPI ranks.

    `sample` takes the words that precede Hemera's command line, and the number of threads.
    """
    return {
        "two threads": on_all_cores(partial(sample, [], 2)),
        "two ranks": on_all_cores(partial(sample, ["mpirun", "-n", "2"], 1)),
    }


def in_turn(timers: dict[str, Timer], rounds: int, fewer: dict[str, int] | None = None) -> Case:
    """Runs the timers in turn, so that a drift of the machine's speed affects all alike.

    `fewer` gives some timers a smaller number of rounds. They run in the middle ones.
    """
    case: Case = {name: [] for name in timers}
    for index in range(rounds):
        for name, timer in timers.items():
            count = (fewer or {}).get(name, rounds)
            if 0 <= index - max(rounds - count + 1, 0) // 2 < count:
                case[name].append(timer())
    return case
