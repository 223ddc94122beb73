"""Times the reconstruction of CMS's pixel tracks and vertices from raw words, in Hemera and in Patatrack's serial code.

Both programs are timed from outside, by their CPU time. Each runs twice, on a few events and on those and many more.
The difference leaves out its start-up and its first events. Hemera reads the events from a file and writes its tracks
and vertices. Patatrack holds the events in memory, and writes nothing.
"""

import csv
import itertools
import struct
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from peers.results import Case, Sample
from peers.running import ROOT, Timer, children_seconds, in_turn, notice, output_of

CASES = ["CMS's pixels"]
CARD = ROOT / "examples/tracks/cms.toml"
FEW_EVENTS = 5
# With these settings glibc keeps freed memory, and so spares a program the page faults of its large buffers.
TUNED_ALLOCATOR = {
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
    "MALLOC_TOP_PAD_": str(1 << 26),
}
# These are the tolerances of Patatrack's own validation, which also wants exactly the same number of clusters.
CANDIDATE_TOLERANCE = 0.012
VERTEX_TOLERANCE = 1

Command = Callable[[int], list[object]]


def raw_events(path: Path) -> Iterator[bytes]:
    """Splits a raw file. An event is its number of boards, and then each board's number, length and bytes."""
    data = path.read_bytes()
    start = 0
    while start < len(data):
        end = start + 4
        for _ in range(struct.unpack_from("<I", data, start)[0]):
            end += 8 + struct.unpack_from("<I", data, end + 4)[0]
        yield data[start:end]
        start = end


def write_events(data: Path, folder: Path, count: int) -> None:
    """Writes the events that Patatrack takes for --maxEvents. It starts again when it reaches the end of its file."""
    with (folder / f"{count}.raw").open("wb") as file:
        file.writelines(itertools.islice(itertools.cycle(raw_events(data / "raw.bin")), count))


def hemera_command(options: Namespace, data: Path, folder: Path, count: int) -> list[object]:
    words: list[object] = [options.hemera, "tracks", CARD, folder / f"{count}.raw", "--set", f"conditions={data}"]
    words += ["-o", folder / "tracks.csv", "--vertices", folder / "vertices.csv"]
    return [*words, "--backend", "cpu", "--threads", 1, "--vector-width", options.vector_width]


def patatrack_command(program: Path, data: Path, count: int) -> list[object]:
    return [program, "--data", data, "--numberOfThreads", 1, "--maxEvents", count]


def disagreements(data: Path, counts: Path) -> Iterator[str]:
    """Holds Hemera's counts against those in the data folder, as Patatrack's --validation holds its own."""
    clusters, tracks, vertices = (
        [numbers[-1] for numbers in struct.iter_unpack(layout, (data / name).read_bytes())]
        for name, layout in (("digicluster.bin", "<3I"), ("tracks.bin", "<I"), ("vertices.bin", "<I"))
    )
    with counts.open() as file:
        for row, expected in zip(csv.DictReader(file), itertools.cycle(zip(clusters, tracks, vertices, strict=True))):
            found = [int(row[name] or -1) for name in ("hits", "candidates", "vertices")]
            tolerances = (0, CANDIDATE_TOLERANCE * expected[1], VERTEX_TOLERANCE)
            if any(abs(own - other) > most for own, other, most in zip(found, expected, tolerances, strict=True)):
                yield f"event {row['event']} has {found} hits, candidates and vertices in place of {list(expected)}"


def check_counts(hemera: Command, patatrack: Command, data: Path, folder: Path, count: int) -> None:
    """Both programs must find the counts that the data folder lists."""
    output_of(*patatrack(count), "--validation")
    output_of(*hemera(count), "--counts", folder / "counts.csv")
    if wrong := list(disagreements(data, folder / "counts.csv")):
        raise SystemExit(f"Hemera disagrees with Patatrack in {len(wrong)} of {count} events: {wrong[0]}")
    notice(f"Hemera and Patatrack both give the data folder's counts in all {count} events")


def sample_of(command: Command, events: int, environment: dict[str, str]) -> Sample:
    def cpu_seconds(count: int) -> float:
        before = children_seconds()
        output_of(*command(count), environment=environment)
        return children_seconds() - before

    few, many = cpu_seconds(FEW_EVENTS), cpu_seconds(FEW_EVENTS + events)
    each = (many - few) / events
    return {"seconds": each, "start_seconds": few - FEW_EVENTS * each}


def measure(options: Namespace, _: str) -> Case:
    if not options.patatrack:
        notice("Skipping tracks: no --patatrack")
        return {}
    data = options.patatrack_data or options.patatrack.parent / "data"
    if not (data / "raw.bin").exists():
        raise SystemExit(f"{data} has no raw.bin. Name Patatrack's data folder with --patatrack-data")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count in (FEW_EVENTS, FEW_EVENTS + options.tracked_events):
            write_events(data, folder, count)
        hemera = partial(hemera_command, options, data, folder)
        patatrack = partial(patatrack_command, options.patatrack, data)
        check_counts(hemera, patatrack, data, folder, FEW_EVENTS + options.tracked_events)
        timers: dict[str, Timer] = {
            program + variant: partial(sample_of, command, options.tracked_events, environment)
            for variant, environment in (("", {}), (", tuned", TUNED_ALLOCATOR))
            for program, command in (("Patatrack", patatrack), ("Hemera", hemera))
        }
        return in_turn(timers, options.rounds)
