"""The exported manifests and units, held against their platforms' own validators."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml

from support import TOOLS, export

SEND = {"id": "send", "type": "write_http", "connection": "shop", "upsert": {"method": "PUT", "url": "/{{id}}"}}
AUTH = {"type": "bearer", "token": "${secret:SHOP_TOKEN}"}
WITHOUT_FILES = {
    "name": "Orders: \"50%\" of $HOME\n[Service]",
    "connections": {"shop": {"type": "http", "base_url": "https://shop.example.com", "auth": AUTH}},
    "steps": [{"id": "read", "type": "inline", "records": [{"id": 1}]}, SEND],
}
WITH_FILES = {
    **WITHOUT_FILES,
    "steps": [*WITHOUT_FILES["steps"], {"id": "log: it", "type": "write_file", "from": "read", "path": "/srv/log.csv"}],
}
SCHEDULE = ["--schedule", "*/20 6-8 1 * 1-5"]


class Manifests(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def passes(self, *command):
        ended = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(ended.returncode, 0, ended.stdout + ended.stderr)
        return ended.stdout + ended.stderr

    def test_kubernetes(self):
        manifests = []
        for place, (pipeline, options, kinds) in enumerate([
            (WITH_FILES, [], ["PersistentVolumeClaim", "CronJob"]),
            (WITHOUT_FILES, ["--shards", "8"], ["Job"]),
            (WITH_FILES, ["--shards", "100", "--image", "r.example.com:5000/a/b:1", *SCHEDULE], ["PersistentVolumeClaim", "CronJob"]),
        ]):  # fmt: skip
            manifests.append(export(self.folder, pipeline, str(place), "--to", "kubernetes", *options) / "kubernetes.yaml")
            self.assertEqual([part["kind"] for part in yaml.safe_load_all(manifests[-1].read_text())], kinds)
        said = self.passes(TOOLS / "kubernetes-validate", "--strict", *manifests)
        self.assertEqual(said.count("passed for resource"), 5, said)

    def test_systemd(self):
        for place, options in enumerate([[], SCHEDULE]):
            out = export(self.folder, WITH_FILES, str(place), "--to", "systemd", *options)
            units = [out / f"orders-development.{kind}" for kind in ("service", "timer")]
            # It only warns of a line that it ignores.
            self.assertNotIn("orders-development", self.passes("systemd-analyze", "verify", *units))

    def test_docker_script_is_shell(self):
        self.passes("sh", "-n", export(self.folder, WITH_FILES, "out", "--to", "docker") / "start.sh")
