"""The programs in examples/."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.programs import BIN, DIGITS, ROOT, run_program

EXAMPLES = ROOT / "examples"
PACKAGE = ROOT / "build" / "python"


def classify(daemon, *program):
    files = DIGITS / "digits.tflite", DIGITS / "seven.bin"
    return run_program(*program, *files, server=daemon.address).stdout


def test_cpp(daemon):
    assert classify(daemon, BIN / "classify") == "class 7\n"


@pytest.fixture
def package(monkeypatch):
    if not PACKAGE.is_dir():
        pytest.skip("the build has no -DETHOSU_PYTHON=ON")
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE))


def test_python_package(daemon, package):
    assert classify(daemon, sys.executable, EXAMPLES / "classify.py") == "class 7\n"


def test_python_stubs(daemon, stubs, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(stubs.folder))
    assert classify(daemon, sys.executable, EXAMPLES / "classify_grpc.py") == "class 7\n"


def test_go(daemon, tmp_path):
    tools = map(shutil.which, ["go", "protoc-gen-go", "protoc-gen-go-grpc"])
    if not all(tools) or not Path("/usr/share/gocode/src/google.golang.org/protobuf").is_dir():
        pytest.skip("the packages that examples/go/build names are not installed")
    subprocess.run([EXAMPLES / "go" / "build", tmp_path], check=True)
    assert classify(daemon, tmp_path / "classify") == "class 7\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to become two other users")
def test_two_users_share_the_npu(package):
    words = EXAMPLES / "sharing" / "story.py", "--json", "--interval", 2
    top, *summaries = run_program(sys.executable, *words, server="").stdout.splitlines()
    networks = {each["label"]: each for each in json.loads(top)["networks"]}
    wake_word, detector = networks["wake_word"], networks["detector"]
    assert (wake_word["user"], wake_word["priority"]) == ("account voice", "urgent")
    assert (detector["user"], detector["priority"]) == ("account camera", "normal")
    assert wake_word["backends"] == detector["backends"] == ["ethosu"]
    assert "asking for urgent: PERMISSION_DENIED" in min(summaries)
    assert max(summaries).startswith("wake_word: ")
