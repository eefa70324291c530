import os
import pickle
import subprocess
import sys

import pytest

from tests.conformance.conftest import reference  # noqa: F401
from tests.support.programs import BIN, PATIENCE_SECONDS, ROOT


def under_exec(daemon, *words, flags=()):
    return [BIN / "ethosu-cli", "exec", "--server", daemon.address, *flags, "--", *words]


class Runner:
    """Calls a function of programs.py, in a program under `ethosu-cli exec`."""

    def __call__(self, daemon, program, *arguments, kernel=None, flags=()):
        flags = [*flags, "--kernel", kernel] if kernel else flags
        done = subprocess.run(
            under_exec(daemon, sys.executable, "-S", "-m", "tests.exec.programs", flags=flags),
            input=pickle.dumps((program, [kernel, *arguments] if kernel else arguments)),
            env={**os.environ, "ETHOSU_SERVER": daemon.address},
            cwd=ROOT,
            capture_output=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        self.stderr = done.stderr.decode()
        assert done.returncode == 0, self.stderr
        return pickle.loads(done.stdout)


@pytest.fixture
def run():
    return Runner()
