"""Two daemons behind HAProxy, with the configuration that the project ships."""

import os
import re
import shutil
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from tritonclient.grpc import service_pb2 as pb
from tritonclient.grpc import service_pb2_grpc as rpc

from tests.daemon import sample_models as models
from tests.daemon.bare_client import Client, eventually, fails
from tests.daemon.sample_models import ints
from tests.daemon.test_tls import certify
from tests.serving.served_folder import sha256
from tests.support.programs import PATIENCE_SECONDS, ROOT

HAPROXY = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(not HAPROXY, reason="haproxy is not installed")
# The same model, but the hash in a reply tells which daemon gave it.
FIRST, SECOND = models.spinner(), models.spinner() + bytes(8)
WORK = ints(2000)


def serve_over_tls(serve, pems, model):
    listener = f"""
        [[listener]]
        address = "tcp:127.0.0.1:0"
        certificate = "{pems}/server.pem"
        key = "{pems}/server.key"
        client_ca = "{pems}/ca.pem"
    """
    served = serve({"spin": model}, top="notice_ms = 5000", guest=listener)
    port = eventually(
        lambda: re.search(r"tcp:127.0.0.1:\D*(?:0 \(port )?(\d+)", served.daemon.log())
    )
    return served, f"127.0.0.1:{port[1]}"


@contextmanager
def balancer(pems, front, first, second):
    """Gives a function that reads its log."""
    both = (pems / "client.pem").read_text() + (pems / "client.key").read_text()
    (pems / "balancer.pem").write_text(both)
    settings = {"FRONT": front, "PEM_DIR": pems, "FIRST": first, "SECOND": second}
    environment = {f"ETHOSU_{name}": str(value) for name, value in settings.items()}
    command = [HAPROXY, "-db", "-f", ROOT / "deploy/haproxy/haproxy.cfg"]
    with (
        (pems / "log").open("w") as log,
        subprocess.Popen(command, env=environment, stderr=log) as process,
    ):
        try:
            eventually(lambda: front.exists() or process.poll() is not None)
            assert process.poll() is None, (pems / "log").read_text()
            yield (pems / "log").read_text
        finally:
            process.terminate()


def test_one_daemon_is_drained_under_load_and_no_request_fails(serve, stubs, tmp_path):
    certify(tmp_path, "ca")
    for name in ("server", "client"):
        certify(tmp_path, name, "ca")
    first, first_address = serve_over_tls(serve, tmp_path, FIRST)
    second, second_address = serve_over_tls(serve, tmp_path, SECOND)
    front = first.root / "front"
    answered = Counter()
    stop = threading.Event()

    def channel():
        return grpc.insecure_channel(f"unix:{front}", [("grpc.use_local_subchannel_pool", 1)])

    def native():
        client = Client(stubs, channel())
        while not stop.is_set():
            reply = client.RunInference(served_model="spin", inputs=[{"data": WORK}])
            assert reply.outputs[0].data == WORK
            answered[reply.model_hash] += 1

    def stock():
        stub = rpc.GRPCInferenceServiceStub(channel())
        (given,) = stub.ModelMetadata(pb.ModelMetadataRequest(name="spin")).inputs
        inputs = [{"name": given.name, "datatype": "INT32", "shape": [1]}]
        request = pb.ModelInferRequest(model_name="spin", inputs=inputs, raw_input_contents=[WORK])
        while not stop.is_set():
            reply = stub.ModelInfer(request, timeout=PATIENCE_SECONDS)
            assert reply.raw_output_contents == [WORK]
            answered[reply.parameters["model_hash"].string_param] += 1

    def await_answers(model):
        goal = answered[sha256(model)] + 50
        eventually(lambda: answered[sha256(model)] >= goal or any(w.done() for w in workers))

    with (
        balancer(tmp_path, front, first_address, second_address) as log,
        ThreadPoolExecutor(4) as pool,
    ):
        workers = [pool.submit(work) for work in (native, native, stock, stock)]
        try:
            await_answers(FIRST)
            await_answers(SECOND)
            assert first.daemon.stop() == 0
            await_answers(SECOND)
        finally:
            stop.set()
        for worker in workers:
            worker.result()
        # Its health check took it out, not a refused connection.
        assert re.search(r"daemons/first is DOWN, reason: Layer7 invalid response", log()), log()
        with fails("PERMISSION_DENIED"):
            Client(stubs, channel()).LoadNetwork(served_model="spin")
