"""Formats the results of a comparison as Markdown tables."""

from collections.abc import Iterator

from peers.ratios import (
    PEERS,
    best_rate,
    event_count,
    event_rate,
    figure,
    median,
    peer_rates,
    ratios,
    short_name,
    was_stopped,
)
from peers.results import Case, Results, Sample

Row = dict[str, str]


def label(name: str) -> str:
    return f"`{name}`" if ">" in short_name(name) else short_name(name)


def with_range(samples: list[Sample], key: str = "seconds", unit: float = 1) -> str:
    values = sorted(sample[key] / unit for sample in samples)
    middle = figure(median(samples, key) / unit)
    return f"{middle} ({figure(values[0])} to {figure(values[-1])})" if len(values) > 1 else middle


def scaling(case: Case) -> Row:
    timed = [name for name in ("two threads", "two ranks") if name in case]
    return {f"Gain from {name}": figure(median(case["Hemera"]) / median(case[name])) for name in timed}


def amplitude_rows(process: str, case: Case) -> Iterator[Row]:
    own, peers = [best_rate(case[name]) for name in ("Hemera", "stable")], peer_rates(case)
    row = {"Process": label(process), "Rate: `all`; `stable`": "; ".join(map(figure, own))}
    for peer in PEERS["amplitudes"]:
        row[f"Over {peer}"] = "; ".join(figure(rate / peers[peer]) for rate in own) if peer in peers else ""
    yield row | {"Float over double": figure(best_rate(case["stable, float"]) / own[1])}


def peer_rate_rows(process: str, case: Case) -> Iterator[Row]:
    row = {name: figure(best_rate(samples)) for name, samples in case.items() if name.split()[0] in PEERS["amplitudes"]}
    peers = peer_rates(case)
    if "cudacpp" in peers and "pyamplicol" in peers:
        row["pyamplicol over cudacpp"] = figure(peers["pyamplicol"] / peers["cudacpp"])
    if row:
        yield {"Process": label(process)} | row


def generation_cells(samples: list[Sample]) -> Row:
    if was_stopped(samples):
        return {"Events": "none: stopped", "CPU seconds": f"over {figure(median(samples))}"}
    row = {"Events": event_count(samples), "CPU seconds": with_range(samples)}
    last = samples[-1]
    if "training_seconds" in last:
        training = median(samples, "training_seconds")
        row |= {"Training, s": figure(training), "Generation, s": figure(median(samples) - training)}
    row["Events a second"] = figure(event_rate(samples))
    row["Cross section, pb"] = f"{last['sigma_pb']:.2f} ± {last['error_pb']:.2f}"
    if "efficiency" in last:
        row |= {"Efficiency": f"{last['efficiency']:.1%}", "Overweight share": f"{last['overweight_fraction']:.2%}"}
    return row


def event_rows(process: str, case: Case) -> Iterator[Row]:
    speed_ups = ratios("events", case)
    for name, samples in case.items():
        row = {"Process": label(process), "Program": name.split(",")[0]} | generation_cells(samples)
        yield row | {"Time over Hemera's": figure(speed_ups[name]) if name in speed_ups else ""}


def weight_rows(name: str, case: Case) -> Iterator[Row]:
    row = {"Hypothesis": name, "Hemera, ms an event": with_range(case["Hemera"], unit=1e-3)}
    for peer, ratio in ratios("weights", case).items():
        row |= {f"{peer}, s an event": with_range(case[peer]), "Ratio": figure(ratio)}
    yield row | scaling(case)


def fit_rows(name: str, case: Case) -> Iterator[Row]:
    row = {"Fit": name}
    for timer in ("Hemera", "opencl", "cuda"):
        if timer in case:
            times = (figure(median(case[timer], key)) for key in ("seconds", "process_seconds"))
            row[f"{timer}: fit; whole process"] = "; ".join(times)
    for peer, ratio in ratios("fits", case).items():
        over_process = median(case[peer]) / median(case["Hemera"], "process_seconds")
        row |= {"Peer": peer, "Its fit": with_range(case[peer]), "Ratios": f"{figure(ratio)}; {figure(over_process)}"}
    yield row | scaling(case)


def analysis_rows(job: str, case: Case) -> Iterator[Row]:
    for timer, shapes in (("Hemera", "built in"), ("Hemera, formulas", "formulas")):
        own = case[timer]
        row = {"Job": job, "Shapes": shapes, "Hemera": with_range(own)}
        if "toys" in own[0]:
            row["Valid toys"] = f"{own[0]['valid_toys']:.0f} of {own[0]['toys']:.0f}"
        if peer := case.get("RooFit"):
            scaled = f" (scaled from {peer[0]['toys']:.0f} toys)" if "toys" in peer[0] else ""
            row |= {"RooFit": with_range(peer) + scaled, "Ratio": figure(median(peer) / median(own))}
            row["Values differ by, errors"] = f"{max(sample['values'] for sample in own):.4f}"
            for kind, heading in (("errors", "Errors"), ("minos", "MINOS"), ("profile", "Profile")):
                row[f"{heading} by"] = f"{max(sample[kind] for sample in own):.2%}" if kind in own[0] else ""
        yield row


def track_rows(name: str, case: Case) -> Iterator[Row]:
    for allocator, variant in (("default", ""), ("tuned", ", tuned")) if case else ():
        peer, own = case[f"Patatrack{variant}"], case[f"Hemera{variant}"]
        yield {
            "Events": name,
            "Allocator": allocator,
            "Patatrack, ms an event": with_range(peer, unit=1e-3),
            "Hemera, ms an event": with_range(own, unit=1e-3),
            "Ratio": figure(median(peer) / median(own)),
            "Start-up of each, s": "; ".join(figure(median(samples, "start_seconds")) for samples in (peer, own)),
        }


TABLES = [
    ("amplitudes", "Matrix elements a second, the best of the rounds. The peers have all widths.", amplitude_rows),
    ("amplitudes", "The peers' own rates. The ratios above are to each one's fastest.", peer_rate_rows),
    ("events", "Unweighted events, by the median of the rounds. The peers' times omit making code.", event_rows),
    ("weights", "Weights to 1%, start-up apart, by the median of the rounds.", weight_rows),
    ("fits", "Seconds of MIGRAD and HESSE, by the median of the rounds.", fit_rows),
    ("analysis", "CPU seconds of Hemera's whole process, and of RooFit's minimiser alone.", analysis_rows),
    ("tracks", "CPU time of the whole command, start-up apart, by the median of the rounds.", track_rows),
]


def table(rows: list[Row]) -> str:
    """Formats rows as a table. The fullest row orders the columns, and empty columns are left out."""
    keys = dict.fromkeys(key for row in sorted(rows, key=len, reverse=True) for key in row)
    columns = [key for key in keys if any(row.get(key) for row in rows)]
    lines = [
        f"| {' | '.join(cells)} |" for cells in (columns, *([row.get(key, "") for key in columns] for row in rows))
    ]
    return "\n".join([lines[0], "|" + "---|" * len(columns), *lines[1:]])


def markdown(results: Results) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    blocks = [f"One core of {results.cpu}, with vectors of {results.vector_width} doubles. {versions}."]
    for part, caption, rows_of in TABLES:
        rows = [row for name, case in results.parts.get(part, {}).items() for row in rows_of(name, case)]
        if rows:
            blocks += [caption, table(rows)]
    return "\n\n".join(blocks)
