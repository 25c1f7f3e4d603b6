"""Runs one side of a benchmark, and makes the workloads' data. PIPEWRIGHT_BINARIES names the folder of the build."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
RUNNER = Path(os.environ.get("PIPEWRIGHT_BINARIES", PROJECT / "target/release")).resolve() / "pipewright"
ON_DISK = PROJECT / "target/bench"
IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None
# What `make bench` may have had to fetch.
TOOLS = [ON_DISK / tool for tool in ("node/bin", "node-red/node_modules/.bin", "nginx/usr/sbin")]
os.environ["PATH"] = os.pathsep.join([*map(str, TOOLS), os.environ["PATH"], "/usr/sbin"])
ON_DISK.mkdir(parents=True, exist_ok=True)


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    """Never less than this process's own peak, which a child inherits."""
    processor_seconds: float = 0


def measure(command: list[object], times_itself: bool = False) -> Timing:
    """Our side is timed as a whole process. A peer prints its own time, which leaves out its start-up."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        out.seek(0)
        err.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{err.read(4000)}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Timing(float(out.read()) if times_itself else seconds, megabytes, usage.ru_utime + usage.ru_stime)


def make_data(source: Path, records: int, seed: int) -> Path:
    data = ON_DISK / f"data-{records}-{seed}"
    if not data.exists():
        partial = data.with_suffix(".partial")
        arguments = ["--records", str(records), "--seed", str(seed)]
        subprocess.run([sys.executable, source / "make_data.py", partial, *arguments], check=True)
        partial.rename(data)
    return data


def tenfold(data: Path, scratch: Path) -> Path:
    """A pattern that stands for the data's folder ten times over."""
    (links := scratch / "tenfold").mkdir()
    for number in range(10):
        (links / str(number)).symlink_to(data)
    return links / "*"
