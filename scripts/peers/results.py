"""The raw timings of a comparison, and their JSON file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

Sample = dict[str, float]
# A case holds the timings of one process or fit. For each timer's name, it has one sample for each round.
Case = dict[str, list[Sample]]
# A part, such as "amplitudes", holds a case for each of its processes or fits.
Part = dict[str, Case]


@dataclass
class Results:
    cpu: str
    vector_width: int
    versions: dict[str, str] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def merged(paths: list[Path]) -> Results:
    """Merges stored results.

    A later file replaces a case whole, since short timings may only be compared within one run. In the part "events"
    it replaces only the programs that it has, so that the peers' long runs need not be repeated.
    """
    first, *others = (Results(**json.loads(path.read_text())) for path in paths)
    for other in others:
        if (other.cpu, other.vector_width) != (first.cpu, first.vector_width):
            raise SystemExit("The files are from different CPUs or vector widths")
        first.versions |= other.versions
        for name, part in other.parts.items():
            cases = first.parts.setdefault(name, {})
            for key, case in part.items():
                cases[key] = cases.get(key, {}) | case if name == "events" else case
    return first
