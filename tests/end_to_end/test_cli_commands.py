"""ethosu-cli's commands and the examples, on models that the project ships or makes."""

import hashlib
import json
import struct

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from tests.end_to_end import small_models
from tests.support.programs import DIGITS

MODEL = DIGITS / "digits.tflite"
SEVEN = DIGITS / "seven.bin"


def reference_scores(pictures):
    interpreter = Interpreter(str(MODEL), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    source = interpreter.get_input_details()[0]["index"]
    interpreter.resize_tensor_input(source, pictures.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(source, pictures)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


@pytest.fixture(scope="module")
def pictures():
    # Faint, so that the softmax does not saturate and hide errors.
    return np.random.default_rng(1).integers(-128, -80, (20, 8, 8, 1), np.int8)


@pytest.mark.parametrize("flags", [[], ["--backends", "ref"]], ids=["default", "ref"])
def test_run_gives_the_reference_interpreters_bytes(daemon, pictures, flags):
    outputs = daemon.run(MODEL, [picture.tobytes() for picture in pictures], *flags)
    assert outputs == [scores.tobytes() for scores in reference_scores(pictures)]


def test_run_takes_a_batch_size(daemon, pictures):
    [output] = daemon.run(MODEL, [pictures.tobytes()], "--input-shape", "20x8x8x1")
    assert output == reference_scores(pictures).tobytes()


def test_run_names_the_digit(daemon):
    words = ["run", "-n", MODEL, "-i", SEVEN, "-l", DIGITS / "labels.txt"]
    assert daemon.cli(*words).stdout.splitlines()[1].split()[1:] == ["7", "seven"]

    scores = reference_scores(np.fromfile(SEVEN, np.int8).reshape(1, 8, 8, 1))
    result = daemon.cli_json(*words, "--top", 1, "-p")
    assert result["outputs"][0]["top"] == [
        {"class": 7, "label": "seven", "score": (int(scores[0, 7]) + 128) / 256}
    ]
    assert result["hex"] == scores.tobytes().hex()


def test_run_splits_and_joins_several_tensors(daemon, tmp_path):
    model = small_models.echo(tmp_path, np.zeros(3, np.int8), np.zeros(2, np.float32))
    assert daemon.run(model, [bytes(range(11))]) == [bytes(range(11))]


def test_run_carries_state_unless_told_to_reset(daemon, tmp_path):
    model = small_models.running_sum(tmp_path)
    one, two, three = (struct.pack("f", value) for value in (1, 2, 3))
    assert daemon.run(model, [one, two]) == [one, three]
    assert daemon.run(model, [one, two], "--reset") == [one, two]


def test_run_takes_a_served_models_name(start_daemon, tmp_path):
    (tmp_path / "reader.tflite").write_bytes(MODEL.read_bytes())
    daemon = start_daemon("--models", tmp_path)
    assert daemon.cli_json("info")["served_models"] == ["reader"]
    assert daemon.cli_json("run", "reader", "-i", SEVEN)["outputs"][0]["top"][0]["class"] == 7


@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_bench_reports_times_and_placement(daemon, transport):
    flags = ["--count", 50, "--backends", "ref", "--transport", transport, "--profile"]
    result = daemon.cli_json("bench", "-n", MODEL, *flags)
    assert (result["count"], result["transport"]) == (50, transport)
    assert result["placement"] == {"ref": 4}
    # Each inference's compute time lies inside its client's wait, however busy the machine is.
    assert 0 < result["compute_p50_us"] < result["p50_us"] <= result["p99_us"]
    steps = [step["operators"] for step in result["profile"]]
    assert steps == ["CONV_2D", "CONV_2D", "FULLY_CONNECTED", "SOFTMAX"]
    assert "FULLY_CONNECTED" in daemon.cli("bench", "-n", MODEL, *flags).stdout


def test_inspect_needs_no_daemon(cli):
    result = json.loads(cli("inspect", MODEL, "--json").stdout)
    assert result["model_hash"] == hashlib.sha256(MODEL.read_bytes()).hexdigest()
    assert result["inputs"][0]["open_shape"] == [-1, 8, 8, 1]
    assert result["outputs"][0]["scales"] == [1 / 256]
    assert result["operators"][3]["op"] == "SOFTMAX"
    assert result["load_error"]["code"] == "UNAVAILABLE"


def test_inspect_shows_placement(daemon):
    assert "Placement: 4 on ref" in daemon.cli("inspect", MODEL, "--backends", "ref").stdout


def test_info_lists_the_backends(daemon):
    result = daemon.cli_json("info")
    assert result["ready"]
    assert result["npu"]["state"] == "absent"
    assert "ref" in result["default_backends"]
    assert daemon.address in daemon.cli("info").stdout


def test_server_flag_overrides_the_environment(daemon, cli):
    assert daemon.address in cli("info", "--server", daemon.address).stdout
    assert str(daemon.socket) in cli("--server", daemon.socket, "info").stdout


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["text", "json"])
def test_names_cannot_steer_the_terminal(daemon, tmp_path, flags):
    escapes = "\x1b]0;title\x07\x9b2J\u202e"
    model = small_models.echo(tmp_path, np.zeros(2, np.float32), name=f"name{escapes}")
    tensor = tmp_path / f"in{escapes}.bin"
    tensor.write_bytes(bytes(8))
    labels = tmp_path / "labels.txt"
    labels.write_text(f"first{escapes}\nsecond\n")
    for words, trace in [
        (["inspect", model], "name"),
        (["run", model, "-i", tensor, "-l", labels], "first"),
        (["run", model, "-i", tmp_path / escapes], "No such file"),
    ]:
        done = daemon.cli(*words, *flags, check=False)
        printed = done.stdout + done.stderr
        assert trace in printed
        assert printed.replace("\n", "").isprintable()
