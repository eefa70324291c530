"""The Open Inference Protocol, through the unmodified tritonclient."""

import queue
import re
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
import tritonclient.grpc as triton
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from tritonclient.grpc import service_pb2 as pb
from tritonclient.grpc import service_pb2_grpc as rpc
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.daemon import sample_models as models
from tests.daemon.bare_client import eventually, fails
from tests.daemon.sample_models import FOREVER, ints
from tests.end_to_end import small_models
from tests.serving.served_folder import Served, sha256
from tests.support.programs import DIGITS, PATIENCE_SECONDS

MODELS = {
    "digits": (DIGITS / "digits.tflite").read_bytes(),
    "pair": models.sum_and_difference(),
    "twins": models.sum_and_difference(("x", "x", "y", "y")),
    "range": models.counter_up_to_input(),
    "spin": models.spinner(),
    "total": models.accumulator(),
    "broken": b"no model",
}


@pytest.fixture(scope="module")
def served(stubs):
    with Served(stubs, MODELS, "--cpu-workers", 1) as running:
        yield running


def connect(address):
    return triton.InferenceServerClient(
        address, channel_args=[("grpc.use_local_subchannel_pool", 1)]
    )


@pytest.fixture
def client(served):
    with connect(served.daemon.address) as connected:
        yield connected


@contextmanager
def refused(code, *texts):
    with pytest.raises(InferenceServerException) as caught:
        yield
    assert caught.value.status() == f"StatusCode.{code}", caught.value.message()
    for text in texts:
        assert text in caught.value.message()


def tensor(name, values, dtype=np.int32):
    values = np.asarray(values, dtype)
    made = triton.InferInput(name, values.shape, np_to_triton_dtype(values.dtype))
    return made.set_data_from_numpy(values)


def only_input(client, model, values):
    return [tensor(client.get_model_metadata(model).inputs[0].name, values)]


def only_output(result):
    return result.as_numpy(result.get_response().outputs[0].name).tolist()


@contextmanager
def stream(client, **options):
    """Gives a function that returns the next (result, error)."""
    answers = queue.SimpleQueue()
    client.start_stream(lambda result, error: answers.put((result, error)), **options)
    try:
        yield lambda: answers.get(timeout=PATIENCE_SECONDS)
    finally:
        client.stop_stream(cancel_requests=True)


A, B = tensor("a", [10, 20]), tensor("b", [1, 2])


