"""Runs cases over one kind of data, which it makes in each size and format that is asked for."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from glob import iglob
from pathlib import Path

from timing import RUNNER, Timing, measure

from .cases import READ_ONLY, WRITE_SQL, Case, Step, numbered, read, write
from .kinds import Kind

HERE = Path(__file__).parent
FIRST_FILE = f"{0:08}.jsonl"


def emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def matches(pattern: Path) -> Iterator[str]:
    """A list of many paths would raise this process's peak memory, and so that of all it starts."""
    return iglob(str(pattern))


def count_lines(path: Path) -> int:
    with open(path, "rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 16), b""))


@dataclass(frozen=True)
class Ground:
    kind: Kind
    scratch: Path
    """The server at `url` serves its folder `files`."""
    url: str
    seed: int

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def data(self, records: int, ending: str = "jsonl") -> Path:
        folder = self.scratch / "files" / str(records)
        if not folder.exists():
            folder.mkdir()
            self.kind.write(folder, records, self.seed)
        if not any(matches(folder / f"*.{ending}")):
            self.convert(folder, ending)
        return folder

    def convert(self, folder: Path, ending: str) -> None:
        """Where there are many files, all get the records of the first."""
        if ending == "db":
            self.launch("run", [read(), WRITE_SQL], folder)
            (self.out / "new.db").rename(folder / "records.db")
            return
        first = folder / FIRST_FILE
        made = first.with_suffix(f".{ending}")
        self.launch("run", [{**read(), "path": str(first)}, write("csv" if ending in READ_ONLY else ending)], folder)
        if ending in READ_ONLY:
            measure([sys.executable, HERE / "workbooks.py", self.out / "out.csv", made])
        else:
            (self.out / f"out.{ending}").rename(made)
        for other in matches(folder / "*.jsonl"):
            if other != str(first):
                os.symlink(made, other.removesuffix("jsonl") + ending)

    def forget(self, ending: str) -> None:
        for path in matches(self.scratch / f"files/*/*.{ending}"):
            os.unlink(path)

    def bytes_of(self, records: int) -> int:
        return sum(map(os.path.getsize, matches(self.data(records) / "*.jsonl")))

    def pipeline(self, steps: list[Step], data: Path) -> Path:
        """Writes the one pipeline file anew, and clears its output away."""
        connections = {
            "api": {"type": "http", "base_url": self.url},
            "db": {"type": "sql", "url": f"sqlite:{data}/records.db"},
            "new": {"type": "sql", "url": f"sqlite:{self.out}/new.db"},
        }
        used = {step["connection"]: connections[step["connection"]] for step in steps if "connection" in step}
        params = {"data": str(data), "out": str(emptied(self.out)), "served": f"{data.name}/{FIRST_FILE}"}
        (self.out / "new.db").touch()
        pipeline = self.scratch / "case.pipeline.json"
        pipeline.write_text(json.dumps({"version": 1, "params": params, "connections": used, "steps": numbered(steps)}))
        return pipeline

    def launch(self, command: str, steps: list[Step], data: Path, *options: object) -> Timing:
        return measure([RUNNER, command, self.pipeline(steps, data), "--state", self.scratch / "state", *options])

    def run(self, case: Case, records: int) -> Timing:
        data, report = self.data(records, case.needs), self.scratch / "report.json"
        timing = self.launch("run", case.steps, data, "--report", report)
        if (count := json.loads(report.read_text())["steps"]["read"]["input"]) != records:
            sys.exit(f"it read {count} of {records} records")
        return timing

    def preview(self, case: Case, records: int) -> Timing:
        return self.launch("preview", case.steps, self.data(records, case.needs))

    def peer(self, case: Case, records: int) -> Timing:
        """Comes straight after our run, whose number of lines it must match."""
        ours, theirs = self.out / "out.jsonl", self.out / "peer"
        pattern = self.data(records, case.needs) / f"*.{case.needs}"
        timing = measure([sys.executable, HERE / "peers.py", case.name, pattern, theirs], times_itself=True)
        if ours.exists() and count_lines(ours) != count_lines(theirs):
            sys.exit("Polars gave another number of records")
        return timing
