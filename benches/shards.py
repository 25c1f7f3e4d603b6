#!/usr/bin/env python3
"""Times one shard as their number grows, for each way of dividing, after checking that shards give the whole run."""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import IN_MEMORY, RUNNER, measure

COUNTS = (1, 2, 4, 8, 16, 64)
FILES = 64
CHECKED_COUNT = 4
RESHAPE = [
    {"type": "compute", "set": {"total": "qty * price", "contact": "to_lower(email)"}},
    {"type": "map_fields", "map": {"name": "customer.name", "country": "customer.country"}},
]


@dataclass(frozen=True)
class Division:
    name: str
    path: str
    steps: list[dict[str, object]]
    """What makes the check choose this way."""


DIVISIONS = (
    Division("part of a file", "all.csv", []),
    Division("file", "parts/*.csv", [{"type": "fill_down", "fields": ["note"], "within": ["$fileName"]}]),
    Division("key", "all.csv", [{"type": "dedupe", "key": ["order"]}]),
)


def make_orders(folder: Path, records: int) -> None:
    """The same orders in one file and in many."""
    dice, header = random.Random(2), "order,name,email,country,qty,price,note\n"
    (folder / "parts").mkdir()
    with open(folder / "all.csv", "w") as whole:
        whole.write(header)
        for part in range(FILES):
            lines = "".join(
                f"{order},Customer {dice.randrange(10**6)},Buyer{order}@example.com,{dice.choice(('NO', 'SE', 'DK'))},"
                f"{dice.randrange(1, 20)},{dice.randrange(100, 10**5) / 100:.2f},{dice.choice(('', 'by the back door'))}\n"
                for order in range(part * records // FILES, (part + 1) * records // FILES)
            )
            whole.write(lines)
            (folder / f"parts/{part:02}.csv").write_text(header + lines)


def write_pipeline(folder: Path, division: Division) -> Path:
    source = {"type": "read_file", "path": division.path, "columns": {"qty": "integer", "price": "decimal"}}
    writer = {"type": "write_file", "path": "out.jsonl", "special_keys": True}
    steps = [{"id": f"s{number}", **step} for number, step in enumerate([source, *division.steps, *RESHAPE, writer])]
    path = folder / "orders.pipeline.json"
    path.write_text(json.dumps({"version": 1, "steps": steps}))
    return path


def run_shard(pipeline: Path, index: int, count: int) -> float:
    return measure([RUNNER, "run", pipeline, "--shard", f"{index}/{count}"]).seconds


def take_outputs(folder: Path) -> tuple[int, int]:
    """Removes the outputs, and gives the number of their lines and a hash of them in any order."""
    lines = digest = 0
    for path in list(folder.glob("out.*")):
        with open(path, "rb") as file:
            for line in file:
                lines, digest = lines + 1, digest + hash(line)
        path.unlink()
    return lines, digest


def median_seconds(pipeline: Path, count: int, rounds: int) -> float:
    """Each round takes another shard."""
    seconds = []
    for number in range(rounds):
        seconds.append(run_shard(pipeline, number * count // rounds, count))
        for path in list(pipeline.parent.glob("out.*")):
            path.unlink()
    return statistics.median(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=2_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
        folder = Path(scratch)
        make_orders(folder, args.records)
        megabytes = (folder / "all.csv").stat().st_size / 1e6
        print(f"{args.records:,} records, {megabytes:.0f} MB, {os.cpu_count()} cores, median of {args.rounds}\n")
        print("| Seconds for one shard, divided by | " + " | ".join(f"N = {count}" for count in COUNTS) + " |")
        print("|---|" + "--:|" * len(COUNTS))
        for division in DIVISIONS:
            pipeline = write_pipeline(folder, division)
            measure([RUNNER, "run", pipeline])
            whole = take_outputs(folder)
            for index in range(CHECKED_COUNT):
                run_shard(pipeline, index, CHECKED_COUNT)
            if whole[0] != args.records or take_outputs(folder) != whole:
                sys.exit(f"divided by {division.name}, the shards do not give the whole run's records")
            cells = (f"{median_seconds(pipeline, count, args.rounds):.2f}" for count in COUNTS)
            print(f"| {division.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
