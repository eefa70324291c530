"""pip installs the package from a git URL. With the C++ client it would take minutes."""

import subprocess
import sys

import pytest

from tests.support.programs import DIGITS, ROOT, run_program


def test_from_a_git_url_without_a_compiler(daemon, tmp_path, monkeypatch):
    pytest.importorskip("scikit_build_core")
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    monkeypatch.setenv("CXX", "false")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    setting = "--config-settings=cmake.define.ETHOSU_PYTHON=OFF"
    subprocess.run([*pip, *offline, setting, f"git+{ROOT.as_uri()}"], check=True)
    assert (tmp_path / "ethosu" / "py.typed").exists()

    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    words = ROOT / "examples" / "classify.py", DIGITS / "digits.tflite", DIGITS / "seven.bin"
    assert run_program(sys.executable, *words, server=daemon.address).stdout == "class 7\n"
