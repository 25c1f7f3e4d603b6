"""An exported job on real Spark, with one task killed while it sends."""

import asyncio
import collections
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

import pyspark

from support import RUNNER, TOOLS, export, postgres

RECORDS = int(os.environ.get("RECORDS", 200_000))
SHARDS = 8
TOKEN, PASSWORD = "canary-token-5521", "canary-password-8810"
MOST_SECONDS = 1800


class Api:
    """Applies every POST that it gets, so a record that is sent twice counts twice."""

    def __init__(self):
        self.applied = collections.Counter()
        self.loop = asyncio.new_event_loop()
        self.server = self.loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    async def serve(self, reader, writer):
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
                body = await reader.readexactly(int(head.split("content-length:")[1].split()[0]))
                is_allowed = f"authorization: bearer {TOKEN}" in head
                if is_allowed:
                    self.applied[json.loads(body)["id"]] += 1
                status = b"201 Created" if is_allowed else b"401 Unauthorized"
                writer.write(b"HTTP/1.1 " + status + b"\r\ncontent-length: 2\r\n\r\n{}")
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


def family(pid):
    """Each process below this one, with its parent and its command line."""
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            for child in map(int, children.read_text().split()):
                yield child, pid, Path(f"/proc/{child}/cmdline").read_text().split("\0")
                yield from family(child)
        except OSError:
            continue


def last_errors(log):
    return "\n".join([line for line in log.read_text().splitlines() if "error" in line.lower()][-12:])


def pipeline(api):
    auth = {"type": "bearer", "token": "${secret:SHOP_TOKEN}"}
    return {
        "connections": {"shop": {"type": "http", "base_url": api.url, "auth": auth}},
        "steps": [
            {"id": "read", "type": "read_file", "path": "orders.csv", "columns": {"id": "integer"}},
            {"id": "send", "type": "write_http", "connection": "shop", "concurrency": 64, "upsert": {"method": "POST", "url": "/orders"}},
        ],
    }  # fmt: skip


class Spark(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.state = self.enterContext(postgres(PASSWORD))
        self.api = Api()

    def submit(self, job):
        # Executors work and log below SPARK_HOME, so each test has its own.
        home = self.folder / "spark"
        (home / "events").mkdir(parents=True)
        for part in ("bin", "jars", "python"):
            (home / part).symlink_to(Path(pyspark.__file__).parent / part)
        (home / "RELEASE").touch()
        environment = {
            **os.environ,
            "SPARK_HOME": str(home),
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": str(self.folder / "local"),
            "PYSPARK_PYTHON": str(TOOLS / "python"),
            "PIPEWRIGHT_STATE": self.state,
            "PIPEWRIGHT_STATE_PASSWORD": PASSWORD,
            "PIPEWRIGHT_SECRET_SHOP_TOKEN": TOKEN,
        }
        settings = ["ui.enabled=false", "eventLog.enabled=true", "eventLog.compress=false", f"eventLog.dir={home}/events"]
        command = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
        command += [word for setting in settings for word in ("--conf", f"spark.{setting}")]
        command += [job / "job.py", "--job", "first", "--runner", RUNNER, "--folder", self.folder, "--param", "read_path=orders.csv"]
        with open(home / "driver.log", "w") as log, open(home / "reports", "w") as reports:
            driver = subprocess.Popen(command, env=environment, cwd=home, stdout=reports, stderr=log)
        self.addCleanup(driver.wait)
        self.addCleanup(driver.terminate)
        return driver, home

    def kill_a_task(self, driver):
        """Kills the Python of a task that has sent a part of its shard, as Spark or a lack of memory would."""
        deadline = time.monotonic() + MOST_SECONDS
        while len(self.api.applied) < RECORDS // SHARDS // 2 and driver.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        runners = [(parent, words) for _, parent, words in family(driver.pid) if words[1:2] == ["run"]]
        if runners:
            os.kill(runners[0][0], signal.SIGKILL)
            return next(word for word in runners[0][1] if word.startswith("--shard=")).removeprefix("--shard=")

    def test_each_record_is_applied_once(self):
        lines = (f"{number},customer {number % 977},{number % 89}.50\n" for number in range(1, RECORDS + 1))
        (self.folder / "orders.csv").write_text("id,customer,total\n" + "".join(lines))
        job = export(self.folder, pipeline(self.api), "job", "--to", "spark", "--shards", str(SHARDS), "--without-data")
        driver, home = self.submit(job)
        killed = self.kill_a_task(driver)
        self.assertEqual(driver.wait(MOST_SECONDS), 0, last_errors(home / "driver.log"))

        self.assertEqual(sorted(self.api.applied), list(range(1, RECORDS + 1)))
        self.assertEqual(self.api.applied.total(), RECORDS)
        reports = {it["shard"]: it for it in map(json.loads, (home / "reports").read_text().splitlines())}
        self.assertEqual({shard: it["attempts"] for shard, it in reports.items() if it["attempts"] > 1}, {killed: 2})
        outcomes = reports[killed]["steps"]["send"]["outcomes"]
        self.assertEqual(set(outcomes), {"already_sent", "sent"}, "the kill must come in the middle of the shard")

        logs = [home / "driver.log", home / "reports", *home.glob("events/**/events*"), *home.glob("work/*/*/std*")]
        self.assertGreaterEqual(len(logs), 7)
        self.assertEqual([log for log in logs if b"canary-" in log.read_bytes()], [])
        print(f"\n{RECORDS:,} records in {len(reports)} shards, each applied once. The retry of shard {killed}: {outcomes}")
