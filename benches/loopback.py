"""A web server on loopback that counts its requests."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def answering(port: int, answer: object) -> str:
    """A configuration that serves its own folder `files`, and gives every other request the same answer."""
    return f"""daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
    access_log off;
    keepalive_requests 10000000;
    default_type application/json;
    server {{
        listen 127.0.0.1:{port};
        location = /status {{ stub_status; }}
        location /files/ {{ root .; }}
        location / {{ return 200 '{json.dumps(answer)}'; }}
    }}
}}
"""


def requests_so_far(url: str) -> int:
    """Counts this request too."""
    with build_opener(ProxyHandler({})).open(f"{url}/status") as status:
        return int(status.read().splitlines()[2].split()[2])


@contextmanager
def serving(configuration: str, port: int, scratch: Path) -> Iterator[str]:
    """Gives its URL."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", port))
    # Left to itself, nginx wants system folders that only an installed one has.
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {scratch / kind}; " for kind in kinds)
    (scratch / "nginx.conf").write_text(configuration.replace("http {", f"http {{ {paths}", 1))
    with subprocess.Popen(["nginx", "-p", scratch, "-c", scratch / "nginx.conf"]) as nginx:
        try:
            while not (scratch / "nginx.pid").exists():
                if nginx.poll() is not None:
                    sys.exit("nginx did not start")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            nginx.terminate()
