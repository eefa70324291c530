"""Real releases of LiteRT. scripts/test makes a venv for each file in releases/."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conformance.conftest import reference  # noqa: F401
from tests.support.programs import BIN, PATIENCE_SECONDS

FOLDER = Path(__file__).parent
LIBRARY = BIN.parent / "lib" / "libethosu_delegate.so"
OWN_RELEASE = "ai-edge-litert-1.2"  # That of tests/requirements.txt.
RELEASES = [OWN_RELEASE, *sorted(path.stem for path in (FOLDER / "releases").glob("*.txt"))]


def python_of(release):
    if not LIBRARY.exists():
        pytest.skip("the delegate was not built")
    python = BIN.parent / "litert" / release / "bin" / "python"
    installed = any(python.parents[1].glob("lib/*/site-packages/*lite*"))
    if release != OWN_RELEASE and not installed:
        pytest.skip(f"there is no venv with {release}")
    return sys.executable if release == OWN_RELEASE else python


class Host:
    """Each run is a dict of arguments for host.run. An answer is the outputs, or an error."""

    def __init__(self, release, folder):
        self.python, self.folder = python_of(release), folder
        self.library, self.environment = LIBRARY, {}

    def __call__(self, daemon, *runs):
        answers = self.folder / "answers"
        done = subprocess.run(
            [self.python, FOLDER / "host.py", self.library, answers],
            input=pickle.dumps(runs),
            env={**os.environ, "ETHOSU_SERVER": daemon.address, **self.environment},
            capture_output=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        self.stdout, self.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == 0, self.stderr
        return pickle.loads(answers.read_bytes())


@pytest.fixture(params=RELEASES)
def each_host(request, tmp_path):
    return Host(request.param, tmp_path)


@pytest.fixture
def host(tmp_path):
    return Host(OWN_RELEASE, tmp_path)
