#!/usr/bin/env python3
"""Times every step and format on seven kinds of data, at 100 records and two larger sizes, and lists the worst gaps.

The kinds are plain, wide (300 columns), long (text), deep (nesting), shapes (that keep changing), keys (that never
repeat) and files (many small ones). A larger size is run once, so look again at a gap that noise could explain.

With --designer, each case is opened in the real window, with a sample of 1,000 records, and previewed and run once at
100 records and once at the largest size. That needs Linux and `scripts/setup.sh e2e`.
"""

import argparse
import os
import sys
import tempfile
from contextlib import nullcontext
from fnmatch import fnmatch
from pathlib import Path

from loopback import answering, free_port, serving
from timing import IN_MEMORY, ON_DISK
from variety import peers, window
from variety.cases import CASES, Case
from variety.gaps import FEW_RECORDS, HEADER, Figures, print_gaps, print_quick
from variety.ground import Ground, emptied
from variety.kinds import KINDS, Kind

# Between the two larger sizes, and between the sizes of a slow case and the others.
STEP = 4
HUGE_RECORDS = 10_000_000
# Ten million plain records are about so many times the usual size. No other kind takes up more.
HUGE_SCALE = 100
# Beyond this, Polars takes many minutes over deep records.
PEER_SCALE = 10


def sizes(case: Case, kind: Kind, scale: float) -> tuple[int, int]:
    larger = min(kind.records * min(scale, case.most_scale), HUGE_RECORDS) / (STEP if case.is_slow else 1)
    # Whole hundreds fill whole files.
    hundreds = int(larger) // FEW_RECORDS
    return max(hundreds // STEP, 1) * FEW_RECORDS, max(hundreds, STEP) * FEW_RECORDS


def examine(case: Case, ground: Ground, scale: float) -> Figures:
    records = sizes(case, ground.kind, scale)
    # The first run makes the state, which a pipeline in use has already.
    emptied(ground.scratch / "state")
    few = min((ground.run(case, FEW_RECORDS) for _ in range(3)), key=lambda it: it.seconds)
    runs = tuple(ground.run(case, count) for count in records)
    peer = ground.peer(case, records[1]) if case.name in peers.JOBS and ground.kind.name in peers.KINDS and scale <= PEER_SCALE else None
    preview = ground.preview(case, records[1])
    return Figures(case, ground.kind.name, few, preview, records, runs, ground.bytes_of(records[1]), peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["*"], metavar="CASE", help="names or patterns, such as sort or 'read_*'")
    parser.add_argument("--kinds", nargs="+", choices=[kind.name for kind in KINDS])
    parser.add_argument("--scale", type=float, default=1, help="times the usual sizes, of which the larger is about 16 MB")
    huge = "ten million records or 1.6 GB, and a quarter for slow cases; it needs 15 GB of disk, and hours for all cases"
    parser.add_argument("--huge", action="store_const", dest="scale", const=HUGE_SCALE, help=huge)
    parser.add_argument("--designer", action="store_true", help="time the window, beside one run of the runner")
    parser.add_argument("--no-runner", action="store_true", help="with --designer, leave that run out")
    parser.add_argument("--scratch", type=Path, help="the folder for data and output; without it, the disk for large sizes")
    parser.add_argument("--gaps", type=int, default=30, help="how many to list")
    parser.add_argument("--seed", type=int, default=2)
    args = parser.parse_args()
    cases = [case for case in CASES if any(fnmatch(case.name, pattern) for pattern in args.only)]
    if not cases:
        sys.exit(f"The cases are {', '.join(case.name for case in CASES)}.")

    figures, broken, port = [], [], free_port()
    print(f"{os.cpu_count()} cores\n\n{window.HEADER if args.designer else HEADER}")
    with (
        tempfile.TemporaryDirectory(dir=args.scratch or (IN_MEMORY if args.scale <= 10 else ON_DISK)) as name,
        serving(answering(port, {"id": 1}), port, scratch := Path(name)) as url,
        window.opened_window(scratch) if args.designer else nullcontext() as designer,
    ):
        for kind in (kind for kind in KINDS if not args.kinds or kind.name in args.kinds):
            emptied(scratch / "files")
            ground = Ground(kind, scratch, url, args.seed)
            for case in (case for case in cases if kind.name not in case.not_for):
                try:
                    if designer:
                        figures.append(designer.examine(case, ground, sizes(case, kind, args.scale)[1], not args.no_runner))
                    else:
                        figures.append(examine(case, ground, args.scale))
                    print(figures[-1].row(), flush=True)
                except SystemExit as failure:
                    broken.append(f"{case.name} on {kind.name}: {failure}")
                if case.needs != "jsonl":
                    ground.forget(case.needs)
    print()
    if not args.designer:
        print_quick(figures)
    print_gaps(figures, args.gaps)
    if broken:
        sys.exit("\n".join(["", *broken]))


if __name__ == "__main__":
    main()
