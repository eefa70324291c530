"""What an administrator can see and change while the daemon runs."""

import json
import os
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.conformance.model_builder import Model, Tensor
from tests.daemon import sample_models as models
from tests.daemon.bare_client import eventually, fails
from tests.daemon.sample_models import FOREVER, ints
from tests.serving.served_folder import sha256
from tests.support.programs import BIN

ADD = models.adder([1])


def test_the_log_level_changes_while_it_runs(serve):
    served = serve({}, "--device", "sim:nxp:ethos-u65-256")
    daemon = served.daemon
    assert daemon.cli("log-level").stdout == "info\n"
    served.watcher.CreateBuffer(size=64)
    assert "CreateBuffer" not in daemon.log()

    assert daemon.cli_json("log-level", "trace") == {"level": "trace", "previous": "info"}
    served.watcher.CreateBuffer(size=64)
    assert "rpc CreateBuffer" in daemon.log() and "BUFFER_CREATE" in daemon.log()

    assert daemon.cli("log-level", "error").stdout == "error (was trace)\n"
    served.watcher.ListBuffers()
    assert "set the log level to error" in daemon.log() and "ListBuffers" not in daemon.log()


@pytest.mark.parametrize("words", [["log-level", "trace"], ["capture", "folder"]])
def test_others_are_refused(serve, cli, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli(*words, "--server", serve({}).guest_address, check=False)
    assert done.returncode == 1 and "only an administrator" in done.stderr
    assert not os.listdir(tmp_path)


def capture(daemon, folder, traffic, *flags):
    """Runs `ethosu-cli capture`, and calls `traffic` once that waits."""
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(daemon.cli, "capture", folder, *flags)
        eventually(lambda: command.done() or "waits to capture" in daemon.log())
        traffic()
        return command.result()


def replay(folder, daemon):
    environment = {"ETHOSU_SERVER": daemon.address, "PATH": f"{BIN}:{os.environ['PATH']}"}
    command = ["sh", folder / "replay.sh"]
    return subprocess.run(command, env={**os.environ, **environment}, check=False).returncode


def test_a_captured_request_replays_on_another_daemon(serve, daemon, tmp_path):
    served = serve({"add": ADD})
    guest, model = served.connect(guest=True), models.sum_and_difference()
    network, others = guest.load(model, label="camera"), served.watcher.load(model, label="camera")
    buffer = guest.CreateBuffer(data=ints(10, 20, 0, 0)).buffer

    def traffic():
        guest.RunInference(served_model="add", inputs=[{"data": ints(1)}])
        served.watcher.RunInference(network=others, inputs=[{"data": ints(0, 0)}] * 2)
        guest.RunInference(
            network=network,
            inputs=[{"name": "b", "data": ints(1, 2)}, {"name": "a", "buffer": {"buffer": buffer}}],
            outputs=[{"name": "difference", "buffer": {"buffer": buffer}}, {"name": "sum"}],
        )

    folder = tmp_path / "it's here"
    capture(served.daemon, folder, traffic, "-n", "camera", "--user", "account guest")
    assert (folder / "model.tflite").read_bytes() == model
    assert (folder / "input.bin").read_bytes() == ints(10, 20, 1, 2)
    assert (folder / "output.bin").read_bytes() == ints(11, 22, 9, 18)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert "captured an inference of account guest" in served.daemon.log()
    assert replay(folder, daemon) == 0
    (folder / "output.bin").write_bytes(ints(11, 22, 9, 19))
    assert replay(folder, daemon) != 0


def test_a_capture_keeps_the_shapes_of_the_load(serve, daemon, tmp_path):
    model = Model()
    x = model.main.input(np.zeros(1, np.int32))
    x.fields = {"shapeSignature": [-1]}
    model.main.outputs.append(model.main.op("ADD", [x, x], Tensor(np.int32, [1], fields=x.fields)))
    served = serve({})
    network = served.watcher.load(model.build(), input_shapes=[{"dimensions": [3]}])
    folder = tmp_path / "capture"
    start = sha256(model.build())[:8]
    capture(served.daemon, folder, lambda: served.watcher.run(network, ints(1, 2, 3)), "-n", start)
    assert replay(folder, daemon) == 0
    assert (folder / "replayed.0").read_bytes() == ints(2, 4, 6)


def test_a_capture_tells_of_state_and_of_failure(serve, tmp_path):
    served = serve({})
    client = served.watcher
    network = client.load(models.accumulator())
    client.run(network, ints(1))

    def traffic():
        endless = client.submit(network, ints(FOREVER))
        client.await_running()
        client.CancelInference(inference=endless)

    done = capture(served.daemon, tmp_path / "capture", traffic)
    facts = json.loads((tmp_path / "capture/capture.json").read_text())
    assert facts["depends_on_state"] and "cancelled" in facts["error"] and not facts["has_outputs"]
    assert "may differ" in done.stderr
    assert (tmp_path / "capture/input.bin").read_bytes() == ints(FOREVER)


def test_a_capture_gives_up_and_overwrites_nothing(daemon, tmp_path):
    done = daemon.cli("capture", tmp_path / "new", "--wait", 1, check=False)
    assert done.returncode == 1 and "no matching inference" in done.stderr
    assert not os.listdir(tmp_path)
    done = daemon.cli("capture", tmp_path, check=False)
    assert done.returncode == 1 and "exists" in done.stderr and tmp_path.is_dir()


def test_usage_lists_the_clients_and_networks_that_the_caller_may_see(serve):
    served = serve({"add": ADD})
    guest = served.connect(guest=True)
    lease = guest.OpenSession(client_name="cam\x1bera")
    session = next(lease).session
    network = guest.load(ADD, session=session, label="doorbell")
    guest.CreateBuffer(session=session, size=100)
    guest.run(network, ints(1))
    with fails("INVALID_ARGUMENT"):
        guest.run(network, b"")
    served.watcher.RunInference(served_model="add", inputs=[{"data": ints(1)}])

    usage = served.watcher.GetUsage()
    ((client,), (doorbell, by_name)) = usage.clients, usage.networks
    assert (client.name, client.pid, client.buffer_bytes) == ("cam\\x1bera", os.getpid(), 100)
    assert (doorbell.client, doorbell.label, doorbell.succeeded) == (client.id, "doorbell", 1)
    assert (by_name.client, by_name.label) == (0, "add") and doorbell.timing.compute_ns > 0
    assert network not in str(usage) and session not in str(usage)
    assert [seen.label for seen in guest.GetUsage().networks] == ["doorbell"]
    lease.cancel()
