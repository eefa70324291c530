"""Classifies one raw int8 tensor, with nothing but stubs generated from the proto.

python -m grpc_tools.protoc -Iproto --python_out=build --grpc_python_out=build \\
    ethosu/v1/ethosu.proto
PYTHONPATH=build python examples/classify_grpc.py \\
    examples/digits/digits.tflite examples/digits/seven.bin
"""

import os
import sys
from pathlib import Path

import grpc
from ethosu.v1 import ethosu_pb2 as pb
from ethosu.v1.ethosu_pb2_grpc import EthosuStub


def main(model: Path, tensor: Path) -> None:
    server = os.environ.get("ETHOSU_SERVER", "unix:/run/ethosu/ethosud.sock")
    with grpc.insecure_channel(server) as channel:
        daemon = EthosuStub(channel)
        network = daemon.LoadNetwork(pb.LoadNetworkRequest(model=model.read_bytes())).network
        try:
            inputs = [pb.Input(data=tensor.read_bytes())]
            reply = daemon.RunInference(pb.RunInferenceRequest(network=network, inputs=inputs))
        finally:
            daemon.UnloadNetwork(pb.UnloadNetworkRequest(network=network))
    scores = list(memoryview(reply.outputs[0].data).cast("b"))
    print("class", scores.index(max(scores)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
