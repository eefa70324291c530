"""Drives lasting_client.cpp."""

import subprocess
from contextlib import contextmanager

from tests.support.programs import DIGITS

DIGIT = (DIGITS / "digits.tflite", DIGITS / "seven.bin")


@contextmanager
def lasting_client(*command, env=None):
    """Gives ask(line), which returns the program's answer."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([str(word) for word in command], env=env, text=True, **pipes) as process:

        def ask(line=""):
            print(line, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask


def after_restart(ask):
    """One request may be in flight before the library learns that the daemon has gone."""
    answer = ask()
    return ask() if answer == "UNAVAILABLE" else answer
