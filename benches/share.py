#!/usr/bin/env python3
"""Times the share template beside the HTTP writer, in requests a second, against a server on loopback."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from api import IN_FLIGHT
from loopback import answering, free_port, requests_so_far, serving
from timing import ON_DISK, RUNNER, measure

LEAST_RATIO = 1 / 3
# What the server answers to every request.
AS_STORED = {"id": 1, "email": "buyer@example.com", "qty": 0, "note": "Leave at the gate"}
OPERATIONS = {
    "lookup": {"method": "GET", "url": "/orders/{{ entity.id }}"},
    "insert": {"method": "POST", "url": "/orders"},
    "update": {"method": "PUT", "url": "/orders/{{ entity.id }}"},
}
SHARE = {
    "type": "template",
    "template": "transform-share-rest",
    "properties": {"rest_system": "api", "primary_key": "id", "share_dataset": "orders", "concurrency": IN_FLIGHT},
}


def writer(method: str, url: str) -> dict:
    upsert = {"method": method, "url": url, "body": '{"email": "{{email}}", "qty": {{qty}}, "note": "{{note}}"}'}
    return {"type": "write_http", "connection": "api", "concurrency": IN_FLIGHT, "upsert": upsert}


# The name, the input, the step, the outcome that every record must have, and the requests that each makes.
WORKLOADS = (
    ("write_http, PUT", "edited", writer("PUT", "/orders/{{id}}"), "sent", 1),
    ("share, lookup and update", "edited", SHARE, "updated", 2),
    # Without a key, requests to one URL would go one at a time.
    ("write_http, POST", "new", {**writer("POST", "/orders"), "key": ["_id"]}, "sent", 1),
    ("share, insert", "new", SHARE, "inserted", 1),
)


def write_inputs(folder: Path, records: int) -> None:
    read = {key: value for key, value in AS_STORED.items() if key != "id"}
    with open(folder / "edited.jsonl", "w") as edited, open(folder / "new.jsonl", "w") as new:
        for number in range(1, records + 1):
            print(json.dumps({"id": number, **read, "qty": number, "$based_on": read}), file=edited)
            print(json.dumps({"_id": f"shop:{number}", **read, "qty": number}), file=new)


def rate_of(url: str, folder: Path, records: int, source: str, step: dict, outcome: str, each: int) -> float:
    pipeline, report = folder / "timed.pipeline.json", folder / "report.json"
    connections = {"api": {"type": "http", "base_url": url, "operations": OPERATIONS}}
    steps = [{"id": "read", "type": "read_file", "path": f"{source}.jsonl"}, {"id": "send", **step}]
    pipeline.write_text(json.dumps({"version": 1, "connections": connections, "steps": steps}))
    before = requests_so_far(url)
    with tempfile.TemporaryDirectory(dir=folder) as state:
        seconds = measure([RUNNER, "run", pipeline, "--state", state, "--report", report]).seconds
    sent, outcomes = requests_so_far(url) - before - 1, json.loads(report.read_text())["steps"]["send"]["outcomes"]
    if sent != records * each or outcomes != {outcome: records}:
        sys.exit(f"{records} records gave {sent} requests and {outcomes}")
    return sent / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    # The state is on the usual disk, as it is in use.
    with tempfile.TemporaryDirectory(dir=ON_DISK) as name:
        folder, port = Path(name), free_port()
        write_inputs(folder, args.records)
        with serving(answering(port, AS_STORED), port, folder) as url:
            rounds = [[rate_of(url, folder, args.records, *it[1:]) for it in WORKLOADS] for _ in range(args.rounds)]
    rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print(f"{args.records:,} records, {IN_FLIGHT} at once, median of {args.rounds}\n")
    print("| Workload | Requests a second | Of the writer's rate |\n|---|--:|--:|")
    for place, ((title, *_), rate) in enumerate(zip(WORKLOADS, rates, strict=True)):
        ratio = rate / rates[place - place % 2]
        remark = "" if ratio >= LEAST_RATIO else ", below a third"
        print(f"| {title} | {rate:,.0f} | {f'{ratio:.0%}{remark}' if place % 2 else ''} |")


if __name__ == "__main__":
    main()
