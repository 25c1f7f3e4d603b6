#!/usr/bin/env python3
"""Times the database steps beside PostgreSQL's own tools, on a throwaway server, after checking their results."""

import argparse
import csv
import glob
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from goals import HEADER, print_rows
from loopback import free_port
from timing import IN_MEMORY, RUNNER, Timing, make_data, measure, tenfold

WORKLOADS = ("lookup", "read_sql", "write_sql", "database_memory")
NOBODY = 65_534
ORDERS = (
    "order_id bigint, customer_id bigint, first_name text, last_name text, email text, country text, status text, "
    "sku text, qty integer, price numeric(10,2), ordered_at timestamptz, note text"
)


def program(name: str) -> str:
    """Debian and Homebrew keep these off the search path."""
    places = ("/usr/lib/postgresql/*/bin", "/opt/homebrew/opt/postgresql@*/bin", "/usr/local/opt/postgresql@*/bin")
    found = sorted(path for place in places for path in glob.glob(f"{place}/{name}"))
    return found[-1] if found else shutil.which(name) or sys.exit(f"{name} is missing: run `scripts/setup.sh databases`")


@contextmanager
def server() -> Iterator[str]:
    """Gives its URL. It does not wait for the disk, which would hide the clients' part of the time."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        port, user = free_port(), NOBODY if os.getuid() == 0 else None
        if user:
            os.chown(folder, user, user)

        def start(name: str, arguments: str) -> subprocess.Popen[bytes]:
            command, quiet = [program(name), *arguments.split()], subprocess.DEVNULL
            return subprocess.Popen(command, cwd=folder, user=user, group=user, stdout=quiet, stderr=quiet)

        start("initdb", "-D data -U bench -A trust -E UTF8 --no-locale -N").wait()
        process = start("postgres", f"-D data -h 127.0.0.1 -p {port} -k {folder} -F -c timezone=UTC -c autovacuum=off")
        url = f"postgres://bench@127.0.0.1:{port}/postgres"
        try:
            while subprocess.run([program("pg_isready"), "-q", "-d", url]).returncode:
                if process.poll() is not None:
                    sys.exit("PostgreSQL did not start")
                time.sleep(0.1)
            yield url
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()


@dataclass(frozen=True)
class Bench:
    url: str
    source: Path
    data: Path
    scratch: Path
    records: int
    rounds: int

    def psql(self, command: str) -> list[object]:
        return [program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", self.url, "-c", command]

    def sql(self, command: str) -> str:
        return subprocess.check_output([str(part) for part in self.psql(command)], text=True).strip()

    def run(self, pipeline: Path, *options: object) -> Timing:
        return measure([RUNNER, "run", pipeline, "--state", self.scratch / "state", *options])

    def run_steps(self, *steps: dict[str, object]) -> Timing:
        path = self.scratch / "steps.pipeline.json"
        numbered = [{"id": f"s{number}", **step} for number, step in enumerate(steps)]
        connections = {"db": {"type": "sql", "url": self.url}}
        path.write_text(json.dumps({"version": 1, "connections": connections, "steps": numbered}))
        return self.run(path)

    def in_turn(self, sides: dict[str, Callable[[], Timing]]) -> dict[str, list[Timing]]:
        rounds = [{side: run() for side, run in sides.items()} for _ in range(self.rounds)]
        return {side: [timings[side] for timings in rounds] for side in sides}

    def copy_in(self, table: str, file: Path) -> Timing:
        return measure(self.psql(f"\\copy {table} from '{file}' csv header"))

    def expect_orders(self, table: str) -> None:
        differences = f"(TABLE orders EXCEPT ALL TABLE {table}) UNION ALL (TABLE {table} EXCEPT ALL TABLE orders)"
        if (count := self.sql(f"SELECT count(*) FROM ({differences}) d")) != "0":
            sys.exit(f"{table}: {count} rows differ")


def lookup(bench: Bench) -> str:
    out, report, script = (bench.scratch / name for name in ("lookup.jsonl", "report.json", "lookup.sql"))
    customers = int(bench.sql("SELECT count(*) FROM customers"))
    script.write_text(f"\\set id random(1, {customers})\nSELECT segment, manager FROM customers WHERE id = :id;\n")

    def look_up(data: Path, out: object, *options: object) -> Timing:
        params = (f"--param=data={data}", f"--param=out={out}", f"--param=db={bench.url}")
        return bench.run(bench.source / "pipelines/lookup.pipeline.json", *params, *options)

    def ours() -> Timing:
        out.unlink(missing_ok=True)
        return look_up(bench.data, out, "--report", report)

    def pgbench() -> Timing:
        """A prepared query for each record, from four clients: its rate for three seconds, scaled to all records."""
        command = [program("pgbench"), *"-n -M prepared -c 4 -j 2 -T 3 -f".split(), str(script), bench.url]
        rate = re.findall(r"tps = ([\d.]+)", subprocess.check_output(command, text=True))[-1]
        return Timing(bench.records / float(rate), 0)

    timings = bench.in_turn({"pipewright": ours, "pgbench": pgbench})
    at_tenfold = look_up(tenfold(bench.data, bench.scratch), os.devnull)
    with open(bench.data / "customers.csv", encoding="utf-8") as table, open(out, encoding="utf-8") as lines:
        wanted = {int(row["id"]): f"{row['segment']} {row['manager']}" for row in csv.DictReader(table)}
        found = map(json.loads, lines)
        right = sum(f"{it['segment']} {it['manager']}" == wanted[it["original"]["customer_id"]] for it in found)
    if right != bench.records:
        sys.exit(f"lookup: only {right} records are right")
    print_rows("lookup", timings, at_tenfold)
    queries = json.loads(report.read_text())["steps"]["customer"]["tallies"]["queries"]
    keys = int(bench.sql("SELECT count(DISTINCT customer_id) FROM orders"))
    seconds = statistics.median(timing.seconds for timing in timings["pipewright"])
    rate = f"{bench.records / seconds:,.0f} records a second"
    return f"The lookup made {queries} queries for {keys:,} distinct keys, one for each {keys // queries}, at {rate}."


def read_sql(bench: Bench) -> None:
    out, theirs = bench.scratch / "ours.csv", bench.scratch / "theirs.csv"
    read = {"type": "read_sql", "connection": "db", "query": "SELECT * FROM orders"}

    def ours() -> Timing:
        out.unlink(missing_ok=True)
        return bench.run_steps(read, {"type": "write_file", "path": str(out)})

    def psql() -> Timing:
        theirs.unlink(missing_ok=True)
        return measure(bench.psql(f"\\copy orders to '{theirs}' csv header"))

    timings = bench.in_turn({"pipewright": ours, "psql": psql})
    bench.sql("CREATE TABLE reread (LIKE orders)")
    bench.copy_in("reread", out)
    bench.expect_orders("reread")
    print_rows("read_sql", timings)


def write_sql(bench: Bench) -> None:
    file = bench.data / "orders.csv"
    bench.sql("CREATE TABLE written (LIKE orders)")
    steps = {"type": "read_file", "path": str(file), "trim": False}, {"type": "write_sql", "connection": "db", "table": "written"}

    def psql() -> Timing:
        bench.sql("TRUNCATE written")
        return bench.copy_in("written", file)

    def ours() -> Timing:
        bench.sql("TRUNCATE written")
        return bench.run_steps(*steps)

    timings = bench.in_turn({"psql": psql, "pipewright": ours})
    bench.expect_orders("written")
    print_rows("write_sql", dict(reversed(timings.items())))


def memory(bench: Bench) -> str:
    """Each key comes once, so the lookup's cache is full long before the end."""
    peaks: dict[str, list[str]] = {"read_sql": [], "write_sql": [], "sql_lookup": []}
    file, sizes = str(bench.scratch / "narrow.csv"), (bench.records, 10 * bench.records)
    bench.sql("CREATE TABLE narrow (id bigint, note text)")
    for rows in sizes:
        bench.sql("TRUNCATE narrow")
        query = f"SELECT id, 'row ' || id AS note FROM (SELECT generate_series(1, {rows}) AS id) ids"
        read, conditions = {"type": "read_file", "path": file}, [{"column": "id", "value": "id"}]
        find = {"type": "sql_lookup", "connection": "db", "table": "customers", "pass_through": True, "conditions": conditions}
        for name, steps in {
            "read_sql": ({"type": "read_sql", "connection": "db", "query": query}, {"type": "write_file", "path": file}),
            "write_sql": (read, {"type": "write_sql", "connection": "db", "table": "narrow"}),
            "sql_lookup": (read, find, {"type": "write_file", "path": "/dev/null", "format": "jsonl"}),
        }.items():
            peaks[name].append(f"{bench.run_steps(*steps).megabytes:.0f}")
        if bench.sql("SELECT count(*) FROM narrow") != str(rows):
            sys.exit(f"of {rows} rows, some were lost")
    listed = ", ".join(f"{name} {' and '.join(own)}" for name, own in peaks.items())
    return f"Peak MB at {sizes[0]:,} and {sizes[1]:,} rows: {listed}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder of the workloads")
    parser.add_argument("--only", nargs="+", default=WORKLOADS, help=f"of {', '.join(WORKLOADS)}")
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not set(args.only) & set(WORKLOADS):
        return

    data = make_data(args.source, args.records, args.seed)
    with server() as url, tempfile.TemporaryDirectory(dir=IN_MEMORY) as scratch:
        bench = Bench(url, args.source, data, Path(scratch), args.records, args.rounds)
        bench.sql(f"CREATE TABLE orders ({ORDERS}); CREATE TABLE customers (id bigint PRIMARY KEY, segment text, manager text)")
        for table in ("orders", "customers"):
            bench.copy_in(table, data / f"{table}.csv")
        bench.sql("VACUUM ANALYZE")
        print(f"{args.records:,} rows, median of {args.rounds}\n\n{HEADER}")
        # Memory comes first: a child's peak is never reported as less than this process's own.
        parts = {"database_memory": memory, "read_sql": read_sql, "write_sql": write_sql, "lookup": lookup}
        remarks = [part(bench) for name, part in parts.items() if name in args.only]
        print("", *filter(None, remarks), sep="\n")


if __name__ == "__main__":
    main()
