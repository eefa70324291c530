"""The tests here use the package in build/python, most of them on each of its two engines."""

import importlib.util
import subprocess
import sys
import textwrap

import pytest

from tests.support.programs import PATIENCE_SECONDS, ROOT


@pytest.fixture
def package(monkeypatch):
    if not importlib.util.find_spec("ethosu._native"):
        pytest.skip("the build has no -DETHOSU_PYTHON=ON")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "build" / "python"))


@pytest.fixture(params=["native", "grpcio"])
def engine(request, package, monkeypatch):
    """Under "grpcio" the C++ client is as if it had not been installed."""
    if request.param == "grpcio":
        monkeypatch.setitem(sys.modules, "ethosu._native", None)
    return request.param


@pytest.fixture
def served(daemon, monkeypatch):
    """The file's daemon, as the default one."""
    monkeypatch.setenv("ETHOSU_SERVER", daemon.address)
    return daemon


@pytest.fixture
def start_script(engine, served):
    """start_script(text, *arguments) runs Python on that engine, with `ethosu` and `np`."""
    scripts = []

    def start(text, *arguments):
        hide = 'sys.modules["ethosu._native"] = None' if engine == "grpcio" else ""
        head = f"import os, sys\n{hide}\nimport numpy as np, ethosu\n"
        command = [sys.executable, "-u", "-c", head + textwrap.dedent(text), *arguments]
        scripts.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return scripts[-1]

    yield start
    for script in scripts:
        script.kill()
        script.communicate(timeout=PATIENCE_SECONDS)
