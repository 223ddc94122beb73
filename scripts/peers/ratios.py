"""Reduces the repeated timings of a process or fit to rates, and to ratios of speeds."""

import statistics

from peers.results import Case, Sample

PEERS = {
    "amplitudes": ["Fortran", "cudacpp", "pyamplicol"],
    "events": ["MadEvent", "Sherpa"],
    "weights": ["MoMEMta"],
    "fits": ["iminuit", "RooFit"],
    "analysis": ["RooFit"],
    "tracks": ["Patatrack"],
}


def median(samples: list[Sample], key: str = "seconds") -> float:
    return statistics.median(sample[key] for sample in samples)


def best_rate(samples: list[Sample]) -> float:
    """Returns the highest rate, since other work on the machine can only lower the rate of so short a run."""
    return max(sample["rate"] for sample in samples)


def event_rate(samples: list[Sample]) -> float:
    return median(samples, "events") / median(samples)


def event_count(samples: list[Sample]) -> str:
    return f"{median(samples, 'events'):,.0f}".replace(",", " ")


def peer_rates(case: Case) -> dict[str, float]:
    """Returns the rate of each peer's fastest variant. A variant's name starts with the name of its peer."""
    variants = sorted((best_rate(samples), name.split()[0]) for name, samples in case.items())
    return {peer: rate for rate, peer in variants if peer in PEERS["amplitudes"]}


def was_stopped(samples: list[Sample]) -> bool:
    return any(sample["events"] == 0 for sample in samples)


def event_ratios(case: Case) -> dict[str, float]:
    """Returns the ratio of each peer's time to Hemera's, for each peer that made as many events as Hemera."""
    own = case.get("Hemera, as few")
    return {
        peer: median(case[peer]) / median(own)
        for peer in PEERS["events"]
        if own and peer in case and event_count(case[peer]) == event_count(own)
    }


def faster_time(case: Case, program: str) -> float:
    """Returns the program's time with the allocator that suits it better."""
    return min(median(case[program]), median(case[f"{program}, tuned"]))


def ratios(part: str, case: Case) -> dict[str, float]:
    """Returns the ratio of Hemera's speed to that of each peer that was timed."""
    if part == "amplitudes":
        rates = peer_rates(case)
        return {peer: best_rate(case["Hemera"]) / rates[peer] for peer in PEERS[part] if peer in rates}
    if part == "events":
        return event_ratios(case)
    if part == "tracks":
        return {"Patatrack": faster_time(case, "Patatrack") / faster_time(case, "Hemera")} if case else {}
    return {peer: median(case[peer]) / median(case["Hemera"]) for peer in PEERS[part] if peer in case}


def figure(value: float) -> str:
    """Formats a number with three significant digits, or as a whole number if it is from 100 to 9999."""
    if value >= 1e4:
        return f"{value:.2e}".replace("e+0", "e")
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def short_name(case: str) -> str:
    return "dileptonic top chain" if case.startswith("g g > t t~, ") else case
