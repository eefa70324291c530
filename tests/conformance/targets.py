"""Runs models through real daemons, and compares what they answer."""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np
import pytest

from tests.support.programs import PATIENCE_SECONDS, Daemon


class Client:
    """One daemon, through the stubs of our proto."""

    def __init__(self, daemon, stubs):
        self._pb = stubs.pb
        self._rpc = stubs.rpc.EthosuStub(daemon.channel())

    def backends(self):
        reply = self._rpc.GetCapabilities(self._pb.GetCapabilitiesRequest(probe_backends=True))
        return [backend.name for backend in reply.backends if backend.available]

    def run(self, model, inferences, backend="ref"):
        """The output arrays of each inference, with `ref` taking what `backend` does not.

        None if another backend than `ref` takes nothing. A refusal raises grpc.RpcError.
        """
        backends = list(dict.fromkeys([backend, "ref"]))
        request = self._pb.LoadNetworkRequest(model=model, backends=backends)
        network = self._rpc.LoadNetwork(request, timeout=PATIENCE_SECONDS)
        try:
            if backend != "ref" and all(share.backend != backend for share in network.backends):
                return None
            return [self._infer(network.network, inputs) for inputs in inferences]
        finally:
            self._rpc.UnloadNetwork(self._pb.UnloadNetworkRequest(network=network.network))

    def _infer(self, network, inputs):
        request = self._pb.RunInferenceRequest(
            network=network, inputs=[self._pb.Input(data=value.tobytes()) for value in inputs]
        )
        reply = self._rpc.RunInference(request, timeout=PATIENCE_SECONDS)
        return [self._array(output) for output in reply.outputs]

    def _array(self, output):
        dtype = self._pb.DataType.Name(output.type).removeprefix("DATA_TYPE_").lower()
        return np.frombuffer(output.data, dtype).reshape(tuple(output.shape))


@dataclass
class Target:
    name: str
    backend: str
    client: Client

    def run(self, model, inferences):
        return self.client.run(model, inferences, self.backend)


@cache
def instruction_sets():
    """Those that the `simd` backend has for this CPU, best first, as a refusal names them."""
    with pytest.raises(RuntimeError, match="; it has ") as refusal, Daemon("--simd", "none"):
        pass
    return re.search(r"; it has (.*)", str(refusal.value))[1].split(", ")


@np.errstate(invalid="ignore")  # Widening a signalling NaN warns.
def difference(actual, expected, tolerance=0.0, steps=0):
    """Says how two arrays differ, or is None if they agree."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "fc":
        finite = np.abs(expected[np.isfinite(expected)])
        typical = finite.mean(dtype=np.float64) if finite.size else 0
        wide = np.result_type(expected, np.float64)
        # Vector code may take a subnormal number for zero.
        slack = tolerance and tolerance * typical + np.finfo(np.float32).tiny
        agree = np.isclose(
            actual.astype(wide), expected.astype(wide), tolerance, slack, equal_nan=True
        )
    elif steps:
        agree = np.abs(actual.astype(np.int64) - expected) <= steps
    else:
        # A bool must be the byte 0 or 1.
        as_bytes = f"u{expected.itemsize}"
        agree = actual.view(as_bytes) == expected.view(as_bytes)
    if np.all(agree):
        return None
    first = tuple(np.argwhere(~agree)[0].tolist())
    wrong = f"{np.count_nonzero(~agree)} of {expected.size} wrong"
    return f"has {wrong}; at {list(first)} it is {actual[first]}, expected {expected[first]}"


def first_difference(answers, outputs, tolerance=0.0, steps=0):
    """As `difference`, for all the outputs of all the inferences."""
    for k, (answer, expected) in enumerate(zip(answers, outputs, strict=True)):
        for i, pair in enumerate(zip(answer, expected, strict=True)):
            if text := difference(*pair, tolerance, steps):
                return f"output {i} of inference {k} {text}"
    return None
