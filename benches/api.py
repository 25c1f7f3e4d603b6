#!/usr/bin/env python3
"""Times the HTTP writer, with its ledger on, against servers on loopback."""

import argparse
import asyncio
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from run import RUNNER, Timing, make_data, measure, print_rows

SINK = "http://127.0.0.1:18080"
IN_FLIGHT = 32
DELAY = 0.020


def requests_so_far() -> int:
    """Counts this request too."""
    with build_opener(ProxyHandler({})).open(f"{SINK}/status") as status:
        return int(status.read().splitlines()[2].split()[2])


@contextmanager
def sink(source: Path, scratch: Path) -> Iterator[None]:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", 18080))
    # Left to itself, nginx wants system folders that only an installed one has.
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {scratch / kind}; " for kind in kinds)
    (scratch / "sink.conf").write_text((source / "sink.conf").read_text().replace("http {", f"http {{ {paths}", 1))
    with subprocess.Popen(["nginx", "-p", scratch, "-c", scratch / "sink.conf"]) as nginx:
        try:
            while not (scratch / "nginx.pid").exists():
                if nginx.poll() is not None:
                    sys.exit("nginx did not start")
                time.sleep(0.05)
            yield
        finally:
            nginx.terminate()


def slow_server() -> str:
    """Answers each request after the delay, for as long as this process lasts."""

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
                await asyncio.sleep(DELAY)
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def repeated(data: Path, times: int, folder: Path) -> Path:
    folder.mkdir()
    with open(folder / "orders.csv", "wb") as longer:
        for time_round in range(times):
            with open(data / "orders.csv", "rb") as orders:
                if time_round:
                    orders.readline()
                longer.writelines(orders)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder of the workloads")
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    data = make_data(args.source, args.records, args.seed)

    # The state is on the usual disk, as it is in use.
    with tempfile.TemporaryDirectory(dir=data.parent) as name, sink(args.source, scratch := Path(name)):

        def ours(data: Path, *more: str) -> Timing:
            pipeline = args.source / "pipelines/http.pipeline.json"
            return measure([RUNNER, "run", pipeline, "--param", f"data={data}", "--state", scratch, *more], False)

        def duckle(data: Path) -> Timing:
            return measure([sys.executable, args.source / "duckle_job.py", "http", data, scratch / "out"], True)

        timings: dict[str, list[Timing]] = {"pipewright": [], "duckle": []}
        for _ in range(args.rounds):
            for side, send in (("pipewright", ours), ("duckle", duckle)):
                before = requests_so_far()
                timings[side].append(send(data))
                if (sent := requests_so_far() - before - 1) != args.records:
                    sys.exit(f"{side} sent {sent} requests for {args.records} records")
        print(f"{args.records:,} records, median of {args.rounds}\n")
        print("| Workload | Side | Seconds | Peak MB | Times as long as ours |\n|---|---|--:|--:|--:|")
        print_rows("http", timings)

        longer = ours(repeated(data, 20, scratch / "longer"))
        print(f"| http, 20 times the records | pipewright | {longer.seconds:.3f} | {longer.megabytes:.0f} | |")

        records, slow = 10_000, slow_server()
        runs = [ours(data, "--param", f"url={slow}", "--head", str(records)) for _ in range(args.rounds)]
        rate, possible = records / statistics.median(run.seconds for run in runs), IN_FLIGHT / DELAY
        print(f"\nAgainst a server that takes {DELAY * 1000:.0f} ms: {rate:.0f} a second, {rate / possible:.0%} of {possible:.0f}.")


if __name__ == "__main__":
    main()