@pytest.fixture(scope="module")
def digits():
    """LiteRT's description of the input, a picture, and LiteRT's output for it."""
    litert = Interpreter(
        model_content=MODELS["digits"], experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    litert.allocate_tensors()
    (given,), (taken,) = litert.get_input_details(), litert.get_output_details()
    picture = np.fromfile(DIGITS / "seven.bin", given["dtype"]).reshape(given["shape"])
    litert.set_tensor(given["index"], picture)
    litert.invoke()
    return given, picture, litert.get_tensor(taken["index"])


def test_health_and_the_servers_metadata(client):
    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("pair")
    for name, version in [("absent", ""), ("broken", ""), ("pair", "2"), ("../pair", "")]:
        assert not client.is_model_ready(name, version)
    metadata = client.get_server_metadata()
    assert metadata.name == "ethosud" and "statistics" in metadata.extensions


def test_metadata_and_configuration_say_what_litert_says(client, digits):
    given = digits[0]
    (described,) = client.get_model_metadata("digits", "1").inputs
    assert (described.name, described.datatype) == (given["name"], "INT8")
    config = client.get_model_config("digits", as_json=True)["config"]
    assert config["input"][0]["data_type"] == "TYPE_INT8"
    assert described.shape == [*map(int, config["input"][0]["dims"])] == given["shape"].tolist()
    assert config["output"][0]["dims"] == ["1", "10"] and "sequence_batching" not in config
    values = {key: value["string_value"] for key, value in config["parameters"].items()}
    stem = f"input/{given['name']}/"
    assert np.float32(values[stem + "scale"]) == np.float32(given["quantization"][0])
    assert int(values[stem + "zero_point"]) == given["quantization"][1]
    assert values["model_hash"] == sha256(MODELS["digits"])
    assert client.get_model_config("total").config.HasField("sequence_batching")


def test_an_inference_gives_litert_s_bytes_and_names_its_model(client, digits):
    given, picture, expected = digits
    inputs = [tensor(given["name"], picture, np.int8)]
    result = client.infer("digits", inputs, request_id="frame 1")
    response = result.get_response()
    assert only_output(result) == expected.tolist()
    assert (response.id, response.model_name, response.model_version) == ("frame 1", "digits", "1")
    assert response.parameters["model_hash"].string_param == sha256(MODELS["digits"])

    name = response.outputs[0].name
    top = client.infer("digits", inputs, outputs=[triton.InferRequestedOutput(name, class_count=2)])
    order = np.argsort(-expected[0].astype(int), kind="stable")[:2]
    assert order[0] == 7
    assert only_output(top) == [f"{expected[0][k]}:{k}".encode() for k in order]


def test_tensors_go_by_name_in_any_order(client):
    result = client.infer("pair", [B, A], outputs=[triton.InferRequestedOutput("difference")])
    assert only_output(result) == [9, 18] and result.as_numpy("sum") is None
    result = client.infer("twins", [tensor("input_1", [1, 2]), tensor("input_0", [10, 20])])
    assert result.as_numpy("output_1").tolist() == [9, 18]


def test_an_output_whose_shape_only_a_run_can_tell(client):
    assert client.get_model_metadata("range").outputs[0].shape == [-1]
    assert only_output(client.infer("range", only_input(client, "range", 3))) == [0, 1, 2]


@pytest.mark.parametrize(
    ("fields", "code", "text"),
    [
        ({"model_name": "absent"}, "NOT_FOUND", "absent"),
        ({"model_name": "broken"}, "INVALID_ARGUMENT", "is not being served"),
        ({"model_version": "2"}, "NOT_FOUND", "version"),
        ({"inputs": [A]}, "INVALID_ARGUMENT", "2 inputs"),
        ({"inputs": [A, A]}, "INVALID_ARGUMENT", "twice"),
        ({"inputs": [A, tensor("c", [1, 2])]}, "INVALID_ARGUMENT", '"a", "b"'),
        ({"inputs": [A, tensor("b", [[1, 2]])]}, "INVALID_ARGUMENT", "INT32 [2]"),
        ({"inputs": [A, tensor("b", [1, 2], np.float32)]}, "INVALID_ARGUMENT", "is FP32"),
        ({"outputs": [triton.InferRequestedOutput("sum")] * 2}, "INVALID_ARGUMENT", "twice"),
        ({"timeout": -1}, "INVALID_ARGUMENT", "timeout"),
        ({"request_id": "x" * 2000}, "INVALID_ARGUMENT", "id"),
        ({"parameters": {"tensors_hash": "other"}}, "FAILED_PRECONDITION", "other tensors"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(client, fields, code, text):
    with refused(code, text):
        client.infer(**{"model_name": "pair", "inputs": [A, B], **fields})


def test_shared_memory_regions_are_refused(client):
    in_region = triton.InferInput("b", [2], "INT32").set_shared_memory("region", 8)
    with refused("UNIMPLEMENTED", "shared memory"):
        client.infer("pair", [A, in_region])


def test_contents_may_be_lists_of_numbers_beside_raw_ones(serve, tmp_path):
    frame = np.arange(224 * 224 * 3).astype(np.int8)
    served = serve({"echo": small_models.echo(tmp_path, frame, np.zeros(1, np.int32)).read_bytes()})
    stub = rpc.GRPCInferenceServiceStub(served.connect().channel)
    first, second = (
        {"name": given.name, "datatype": given.datatype, "shape": given.shape}
        for given in stub.ModelMetadata(pb.ModelMetadataRequest(name="echo")).inputs
    )

    def infer(values, *raw):
        inputs = [{**first, "contents": {"int_contents": values}}, second]
        request = pb.ModelInferRequest(model_name="echo", inputs=inputs, raw_input_contents=raw)
        return stub.ModelInfer(request).raw_output_contents

    assert infer(frame.tolist(), ints(5)) == [frame.tobytes(), ints(5)]
    for values, raw, text in [
        ([128, *frame[1:].tolist()], [ints(5)], "128 does not fit"),
        ([1], [ints(5)], "has 1 values"),
        (frame.tolist(), [ints(5), ints(5)], "2 raw"),
        (frame.tolist(), [b"x"], "takes 4 bytes"),
    ]:
        with fails("INVALID_ARGUMENT", text):
            infer(values, *raw)


def test_a_stream_answers_in_order_and_outlives_failures(client):
    count = 300  # More than the daemon reads ahead, and than the quota of inferences.
    slow = only_input(client, "spin", [200_000])
    with stream(client) as answer:
        client.async_stream_infer("spin", slow, request_id="slow")
        client.async_stream_infer("absent", [A, B])
        for k in range(count):
            client.async_stream_infer("pair", [tensor("a", [k, 0]), B], request_id=str(k))
        assert answer()[0].get_response().id == "slow"
        assert "absent" in answer()[1].message()
        for k in range(count):
            result = answer()[0]
            assert (result.get_response().id, result.as_numpy("sum")[0]) == (str(k), k + 1)


def test_a_stream_can_ask_to_end_at_its_first_failure(client):
    with stream(client, headers={"triton_grpc_error": "true"}) as answer:
        client.async_stream_infer("absent", [A, B])
        assert answer()[1].status() == "StatusCode.NOT_FOUND"


def test_timeouts_and_cancelling_stop_the_work(client, served):
    endless = only_input(client, "spin", [FOREVER])
    with refused("DEADLINE_EXCEEDED", "deadline"):
        client.infer("spin", endless, timeout=20_000)
    with refused("DEADLINE_EXCEEDED"):
        client.infer("spin", endless, client_timeout=0.05)
    with stream(client):
        for _ in range(100):
            client.async_stream_infer("spin", endless)
        served.watcher.await_running()
    eventually(lambda: served.watcher.used().inferences == 0)


@pytest.mark.parametrize(
    ("guest", "level", "name"),
    [(False, 0, "NORMAL"), (False, 1, "URGENT"), (False, 2, "HIGH"), (False, 99, "LOW")]
    + [(True, 1, "NORMAL"), (True, 2, "LOW")],
)
def test_priority_1_is_the_callers_highest(served, stubs, guest, level, name):
    with connect(served.guest_address if guest else served.daemon.address) as client:
        client.infer("pair", [A, B], priority=level)
    networks = served.watcher.GetUsage().networks
    (used,) = [n for n in networks if n.label == "pair" and ("guest" in n.user) == guest]
    assert stubs.pb.Priority.Name(used.priority) == f"PRIORITY_{name}"


def test_each_sequence_has_its_own_state(client, served):
    (name,) = [given.name for given in client.get_model_metadata("total").inputs]
    before = served.watcher.used().networks

    def add(value, sequence_id, client=client, **flags):
        flags = {f"sequence_{flag}": on for flag, on in flags.items()}
        inputs = [tensor(name, value)]
        return only_output(client.infer("total", inputs, sequence_id=sequence_id, **flags))[0]

    assert [add([1], 7, start=True), add([10], "kitchen", start=True)] == [1, 10]
    assert [add([2], 7), add([20], "kitchen"), add([5], 0), add([5], 0)] == [3, 30, 5, 5]
    with refused("INVALID_ARGUMENT"):
        add([1, 1], 7, start=True)
    with connect(served.guest_address) as guest, refused("FAILED_PRECONDITION", "sequence 7"):
        add([1], 7, guest)
    assert add([4], 7, end=True) == 7
    with refused("FAILED_PRECONDITION", "not under way"):
        add([1], 7)
    assert add([1], "kitchen", start=True, end=True) == 1
    eventually(lambda: served.watcher.used().networks == before)


def test_sequences_on_a_stream_need_not_wait_for_answers(client):
    one = only_input(client, "total", [1])
    with stream(client) as answer:
        for k in range(40):
            flags = {"sequence_start": k % 4 == 0, "sequence_end": k % 4 == 3}
            client.async_stream_infer("total", one, sequence_id=1, **flags)
        assert [only_output(answer()[0])[0] for _ in range(40)] == [1, 2, 3, 4] * 10


def test_statistics_count_the_callers_own_inferences(serve):
    served = serve({"pair": MODELS["pair"], "spin": MODELS["spin"]})
    with connect(served.guest_address) as guest, connect(served.daemon.address) as root:
        for client in (guest, guest, root):
            client.infer("pair", [A, B])
        with refused("INVALID_ARGUMENT"):
            guest.infer("pair", [A])
        (own,) = guest.get_inference_statistics("pair").model_stats
        times = own.inference_stats
        assert (own.inference_count, own.version, times.fail.count) == (2, "1", 1)
        parts = [times.queue, times.compute_input, times.compute_infer, times.compute_output]
        assert [part.count for part in parts] == [2] * 4
        assert times.success.ns == sum(part.ns for part in parts) > 0
        assert own.last_inference > served.file("pair").stat().st_mtime * 1000 - 1000
        everyone = root.get_inference_statistics().model_stats
        assert [(m.name, m.inference_count) for m in everyone] == [("pair", 3), ("spin", 0)]
        with refused("NOT_FOUND"):
            root.get_inference_statistics("absent")


def test_the_repository_is_the_administrators(serve):
    served = serve({"pair": MODELS["pair"], "broken": b"no model"})
    with connect(served.guest_address) as guest, connect(served.daemon.address) as root:
        broken, pair = guest.get_model_repository_index().models
        assert (pair.state, broken.state) == ("READY", "UNAVAILABLE") and broken.reason
        guest.load_model("pair")
        with refused("INVALID_ARGUMENT", "cannot load broken"):
            root.load_model("broken")
        with refused("UNIMPLEMENTED"):
            root.load_model("pair", config="{}", files={"file:1/../../x": b"x"})
        with refused("PERMISSION_DENIED", "administrator"):
            guest.unload_model("pair")

        root.unload_model("pair")
        assert not guest.is_model_ready("pair")
        for call in (lambda: guest.infer("pair", [A, B]), lambda: guest.load_model("pair")):
            with refused("NOT_FOUND", "unloaded"):
                call()
        root.load_model("pair")
        assert guest.infer("pair", [A, B]).as_numpy("sum").tolist() == [11, 22]


def test_a_client_meets_new_tensors_only_after_it_has_read_them(serve):
    served = serve({"add": models.adder([1])})
    with connect(served.daemon.address) as client:
        inputs = only_input(client, "add", [5])
        served.update("add", models.adder([7, 8]))
        eventually(lambda: "superseded" in client.infer("add", inputs).get_response().parameters)
        assert only_output(client.infer("add", inputs)) == [6]
        assert only_output(client.infer("add", only_input(client, "add", [1, 1]))) == [8, 9]


@pytest.mark.skipif(not shutil.which("perf_analyzer"), reason="perf_analyzer is not installed")
@pytest.mark.parametrize(
    "words", [["-m", "digits"], ["-m", "digits", "--async"], ["-m", "total", "--streaming"]]
)
def test_perf_analyzer_measures(served, words):
    command = ["perf_analyzer", "-i", "grpc", "-u", served.daemon.address, "--input-data", "zero"]
    command += ["--concurrency-range", "2", "-p", "200", "-s", "1000"]
    done = subprocess.run([*command, *words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert int(re.search(r"Inference count: (\d+)", done.stdout)[1]) > 0
