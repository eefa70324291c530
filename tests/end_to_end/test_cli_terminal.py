"""What a terminal shows: top, the progress bar, completion and the man pages."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import termios
from contextlib import contextmanager, suppress

import pytest

from tests.daemon.bare_client import eventually
from tests.end_to_end import small_models
from tests.support.programs import BIN, DIGITS, PATIENCE_SECONDS, ROOT, run_program

SCRIPTS = ROOT / "common" / "manual" / "completion"


class Terminal:
    def __init__(self, process, master):
        self.process = process
        self.master = master
        self.unread = ""

    def until(self, pattern):
        """What is printed up to and with the next match."""

        def look():
            with suppress(BlockingIOError):
                self.unread += os.read(self.master, 65536).decode()
            return re.search(pattern, self.unread)

        end = eventually(look).end()
        text, self.unread = self.unread[:end], self.unread[end:]
        return text

    def type(self, text):
        os.write(self.master, text.encode())


@contextmanager
def terminal(*words, server=""):
    master, slave = pty.openpty()
    termios.tcsetwinsize(master, (40, 120))
    os.set_blocking(master, False)
    env = {**os.environ, "TERM": "xterm", "ETHOSU_SERVER": server}
    env["PATH"] = f"{BIN}:{env['PATH']}"
    process = subprocess.Popen(words, stdin=slave, stdout=slave, stderr=slave, env=env)
    try:
        yield Terminal(process, master)
    finally:
        process.kill()
        process.wait()
        os.close(master)
        os.close(slave)


@contextmanager
def endless_client(daemon, folder):
    (folder / "true.bin").write_bytes(b"\1")
    model = small_models.loop(folder).rename(folder / "loop\x1b[31m.tflite")
    words = ["run", model, "-i", folder / "true.bin", "--priority", "high"]
    with terminal("ethosu-cli", *words, server=daemon.address) as client:
        eventually(lambda: daemon.cli_json("info")["caller"]["used"]["inferences"] == 1)
        yield client.process


def test_top_as_json(daemon, tmp_path):
    with endless_client(daemon, tmp_path) as client:
        done = daemon.cli("top", "--json", "--count", 2, "--interval", 0.1)
    _, reading = map(json.loads, done.stdout.splitlines())
    (network,) = reading["networks"]
    assert (network["pending"], network["priority"], network["per_second"]) == (1, "high", 0)
    assert {each["id"]: each["pid"] for each in reading["clients"]}[network["client"]] == client.pid
    assert reading["processors"]["cpu"]["running"] == 1
    assert 0 < reading["memory_used_bytes"] < reading["memory_bytes"]


@pytest.mark.parametrize("ending", ["q", signal.SIGTERM])
def test_top_outlives_the_daemon_and_gives_the_terminal_back(start_daemon, tmp_path, ending):
    daemon = start_daemon()
    with terminal("ethosu-cli", "top", "-d", "0.05", server=daemon.address) as top:
        with endless_client(daemon, tmp_path) as client:
            assert "\x1b[31m" not in top.until(rf"{client.pid} +ethosu-cli .* high +1 ")
        assert not termios.tcgetattr(top.master)[3] & termios.ECHO
        daemon.stop()
        top.until("Waiting for it to come back")
        daemon.start()
        top.until("0 running, 0 queued")
        top.type("q") if ending == "q" else top.process.send_signal(ending)
        assert top.process.wait(PATIENCE_SECONDS) == (0 if ending == "q" else -ending)
        top.until(re.escape("\x1b[?25h\x1b[?1049l"))
        assert termios.tcgetattr(top.master)[3] & termios.ECHO


def test_the_progress_bar_makes_way_for_results(daemon, tmp_path):
    for name in "abc":
        shutil.copy(DIGITS / "seven.bin", tmp_path / f"{name}.bin")
    words = "run", DIGITS / "digits.tflite", "-i", tmp_path
    with terminal("ethosu-cli", *words, server=daemon.address) as run:
        run.until(r"\[#{20} {10}\] 2/3, \S+ left\r {30,}\r\S+c.bin: ")
    assert daemon.cli(*words).stderr == ""


def test_wrong_usage_is_json_too(cli):
    done = cli("run", "--index", 0, "--json", check=False)
    assert done.returncode == 2
    assert "firmware" in json.loads(done.stdout)["error"]["message"]


def test_the_vendors_device_flag(start_daemon):
    daemon = start_daemon("--device", "sim:nxp:ethos-u65-256")
    words = "run", DIGITS / "digits.tflite", "-i", DIGITS / "seven.bin", "-d"
    daemon.cli(*words, daemon.cli_json("info")["npu"]["node"])
    assert "not /dev/other" in daemon.cli(*words, "/dev/other", check=False).stderr


SHELLS = {
    "bash": (["bash", "--norc", "-i"], f"source {SCRIPTS}/ethosu.bash"),
    "zsh": (
        ["zsh", "-fi"],
        f"autoload compinit; compinit -Du; _e() {{ source {SCRIPTS}/ethosu.zsh }};"
        " compdef _e ethosu-cli ethosud",
    ),
    "fish": (["fish", "--no-config", "--private", "-i"], f"source {SCRIPTS}/ethosu.fish"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(shell, tmp_path, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quokka.tflite").touch()
    command, setup = SHELLS[shell]
    lines = {
        "ethosu-cli insp\t--oper\tquo\t": "inspect --operators quokka.tflite",
        "ethosu-cli run --prio\tur\t-n quo\t": "run --priority urgent -n quokka.tflite",
        "ethosud --log-l\twar\t": "--log-level warning",
    }
    with terminal("setsid", "--ctty", *command) as session:
        session.type(f"{setup}; echo read''y\n")
        session.until("ready")
        for typed, completed in lines.items():
            # Ctrl-A and Ctrl-E go to the line's ends, to have it echoed in place of being run.
            session.type(f"{typed}\x01echo beg''in \x05 en''d\n")
            line = session.until(r"begin .* end").rpartition("begin ")[2]
            assert line.split()[1:-1] == completed.split()


@pytest.mark.parametrize("program", ["ethosu-cli", "ethosud"])
def test_the_man_page_has_every_flag_of_the_help(program):
    def output(*words):
        return run_program(BIN / program, *words, server="").stdout

    commands = re.findall(r"^  ([a-z-]+)  ", output("--help").partition("Subcommands")[2], re.M)
    helps = [output("--help"), *(output(command, "--help") for command in commands)]
    flags = {flag for text in helps for flag in re.findall(r"[ ,](--[a-z-]+)", text)}
    man = subprocess.run(
        [shutil.which("mandoc") or pytest.skip("mandoc is not installed"), "-Tascii", "-Werror"],
        input=output("--man"),
        capture_output=True,
        text=True,
        check=True,
    )
    assert len(flags) > 10
    assert flags <= set(re.findall(r"--[a-z-]+", re.sub(r".\x08", "", man.stdout)))
