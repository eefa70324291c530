from contextlib import ExitStack

import pytest

from tests.conformance.conftest import reference  # noqa: F401
from tests.conformance.targets import Client, Target, instruction_sets
from tests.support.programs import Daemon
from tests.tosa.arm import PYTHON, ArmTools


@pytest.fixture(scope="package")
def client(stubs):
    with Daemon("--threads", 2) as daemon:
        client = Client(daemon, stubs)
        if "tosa" not in client.backends():
            pytest.skip("this build has ETHOSU_TOSA off")
        yield client
        assert daemon.stop() == 0, daemon.log()


@pytest.fixture(scope="package")
def targets(client, stubs):
    """The backends that run TOSA's operators, and `simd` for every instruction set."""
    with ExitStack() as stack:
        found = [Target(name, name, client) for name in ("ref", "tosa", "simd")]
        for name in instruction_sets()[1:]:
            daemon = stack.enter_context(Daemon("--simd", name))
            found.append(Target(f"simd {name}", "simd", Client(daemon, stubs)))
        yield found


@pytest.fixture(scope="package")
def arm(client):
    if not PYTHON.exists():
        pytest.skip("Arm's TOSA tools are not in build/tosa-venv, where scripts/test installs them")
    with ArmTools() as tools:
        yield tools


@pytest.fixture
def export(cli, client, tmp_path):
    """export(model's bytes) gives the .tosa file, or None if the model is refused."""

    def run(model):
        (tmp_path / "model.tflite").write_bytes(model)
        done = cli("export", "--tosa", tmp_path / "model.tflite", check=False)
        assert done.returncode == 0 or "cannot be written as TOSA" in done.stderr, done.stderr
        return (tmp_path / "model.tosa").read_bytes() if done.returncode == 0 else None

    return run
