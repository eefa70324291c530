"""The API as a program with nothing but stubs, or grpcurl, sees it."""

import base64
import hashlib
import json
import os

import numpy as np
import pytest

from tests.daemon import sample_models as models
from tests.daemon.bare_client import SERVING, fails
from tests.daemon.sample_models import ints
from tests.support.programs import DIGITS, run_program

MIB = 1 << 20


def test_load_and_one_call_classify_a_digit(client):
    model = (DIGITS / "digits.tflite").read_bytes()
    network = client.LoadNetwork(model=model, backends=["ref"])
    assert network.model_hash == hashlib.sha256(model).hexdigest()
    (picture,) = network.inputs
    assert (picture.type, picture.byte_size) == (client.pb.DATA_TYPE_INT8, 64)
    assert (picture.shape, picture.open_shape) == ([1, 8, 8, 1], [-1, 8, 8, 1])
    assert picture.quantization.scales[0] > 0
    (share,) = network.backends
    assert share.operators == sum(op.backend == "ref" for op in network.placement) > 0

    seven = {"data": (DIGITS / "seven.bin").read_bytes()}
    reply = client.RunInference(network=network.network, inputs=[seven], profile=True, id=9)
    assert np.frombuffer(reply.outputs[0].data, np.int8).argmax() == 7
    assert (reply.status, reply.id) == (client.pb.INFERENCE_STATUS_OK, 9)
    assert (reply.backends, reply.model_hash) == (["ref"], network.model_hash)
    assert reply.outputs[0].shape == [1, 10]
    assert reply.timing.compute_ns >= sum(step.time_ns for step in reply.profile) > 0


def test_a_client_chooses_the_batch(client):
    model = (DIGITS / "digits.tflite").read_bytes()
    seven = (DIGITS / "seven.bin").read_bytes()
    single = client.run(client.load(model), seven)
    batched = client.load(model, input_shapes=[{"dimensions": [3, 8, 8, 1]}])
    assert client.run(batched, seven * 3) == single * 3


