"""What the deployment tests share: the runner, and a PostgreSQL of their own."""

import contextlib
import glob
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

RUNNER = Path(os.environ["PIPEWRIGHT_BINARIES"]).resolve() / "pipewright"
TOOLS = Path(sys.executable).parent
NOBODY = 65534


def export(folder, pipeline, out, *options):
    file = folder / "orders.pipeline.json"
    file.write_text(json.dumps({"version": 1, **pipeline}))
    subprocess.run([RUNNER, "export", file, "--out", folder / out, *options], check=True)
    return folder / out


@contextlib.contextmanager
def postgres(password):
    """Gives the URL, without its password, of a server that lasts as long as the block."""
    search = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        as_user = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
        if as_user:
            os.chown(folder, NOBODY, NOBODY)

        def run(program, *arguments):
            command = [shutil.which(program, path=search), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True, **as_user)

        Path(folder, "password").write_text(password)
        run("initdb", "-U", "pipewright", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "start", "-l", "log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}")
        try:
            yield f"postgres://pipewright@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
