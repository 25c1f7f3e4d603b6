#!/usr/bin/env python3
"""Runs every benchmark, and ends with the workloads' goals. It fails if a benchmark breaks, but not for a missed goal."""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

from goals import RESULTS, print_summary
from timing import PROJECT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder of the workloads")
    source = parser.parse_args().source.resolve()
    benchmarks = {
        "Files": [sys.executable, "benches/run.py", source],
        "HTTP": [sys.executable, "benches/api.py", source],
        "Databases": [sys.executable, "benches/databases.py", source],
        "Sharing": [sys.executable, "benches/share.py"],
        "Shards": [sys.executable, "benches/shards.py"],
        "Every step and format": [sys.executable, "benches/wide.py"],
        # Building the interface again would link the designer again.
        "The designer": ["make", "--old-file=programs", "bench-designer"],
    }
    if sys.platform == "linux":
        few_cases = ["--only", "jsonl", "compute", "map_fields"]
        benchmarks["Each kind of data in the designer"] = [sys.executable, "benches/wide.py", "--designer", *few_cases]
    shutil.rmtree(RESULTS, ignore_errors=True)
    broken = []
    for title, command in benchmarks.items():
        print(f"\n## {title}\n", flush=True)
        began = time.monotonic()
        if subprocess.run(command, cwd=PROJECT).returncode:
            broken.append(title)
        print(f"\nThat took {time.monotonic() - began:.0f} seconds.")
    print("\n## Goals\n")
    print_summary()
    if broken:
        sys.exit(f"\nThese did not finish: {', '.join(broken)}.")


if __name__ == "__main__":
    main()