def test_grpcurl_loads_and_runs_through_reflection(daemon, grpcurl):
    def call(method, request):
        words = ["-plaintext", "-d", json.dumps(request), f"unix://{daemon.socket}", method]
        return json.loads(run_program(grpcurl, *words, server="").stdout)

    def text(data):
        return base64.b64encode(data).decode()

    network = call("ethosu.v1.Ethosu/LoadNetwork", {"model": text(models.adder())})["network"]
    inputs = [{"data": text(ints(10, 10, 10, 10))}]
    reply = call("ethosu.v1.Ethosu/RunInference", {"network": network, "inputs": inputs})
    assert reply["outputs"][0]["data"] == text(ints(11, 12, 13, 14))
    assert call("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}


def test_capabilities_say_what_is_absent_and_who_calls(client):
    capabilities = client.GetCapabilities()
    assert capabilities.ready and client.health() == SERVING
    assert capabilities.npu.state == client.pb.NPU_STATE_ABSENT
    assert capabilities.default_backends == ["simd", "ref"]
    npu = next(backend for backend in capabilities.backends if backend.name == "ethosu")
    assert not npu.available and "--device none" in npu.detail
    assert (capabilities.caller.uid, capabilities.caller.pid) == (os.geteuid(), os.getpid())
    with fails("NOT_FOUND"):
        client.health(b"\x0a\x05other")


def test_tensors_go_by_name_or_position(client):
    network = client.load(models.sum_and_difference())
    a, b = {"name": "a", "data": ints(5, 6)}, {"name": "b", "data": ints(1, 2)}
    reply = client.RunInference(network=network, inputs=[b, a], outputs=[{"name": "difference"}])
    assert [(out.name, out.data) for out in reply.outputs] == [("difference", ints(4, 4))]
    reply = client.RunInference(network=network, inputs=[{"data": ints(5, 6)}] * 2)
    assert [out.data for out in reply.outputs] == [ints(10, 12), ints(0, 0)]
    for inputs, text in [
        ([a], "has 2 inputs, but 1"),
        ([a, a], '"a" is given twice'),
        ([a, {"data": ints(1, 2)}], "name every input, or none"),
        ([a, {**b, "name": "c"}], 'no input named "c"'),
    ]:
        with fails("INVALID_ARGUMENT", text):
            client.RunInference(network=network, inputs=inputs)


def test_a_model_and_its_tensors_lie_in_buffers(client):
    model = models.adder()
    holder = client.CreateBuffer(data=b"abc" + model).buffer
    network = client.LoadNetwork(buffer={"buffer": holder, "offset": 3}).network
    # The daemon has its own copy.
    client.WriteBuffer(buffer=holder, data=bytes(len(model)))
    client.ReleaseBuffer(buffer=holder)

    buffer = client.CreateBuffer(size=40).buffer
    assert client.ReadBuffer(buffer=buffer).data == bytes(40)
    client.WriteBuffer(buffer=buffer, offset=1, data=ints(10, 20, 30, 40))

    def run(source, target):
        places = [{"buffer": {"buffer": buffer, "offset": offset}} for offset in (source, target)]
        return client.RunInference(network=network, inputs=places[:1], outputs=places[1:])

    (output,) = run(1, 24).outputs
    assert (output.data, output.byte_size) == (b"", 16)
    assert client.ReadBuffer(buffer=buffer, offset=24).data == ints(11, 22, 33, 44)
    run(24, 24)
    assert client.ReadBuffer(buffer=buffer, offset=24, size=4).data == ints(12)
    for source, target in [(25, 0), (0, 25), (2**64 - 8, 0)]:
        with fails("OUT_OF_RANGE", "buffer of 40 bytes"):
            run(source, target)
    with fails("OUT_OF_RANGE"):
        client.WriteBuffer(buffer=buffer, offset=39, data=b"ab")
    with fails("OUT_OF_RANGE"):
        client.ReadBuffer(buffer=buffer, offset=8, size=2**64 - 4)
    with fails("FAILED_PRECONDITION", "no NPU"):
        client.CreateBuffer(size=1, memory="MEMORY_DEVICE")


def test_a_reply_has_the_shape_that_the_run_found(client):
    network = client.LoadNetwork(model=models.counter_up_to_input())
    assert (network.outputs[0].shape, network.outputs[0].byte_size) == ([-1], 0)
    request = {"network": network.network, "inputs": [{"data": ints(3)}]}
    (output,) = client.RunInference(**request).outputs
    assert (output.shape, output.data) == ([3], ints(0, 1, 2))
    with fails("OUT_OF_RANGE", "has 12 bytes"):
        small = client.CreateBuffer(size=8).buffer
        client.RunInference(**request, outputs=[{"buffer": {"buffer": small}}])
    with fails("RESOURCE_EXHAUSTED"):
        client.CreateBuffer(size=2**63)


def test_messages_may_be_far_past_grpcs_default_limit(client):
    addends = np.arange(10 * MIB, dtype=np.int32)
    network = client.load(models.adder(addends))
    assert client.run(network, addends.tobytes()) == (2 * addends).tobytes()
    client.UnloadNetwork(network=network)


def test_a_model_may_have_256_mib_and_no_more(client):
    if client.GetCapabilities().caller.quota.memory_bytes < 512 * MIB:
        pytest.skip("this machine has too little memory")
    model = models.adder().ljust(256 * MIB, b"\0")
    network = client.load(model)
    assert client.run(network, ints(0, 0, 0, 0)) == ints(1, 2, 3, 4)
    client.UnloadNetwork(network=network)
    buffer = client.CreateBuffer(size=256 * MIB + 1).buffer
    with fails("INVALID_ARGUMENT", f"the most is {256 * MIB}"):
        client.LoadNetwork(buffer={"buffer": buffer})
    client.ReleaseBuffer(buffer=buffer)


def test_each_mistake_gets_its_code_and_the_daemon_carries_on(client):
    model, zeros = models.adder(), ints(0, 0, 0, 0)
    network, stale = client.load(model), client.load(model)
    client.UnloadNetwork(network=stale)
    for fields, code, *texts in [
        ({"model": model[: len(model) // 2]}, "INVALID_ARGUMENT", "truncated"),
        ({"model": b"%PDF-1.7 and so on"}, "INVALID_ARGUMENT", "not a"),
        ({"model": b""}, "INVALID_ARGUMENT"),
        ({}, "INVALID_ARGUMENT", "no model"),
        ({"model": models.unsupported()}, "UNIMPLEMENTED", "Frobnicate", "1"),
        ({"model": model, "backends": ["gpu"]}, "INVALID_ARGUMENT", '"gpu"', "simd, ref"),
        ({"model": model, "backends": ["ethosu"]}, "FAILED_PRECONDITION", "--device none"),
        ({"model": model, "require_npu": True}, "FAILED_PRECONDITION", "has no NPU"),
        ({"model": model, "session": "session-0"}, "NOT_FOUND", "no session"),
        ({"served_model": "digits"}, "NOT_FOUND", "--models"),
        ({"served_model": "é" * 100_000}, "NOT_FOUND", "éé..."),
    ]:
        with fails(code, *texts):
            client.LoadNetwork(**fields)
    with fails("INVALID_ARGUMENT", "takes 16 bytes, but 3 were given"):
        client.run(network, b"abc")
    with fails("NOT_FOUND", stale):
        client.run(stale, zeros)
    with fails("NOT_FOUND", "no network"):
        client.run(client.CreateBuffer(size=16).buffer, zeros)
    with fails("INVALID_ARGUMENT", "no priority 9"):
        client.run(network, zeros, priority=9)
    with fails("INVALID_ARGUMENT", "on a stream"):
        client.run(network, zeros, cancel=True)
    assert client.run(network, zeros) == ints(1, 2, 3, 4)


@pytest.mark.parametrize(
    "request_bytes",
    [b"\xff\xff\xff", b"\x1a\x00" * MIB, b"\x1a\x80\x80\x20" + b"\x78\x00" * (MIB // 4)],
    ids=["damaged", "a million inputs", "unknown fields"],
)
def test_a_request_that_is_damaged_or_would_swell_is_refused(client, request_bytes):
    with fails("INVALID_ARGUMENT", "not a valid ethosu.v1.RunInferenceRequest"):
        client.channel.unary_unary("/ethosu.v1.Ethosu/RunInference")(request_bytes)


def test_names_stay_text_in_replies_and_in_the_log(daemon, client):
    model = models.sum_and_difference([b"\xff\x1b[2J", "b", "sum", "difference"])
    network = client.LoadNetwork(model=model, label="x\n2030-01-01 error: \x1b[31mforged\u009b")
    assert "\x1b" not in network.inputs[0].name
    (line,) = [line for line in daemon.log().splitlines() if "forged" in line]
    assert line.isprintable() and "info:" in line
