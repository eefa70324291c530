from dataclasses import dataclass

import pytest

from tests.support.programs import PATIENCE_SECONDS, Daemon


@dataclass
class Answer:
    outputs: list[bytes]
    kernels: list[str]  # The operators of each step that ran on the GPU.
    placement: list


class Gpu:
    """Runs models through one daemon, and tells which kernels they took."""

    def __init__(self, daemon, stubs):
        self.daemon = daemon
        self._pb = stubs.pb
        self._rpc = stubs.rpc.EthosuStub(daemon.channel())

    def state(self):
        request = self._pb.GetCapabilitiesRequest(probe_backends=True)
        reply = self._rpc.GetCapabilities(request, timeout=PATIENCE_SECONDS)
        return next(backend for backend in reply.backends if backend.name == "opencl")

    def run(self, model, inputs, backends=("opencl",)):
        load = self._pb.LoadNetworkRequest(model=model, backends=backends)
        network = self._rpc.LoadNetwork(load, timeout=PATIENCE_SECONDS)
        request = self._pb.RunInferenceRequest(
            network=network.network,
            inputs=[self._pb.Input(data=value.tobytes()) for value in inputs],
            profile=True,
        )
        reply = self._rpc.RunInference(request, timeout=PATIENCE_SECONDS)
        self._rpc.UnloadNetwork(self._pb.UnloadNetworkRequest(network=network.network))
        steps = [step.operators for step in reply.profile if step.backend == "opencl"]
        kernels = [step for step in steps if step not in ("copy in", "copy out")]
        return Answer([output.data for output in reply.outputs], kernels, network.placement)


@pytest.fixture(scope="module")
def start_gpu(stubs, tmp_path_factory):
    """start_gpu(settings) gives a Gpu, which must exit cleanly at the end."""
    daemons = []

    def start(settings="", *flags):
        config = tmp_path_factory.mktemp("opencl") / "ethosud.toml"
        config.write_text(f"[opencl]\n{settings}\n")
        daemons.append(Daemon("--config", config, "--device", "none", *flags))
        return Gpu(daemons[-1], stubs)

    yield start
    for daemon in daemons:
        with daemon:
            assert daemon.stop() == 0, daemon.log()


@pytest.fixture(scope="module")
def gpu(start_gpu):
    started = start_gpu()
    if not (state := started.state()).available:
        pytest.skip(f"the opencl backend is absent: {state.detail}")
    return started
