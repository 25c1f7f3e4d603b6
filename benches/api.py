#!/usr/bin/env python3
"""Times the HTTP writer, with its ledger on, against servers on loopback."""

import argparse
import asyncio
import re
import statistics
import sys
import tempfile
import threading
from pathlib import Path

from goals import HEADER, print_rows
from loopback import requests_so_far, serving
from timing import ON_DISK, RUNNER, Timing, make_data, measure, tenfold

# The workloads' `sink.conf` listens here.
SINK_PORT = 18080
IN_FLIGHT = 32
DELAY = 0.020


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the folder of the workloads")
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    data = make_data(args.source, args.records, args.seed)

    # The state is on the usual disk, as it is in use.
    with (
        tempfile.TemporaryDirectory(dir=ON_DISK) as name,
        serving((args.source / "sink.conf").read_text(), SINK_PORT, scratch := Path(name)) as url,
    ):

        def ours(data: Path, *more: str) -> Timing:
            pipeline = args.source / "pipelines/http.pipeline.json"
            return measure([RUNNER, "run", pipeline, "--param", f"data={data}", "--state", scratch, *more])

        def duckle(data: Path) -> Timing:
            return measure([sys.executable, args.source / "duckle_job.py", "http", data, scratch / "out"], True)

        timings: dict[str, list[Timing]] = {"pipewright": [], "duckle": []}
        for _ in range(args.rounds):
            for side, send in (("pipewright", ours), ("duckle", duckle)):
                before = requests_so_far(url)
                timings[side].append(send(data))
                if (sent := requests_so_far(url) - before - 1) != args.records:
                    sys.exit(f"{side} sent {sent} requests for {args.records} records")
        print(f"{args.records:,} records, median of {args.rounds}\n\n{HEADER}")
        print_rows("http", timings, ours(tenfold(data, scratch)))

        records, slow = min(args.records, 10_000), slow_server()
        runs = [ours(data, "--param", f"url={slow}", "--head", str(records)) for _ in range(min(args.rounds, 3))]
        rate, possible = records / statistics.median(run.seconds for run in runs), IN_FLIGHT / DELAY
        print(f"\nAgainst a server that takes {DELAY * 1000:.0f} ms: {rate:.0f} a second, {rate / possible:.0%} of {possible:.0f}.")


if __name__ == "__main__":
    main()
