"""Fixtures for all the Python tests, which drive the programs in build/bin (or $ETHOSU_BIN)."""

import importlib
import shutil
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.programs import BIN, ROOT, Daemon, run_program


@pytest.fixture
def start_daemon():
    """start_daemon(*flags) gives a Daemon that is stopped when the test ends."""
    with ExitStack() as stack:
        yield lambda *flags: stack.enter_context(Daemon(*flags))


@pytest.fixture(scope="module")
def daemon():
    """One daemon with no NPU for a whole file. Its tests must leave it able to exit cleanly."""
    with Daemon() as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture
def cli(tmp_path_factory):
    """cli(*words, check=True) runs ethosu-cli where no daemon listens."""
    server = f"unix:{tmp_path_factory.getbasetemp()}/absent"
    return lambda *words, check=True: run_program(
        BIN / "ethosu-cli", *words, server=server, check=check
    )


@pytest.fixture(scope="session")
def stubs(tmp_path_factory):
    """Python stubs of our proto: `pb` has the messages, `rpc` the services, `folder` the files."""
    folder = tmp_path_factory.mktemp("stubs")
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    subprocess.run([*protoc, *outputs, "ethosu/v1/ethosu.proto"], check=True)
    # They join the package that Vela, and our own client, are in.
    importlib.import_module("ethosu").__path__.append(str(folder / "ethosu"))
    return SimpleNamespace(
        pb=importlib.import_module("ethosu.v1.ethosu_pb2"),
        rpc=importlib.import_module("ethosu.v1.ethosu_pb2_grpc"),
        folder=folder,
    )


@pytest.fixture(scope="session")
def plugin_folder(tmp_path_factory):
    """Holds a copy of the sample plug-in, since others may be able to write the checkout."""
    folder = tmp_path_factory.mktemp("plugins")
    (folder / "sample.so").write_bytes((BIN.parent / "plugins" / "sample.so").read_bytes())
    (folder / "sample.so").chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def shared():
    """The folder of public models and inputs that may lie beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "models").is_dir():
        pytest.skip("there is no ../shared/models beside the checkout")
    return folder


@pytest.fixture(scope="session")
def grpcurl():
    """The path of the grpcurl program."""
    return shutil.which("grpcurl") or pytest.skip("grpcurl is not installed")
