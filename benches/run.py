#!/usr/bin/env python3
"""Times the runner beside its peers, in turn, after checking that their outputs agree."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compare import first_difference
from goals import HEADER, RATIOS, print_rows
from timing import IN_MEMORY, PROJECT, RUNNER, Timing, make_data, measure, tenfold

RESHAPING = PROJECT / "benches/reshaping"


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
    part: int = 1
    """It gets one in so many of the records."""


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
    Workload("excel", "jsonl", ("polars",), PROJECT / "benches/excel", prepare="make_workbook.py", part=10),
)


def run_workload(workload: Workload, source: Path, data: Path, scratch: Path, rounds: int) -> None:
    outputs = {side: scratch / f"{side}.{workload.output}" for side in ("pipewright", *workload.peers)}
    folder = workload.folder or source
    pipeline, peers = folder / f"pipelines/{workload.name}.pipeline.json", folder / workload.peer_script
    if workload.prepare:
        subprocess.run([sys.executable, folder / workload.prepare, data], check=True)

    def ours(data: Path, out: object) -> Timing:
        return measure([RUNNER, "run", pipeline, f"--param=data={data}", f"--param=out={out}", "--state", scratch / "state"])

    def run(side: str) -> Timing:
        outputs[side].unlink(missing_ok=True)
        if side == "pipewright":
            return ours(data, outputs[side])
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
    print_rows(workload.name, timings, ours(tenfold(data, scratch), os.devnull) if workload.name in RATIOS else None)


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

    print(f"{args.records:,} records (a tenth for excel), {os.cpu_count()} cores, median of {args.rounds}\n\n{HEADER}")
    for workload in WORKLOADS:
        if not args.only or workload.name in args.only:
            data = make_data(args.source, args.records // workload.part, args.seed)
            with tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
                run_workload(workload, args.source, data, Path(scratch), args.rounds)


if __name__ == "__main__":
    main()
