#!/usr/bin/env python3
"""Times the runner beside its peers, in turn, after checking that their outputs agree."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from compare import first_difference

PROJECT = Path(__file__).resolve().parent.parent
RUNNER = PROJECT / "target/release/pipewright"
RESHAPING = PROJECT / "benches/reshaping"
# What `make bench` may have had to fetch.
TOOLS = [PROJECT / "target/bench" / tool for tool in ("node/bin", "node-red/node_modules/.bin", "nginx/usr/sbin")]
os.environ["PATH"] = os.pathsep.join([*map(str, TOOLS), os.environ["PATH"], "/usr/sbin"])


@dataclass(frozen=True)
class Workload:
    name: str
    output: str
    peers: tuple[str, ...]
    folder: Path | None = None
    """Holds `pipelines/NAME.pipeline.json` and the peers' script. Without one, they are in the workloads' folder."""
    peer_script: str = "peers.py"
    """Is called with the peer (if it has several), the workload, the data folder and the output file, and prints its
    seconds."""
    prepare: str | None = None
    """A script in the folder that makes the workload's own input. It is called with the data folder."""


WORKLOADS = (
    Workload("reshape", "jsonl", ("polars", "duckdb")),
    Workload("flatten", "csv", ("duckdb", "polars")),
    Workload("xml", "jsonl", ("lxml",)),
    Workload("script", "jsonl", ("node-red",), peer_script="node_red.py"),
    Workload("script_rhai", "jsonl", (), PROJECT / "benches"),
    Workload("rules", "jsonl", (), PROJECT / "benches"),
    Workload("join", "csv", ("polars", "duckdb"), RESHAPING),
    Workload("sort", "csv", ("polars", "duckdb"), RESHAPING),
    Workload("aggregate", "csv", ("polars", "duckdb"), RESHAPING),
    Workload("excel", "jsonl", ("polars",), PROJECT / "benches/excel", prepare="make_workbook.py"),
)


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def measure(command: list[object], times_itself: bool) -> Timing:
    """Our side is timed as a whole process. A peer prints its own time, which leaves out its start-up."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{err.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Timing(float(out.read()) if times_itself else seconds, usage.ru_maxrss * unit / 1e6)


def make_data(source: Path, records: int, seed: int) -> Path:
    data = PROJECT / f"target/bench/data-{records}-{seed}"
    if not data.exists():
        partial = data.with_suffix(".partial")
        arguments = ["--records", str(records), "--seed", str(seed)]
        subprocess.run([sys.executable, source / "make_data.py", partial, *arguments], check=True)
        partial.rename(data)
    return data


def run_workload(workload: Workload, source: Path, data: Path, scratch: Path, rounds: int) -> dict[str, list[Timing]]:
    outputs = {side: scratch / f"{side}.{workload.output}" for side in ("pipewright", *workload.peers)}
    folder = workload.folder or source
    pipeline, peers = folder / f"pipelines/{workload.name}.pipeline.json", folder / workload.peer_script
    if workload.prepare:
        subprocess.run([sys.executable, folder / workload.prepare, data], check=True)

    def run(side: str) -> Timing:
        outputs[side].unlink(missing_ok=True)
        if side == "pipewright":
            params = ["--param", f"data={data}", "--param", f"out={outputs[side]}", "--state", scratch / "state"]
            return measure([RUNNER, "run", pipeline, *params], times_itself=False)
        which = [side] if peers.name == "peers.py" else []
        return measure([sys.executable, peers, *which, workload.name, data, outputs[side]], times_itself=True)

    for side in outputs:
        run(side)
        if side != "pipewright" and (difference := first_difference(outputs["pipewright"], outputs[side])):
            sys.exit(f"{workload.name}: the output of {side} differs: {difference}")
    timings: dict[str, list[Timing]] = {side: [] for side in outputs}
    for _ in range(rounds):
        for side in outputs:
            timings[side].append(run(side))
    return timings


def print_rows(name: str, timings: dict[str, list[Timing]]) -> None:
    medians = {side: statistics.median(timing.seconds for timing in own) for side, own in timings.items()}
    for side, own in timings.items():
        ratio = "" if side == "pipewright" else f"{medians[side] / medians['pipewright']:.2f}"
        peak = max(timing.megabytes for timing in own)
        print(f"| {name} | {side} | {medians[side]:.3f} | {peak:.0f} | {ratio} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder of the workloads")
    parser.add_argument("--only", nargs="+", choices=[workload.name for workload in WORKLOADS])
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not (args.source / "make_data.py").exists():
        sys.exit(f"{args.source} holds no workloads. Name their folder with `make bench WORKLOADS=…`.")

    data = make_data(args.source, args.records, args.seed)
    in_memory = "/dev/shm" if os.path.isdir("/dev/shm") else None
    print(f"{args.records:,} records, {os.cpu_count()} cores, median of {args.rounds}\n")
    print("| Workload | Side | Seconds | Peak MB | Times as long as ours |\n|---|---|--:|--:|--:|")
    for workload in WORKLOADS:
        if not args.only or workload.name in args.only:
            with tempfile.TemporaryDirectory(dir=in_memory) as scratch:
                print_rows(workload.name, run_workload(workload, args.source, data, Path(scratch), args.rounds))


if __name__ == "__main__":
    main()
