"""Starting and stopping the daemon."""

import socket
import stat

import pytest

from tests.daemon import sample_models as models
from tests.daemon.bare_client import NOT_SERVING, SERVING, fails
from tests.daemon.sample_models import FOREVER, ints
from tests.support.programs import BIN, run_program


def refusal(*flags):
    done = run_program(BIN / "ethosud", "--device", "none", *flags, server="", check=False)
    assert done.returncode in (1, 2), done.stderr
    return done.stderr


def test_sigterm_lets_accepted_work_finish_and_refuses_more(configured, connect):
    daemon = configured("drain_ms = 600_000")
    client = connect(daemon.channel())
    health = client.watch_health()
    assert next(health) == SERVING
    lease, session = client.session()
    network = client.load(models.spinner(), session=session)
    holding = client.submit(network, ints(FOREVER))
    call = client.stub.RunInference.future(client.request(network, ints(1_000_000)))
    requests, idle_stream = client.stream()
    while not call.done() and client.used().inferences < 2:
        pass

    daemon.process.terminate()
    assert next(health) == NOT_SERVING
    assert not daemon.socket.exists()
    with fails("UNAVAILABLE", "stopping"):
        client.run(network, ints(1))
    with fails("UNAVAILABLE", "stopping"):
        client.load(models.adder())
    assert call.result().outputs[0].data == ints(1_000_000)
    client.CancelInference(inference=holding)
    for stream in (lease, idle_stream):
        with fails("UNAVAILABLE", "stopping"):
            next(stream)
    requests.put(None)
    assert daemon.process.wait() == 0


def test_work_that_outlasts_the_drain_is_told_so(configured, connect):
    daemon = configured("drain_ms = 10")
    client = connect(daemon.channel())
    request = client.request(client.load(models.spinner()), ints(FOREVER))
    call = client.stub.RunInference.future(request)
    client.await_running()
    assert daemon.stop() == 0
    with fails("UNAVAILABLE", "stopping"):
        call.result()
    with fails("UNAVAILABLE"):
        client.GetCapabilities()


def test_a_live_socket_is_never_taken_and_a_dead_one_is(start_daemon, connect):
    daemon = start_daemon()
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o600
    assert "already listening" in refusal("--listen", daemon.address)
    assert connect(daemon.channel()).health() == SERVING

    daemon.process.kill()
    daemon.process.wait()
    assert daemon.socket.is_socket()
    daemon.start()
    assert connect(daemon.channel()).health() == SERVING


def test_other_files_are_left_alone(start_daemon):
    daemon = start_daemon()
    notes = daemon.folder / "notes"
    notes.write_text("mine")
    assert "not a socket" in refusal("--listen", f"unix:{notes}")
    assert notes.read_text() == "mine"

    # A successor's socket, made while this daemon still ran.
    with socket.socket(socket.AF_UNIX) as successor:
        daemon.socket.unlink()
        successor.bind(str(daemon.socket))
        assert daemon.stop() == 0
        assert daemon.socket.is_socket()


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        (["--backends", "simd,gpu"], 'no backend "gpu"'),
        (["--backends", "ethosu,ref"], "ethosu backend is not available"),
        (["--simd", "mmx"], "mmx"),
        (["--threads", "0"], "--threads"),
        (["--npu-memory", "lots"], "not a size"),
        (["--require-npu"], "NPU is required"),
        (["--models", "absent"], "absent"),
        (["--config", "absent.toml"], "absent.toml"),
        (["--config", "typo.toml"], 'typo.toml: line 1: unknown key "treads"'),
        (["--listen", "tcp:127.0.0.1:0"], "needs mutual TLS"),
        (["--listen", "127.0.0.1:0"], "unix:PATH"),
        (["--listen", "unix:" + "x" * 200], "at most 107 bytes"),
    ],
)
def test_a_bad_setting_stops_the_start(flags, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "typo.toml").write_text("treads = 2")
    assert text in refusal("--listen", "unix:socket", *flags)
    assert not (tmp_path / "socket").exists()


@pytest.mark.parametrize("flags", [["--backends", "smid"], ["--listen", "tcp:127.0.0.1:0"]])
def test_check_refuses_what_would_stop_a_start(flags):
    assert run_program(BIN / "ethosud", "--check", *flags, server="", check=False).returncode == 2


def test_flags_override_the_file(configured, connect):
    text = 'threads = 3\ncpu_workers = 5\nbackends = ["simd"]'
    daemon = configured(text, "--threads", 2, "--backends", "ref")
    capabilities = connect(daemon.channel()).GetCapabilities()
    assert (capabilities.limits.threads, capabilities.limits.cpu_workers) == (2, 5)
    assert capabilities.default_backends == ["ref"]
