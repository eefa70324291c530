"""The engine for where there is no C++ client: plain grpcio."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import grpc
import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from .engine import Address, Capabilities, LoadRequest, NetworkInfo, Outputs, Report
from .errors import Error, ErrorCode
from .tensor import Array, TensorInfo

# For calls that do no real work, so that a frozen daemon cannot hang them.
_PATIENCE_SECONDS = 20


@cache
def _api() -> Any:
    """A pool of our own suits any release of protobuf, and cannot clash with a program's stubs."""
    stored = resources.files(__package__).joinpath("api.binpb").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(stored).file:
        pool.Add(file)
    return pool


class _Method:
    """A call of the service, which takes its request's fields."""

    def __init__(self, bind: Callable[..., Any], name: str) -> None:
        method = _api().FindServiceByName("ethosu.v1.Ethosu").methods_by_name[name]
        self._request = message_factory.GetMessageClass(method.input_type)
        response = message_factory.GetMessageClass(method.output_type)
        path = f"/ethosu.v1.Ethosu/{name}"
        self._call = bind(path, self._request.SerializeToString, response.FromString)

    def __call__(self, timeout: float | None = None, **fields: object) -> Any:
        return self._call(self._request(**fields), timeout)


class GrpcSession:
    def __init__(self, address: Address) -> None:
        self._server = address.server
        self._process = os.getpid()
        self._channel = _open_channel(address)
        self._methods: dict[str, _Method] = {}
        # The lease can have no deadline, so first see with one that a daemon answers at all.
        self.capabilities()
        program = Path(sys.argv[0]).name.encode(errors="backslashreplace").decode()
        self._lease = _Method(self._channel.unary_stream, "OpenSession")(client_name=program)
        try:
            self._handle = next(self._lease).session
        except grpc.RpcError as failure:
            raise self._to_error(failure) from None

    def alive(self) -> bool:
        return self._process == os.getpid() and not self._lease.done()

    def capabilities(self) -> Capabilities:
        reply = self.call("GetCapabilities", _PATIENCE_SECONDS)
        return Capabilities(
            reply.version,
            reply.ready,
            reply.npu.accelerator,
            [each.name for each in reply.backends if each.available or each.not_started],
            [model.name for model in reply.served_models],
        )

    def load(self, request: LoadRequest) -> "GrpcNetwork":
        fields = request._asdict()
        fields["served_model" if isinstance(request.source, str) else "model"] = fields.pop(
            "source"
        )
        fields["input_shapes"] = [{"dimensions": shape} for shape in request.input_shapes]
        return GrpcNetwork(self, self.call("LoadNetwork", session=self._handle, **fields))

    def call(self, name: str, patience: float | None = None, **fields: object) -> Any:
        if name not in self._methods:
            self._methods[name] = _Method(self._channel.unary_unary, name)
        try:
            return self._methods[name](patience, **fields)
        except grpc.RpcError as failure:
            if patience and failure.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                text = f"the daemon at {self._server} did not answer in {patience} s"
                raise Error(ErrorCode.UNAVAILABLE, text) from None
            raise self._to_error(failure) from None

    def _to_error(self, failure: Any) -> Error:
        code = ErrorCode[failure.code().name]
        about = f"the daemon at {self._server} is unavailable: " * (code == ErrorCode.UNAVAILABLE)
        return Error(code, f"{about}{failure.details()}")


class GrpcNetwork:
    def __init__(self, session: GrpcSession, reply: Any) -> None:
        self._session = session
        self._reply = reply

    def __del__(self) -> None:
        # If this fails or is left out, the end of the session frees it.
        if not sys.is_finalizing() and self._session.alive():
            with suppress(Error):
                self._call("UnloadNetwork", _PATIENCE_SECONDS)

    def info(self) -> NetworkInfo:
        reply = self._reply
        return NetworkInfo(
            reply.model_hash,
            [_describe(tensor) for tensor in reply.inputs],
            [_describe(tensor) for tensor in reply.outputs],
            {share.backend: share.operators for share in reply.backends},
            list(reply.warnings),
            list(reply.signatures),
            reply.stateful,
            "grpc",
        )

    def allocate(self, size: int) -> bytearray:
        return bytearray(size)

    def run(
        self,
        inputs: Sequence[Array],
        priority: int,
        deadline_us: int,
        replace_waiting: bool,
        report: bool,
    ) -> tuple[Outputs, Report | None]:
        reply = self._call(
            "RunInference",
            inputs=[{"data": array.tobytes()} for array in inputs],
            priority=priority,
            timeout_us=deadline_us,
            replace_waiting=replace_waiting,
        )
        outputs = [(tuple(tensor.shape), bytearray(tensor.data)) for tensor in reply.outputs]
        if not report:
            return outputs, None
        times = (reply.timing.queue_ns, reply.timing.copy_ns, reply.timing.compute_ns)
        return outputs, Report(
            reply.model_hash, list(reply.backends), *(time / 1e9 for time in times)
        )

    def reset(self) -> None:
        self._call("ResetNetwork")

    def _call(self, name: str, patience: float | None = None, **fields: object) -> Any:
        return self._session.call(name, patience, network=self._reply.network, **fields)


def _describe(tensor: Any) -> TensorInfo:
    types = _api().FindEnumTypeByName("ethosu.v1.DataType").values_by_number
    if tensor.type not in types:
        text = f"tensor {tensor.name!r} has a type that this package does not know"
        raise Error(ErrorCode.UNIMPLEMENTED, text)
    return TensorInfo(
        tensor.name,
        np.dtype(types[tensor.type].name.removeprefix("DATA_TYPE_").lower()),
        tuple(tensor.shape),
        tuple(tensor.open_shape),
        tuple(tensor.quantization.scales),
        tuple(tensor.quantization.zero_points),
        tensor.quantization.axis,
    )


def _open_channel(address: Address) -> grpc.Channel:
    # A pool of its own, so that it does not wait out an earlier channel's back-off.
    options = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
    kind, _, place = address.server.partition(":")
    if kind == "tcp":
        files = {"CA": address.ca, "KEY": address.key, "CERTIFICATE": address.certificate}
        for name, path in files.items():
            if not path:
                text = f"{address.server} needs a PEM file in ETHOSU_{name}"
                raise Error(ErrorCode.INVALID_ARGUMENT, text)
        tls = grpc.ssl_channel_credentials(*(Path(path).read_bytes() for path in files.values()))
        return grpc.secure_channel(place, tls, options)
    options.append(("grpc.enable_http_proxy", 0))
    if kind == "insecure-loopback":
        return grpc.insecure_channel(f"ipv4:127.0.0.1:{place}", options)
    # gRPC reads the target as a URI.
    path = quote(os.fsencode(address.server.removeprefix("unix:")))
    return grpc.insecure_channel(
        f"unix:{path}", [*options, ("grpc.default_authority", "localhost")]
    )
