"""Times cases in the designer. `benches/designer/cases.test.ts` works the window, and takes one case at a time over a socket."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from goals import MOST_MEGABYTES
from timing import PROJECT, RUNNER

from .cases import Case
from .gaps import FEW_RECORDS, MOST_HELD_MEGABYTES, MOST_PREVIEW_MILLISECONDS
from .ground import Ground, emptied

# From the click to the result on screen.
MOST_FEW_MILLISECONDS = 300
# A larger run may take so many times as long as in the runner, and so many seconds more.
TOLERATED_SLOWNESS, TOLERATED_SECONDS = 1.25, 1

HEADER = (
    f"| Case | Data | Records | Opened and previewed, ms | Step shown, ms | Run of {FEW_RECORDS}, ms | Larger run, s "
    "| In the runner, s | Peak MB | Added by the larger run |\n|---|---|" + "--:|" * 8
)


@dataclass(frozen=True)
class Visit:
    """One case at one size."""

    opening: float
    """In milliseconds, from the click on the file until the canvas has the counts of its first preview."""
    showing: float
    """From the click on the case's own step until its form and its records are painted."""
    run: float
    """From the click until the result is painted, without a dry pass."""
    megabytes: float
    """The peak of the desktop process. The page has a process of its own."""
    added_megabytes: float
    """By the run, to what the window held before it."""


@dataclass(frozen=True)
class WindowFigures:
    case: Case
    kind: str
    records: int
    few: Visit
    larger: Visit
    runner_seconds: float | None

    def row(self) -> str:
        cells = (
            self.case.name,
            self.kind,
            f"{FEW_RECORDS}, {self.records:,}",
            f"{self.few.opening:.0f}, {self.larger.opening:.0f}",
            f"{self.few.showing:.0f}, {self.larger.showing:.0f}",
            f"{self.few.run:.0f}",
            f"{self.larger.run / 1e3:.2f}",
            f"{self.runner_seconds:.2f}" if self.runner_seconds else "",
            f"{self.few.megabytes:.0f}, {self.larger.megabytes:.0f}",
            f"{self.larger.added_megabytes:.0f}",
        )
        return f"| {' | '.join(cells)} |"

    def measures(self, _plain: object) -> Iterator[tuple[float, str]]:
        """Each with the factor by which it is over its bound."""
        few, larger = self.few, self.larger
        opening, showing = max(few.opening, larger.opening), max(few.showing, larger.showing)
        most = MOST_HELD_MEGABYTES if self.case.holds else MOST_MEGABYTES
        yield opening / MOST_PREVIEW_MILLISECONDS, f"opening and previewing take {opening:.0f} ms"
        yield showing / MOST_PREVIEW_MILLISECONDS, f"showing the step takes {showing:.0f} ms"
        yield few.run / MOST_FEW_MILLISECONDS, f"a run of {FEW_RECORDS} records takes {few.run:.0f} ms"
        yield larger.added_megabytes / most, f"a run adds {larger.added_megabytes:.0f} MB"
        if theirs := self.runner_seconds:
            ours = larger.run / 1e3
            yield ours / (theirs * TOLERATED_SLOWNESS + TOLERATED_SECONDS), f"a run takes {ours:.1f} s, and {theirs:.1f} in the runner"


@dataclass(frozen=True)
class Window:
    line: TextIO

    def visit(self, case: Case, ground: Ground, records: int) -> Visit:
        pipeline = ground.pipeline(case.steps, ground.data(records, case.needs))
        # Or the system would be writing new data out during this run, and not during the runner's.
        os.sync()
        print(json.dumps({"file": str(pipeline), "step": case.own_step, "records": records}), file=self.line, flush=True)
        answer = json.loads(self.line.readline() or '{"error": "the window has gone"}')
        if "error" in answer:
            sys.exit(answer["error"])
        return Visit(**answer)

    def examine(self, case: Case, ground: Ground, records: int, with_runner: bool) -> WindowFigures:
        # The run of few records makes the state, and has the dry pass that a first write to a host or a table gets.
        emptied(ground.scratch / ".pipewright")
        few, larger = (self.visit(case, ground, count) for count in (FEW_RECORDS, records))
        emptied(ground.scratch / "state")
        runner_seconds = ground.run(case, records).seconds if with_runner else None
        return WindowFigures(case, ground.kind.name, records, few, larger, runner_seconds)


@contextmanager
def opened_window(scratch: Path) -> Iterator[Window]:
    command = ["xvfb-run", "-a", "-s", "-screen 0 1280x800x24", "npx", "vitest", "run", "--root", "benches/designer", "cases"]
    with socket.socket(socket.AF_UNIX) as server, open(scratch / "window.log", "w+") as log:
        server.bind(str(scratch / "cases.socket"))
        server.listen()
        server.settimeout(60)
        settings = {"PIPEWRIGHT_BINARIES": str(RUNNER.parent), "PIPEWRIGHT_CASES": server.getsockname()}
        with subprocess.Popen(command, cwd=PROJECT, env=os.environ | settings, stdout=log, stderr=log):
            try:
                connection, _ = server.accept()
            except TimeoutError:
                sys.exit(f"The window did not start:\n{Path(log.name).read_text()}")
            # The other side ends when the socket closes.
            with connection, connection.makefile("rw") as line:
                yield Window(line)
