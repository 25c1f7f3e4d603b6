"""The goals, and the tables that hold figures against them."""

import json
import statistics

from timing import ON_DISK, Timing

# How many times as fast as its fastest peer each workload should be.
RATIOS = {"reshape": 2, "flatten": 2, "xml": 6, "script": 5, "http": 5, "lookup": 20}
MOST_MEGABYTES = 64
# Each script leaves its rows of the summary here.
RESULTS = ON_DISK / "results"
HEADER = "| Workload | Side | Seconds | Peak MB | Times as long as ours | Goal |\n|---|---|--:|--:|--:|---|"


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def print_rows(name: str, timings: dict[str, list[Timing]], at_tenfold: Timing | None = None) -> None:
    """A workload that has a goal also needs our run over ten times its input."""
    medians = {side: statistics.median(timing.seconds for timing in own) for side, own in timings.items()}
    peaks = {side: max(timing.megabytes for timing in own) for side, own in timings.items()}
    ratios = {side: seconds / medians["pipewright"] for side, seconds in medians.items() if side != "pipewright"}
    goals = {}
    if name in RATIOS:
        peer, peak, later = min(ratios, key=ratios.get), peaks["pipewright"], at_tenfold.megabytes
        goals[peer] = f"{RATIOS[name]}, {verdict(ratios[peer] >= RATIOS[name])}"
        memory = f"under {MOST_MEGABYTES} MB, {verdict(max(peak, later) < MOST_MEGABYTES)}"
        goals["pipewright"] = f"{later:.0f} MB at ten times the input; {memory}"
        cells = [peer, f"{ratios[peer]:.2f}", goals[peer], f"{peak:.0f}", f"{later:.0f}", memory]
        RESULTS.mkdir(exist_ok=True)
        (RESULTS / f"{name}.json").write_text(json.dumps(cells))
    for side in timings:
        ratio = f"{ratios[side]:.2f}" if side in ratios else ""
        print(f"| {name} | {side} | {medians[side]:.3f} | {peaks[side]:.0f} | {ratio} | {goals.get(side, '')} |", flush=True)


def print_summary() -> None:
    print("| Workload | Fastest peer | Ratio | Goal | Peak MB | At ten times the input | Goal |")
    print("|---|---|--:|---|--:|--:|---|")
    for name, goal in RATIOS.items():
        result = RESULTS / f"{name}.json"
        cells = json.loads(result.read_text()) if result.exists() else ["", "", f"{goal}, not measured", "", "", ""]
        print(f"| {name} | {' | '.join(cells)} |")
