"""A Debian that systemd-nspawn boots, in a folder that scripts/test-package has made."""

import os
import signal
import subprocess
from pathlib import Path

from tests.deploy.waiting import wait_for
from tests.support.programs import PATIENCE_SECONDS


class Gateway:
    def __init__(self, root: Path):
        self.root = root
        self.boot()

    def boot(self):
        flags = ["--boot", "--quiet", "--register=no", "--keep-unit", "--private-network"]
        self._process = subprocess.Popen(
            ["systemd-nspawn", *flags, "--console=passive", "--directory", self.root],
            env=os.environ | {"SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1"},
        )
        wait_for(self._find_init)
        wait_for(lambda: self.succeeds("systemctl is-active multi-user.target"))

    def _find_init(self):
        assert self._process.poll() is None, "systemd-nspawn has ended"
        pid = self._process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            if Path(f"/proc/{child}/root/run/systemd/private").exists():
                self._init = child
                return True
        return False

    def halt(self):
        self._process.send_signal(signal.SIGTERM)
        self._process.wait(PATIENCE_SECONDS)

    def command(self, line):
        """The words that run a line of shell as the gateway's root."""
        clean = ["env", "-i", "PATH=/usr/sbin:/usr/bin"]
        return ["nsenter", "--all", "--target", self._init, *clean, "sh", "-ec", line]

    def attempt(self, line):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(self.command(line), text=True, timeout=PATIENCE_SECONDS, **output)

    def succeeds(self, line):
        return self.attempt(line).returncode == 0

    def run(self, line):
        done = self.attempt(line)
        assert done.returncode == 0, done.stdout + self.attempt("journalctl -n 30").stdout
        return done.stdout.strip()

    def show(self, name, unit="ethosud.service"):
        return self.run(f"systemctl show --value --property {name} {unit}")

    def write(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
