"""The second peer: OpenVINO, which reads .tflite files too. Its outputs are not checked."""

import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

from bench.litert import readable
from bench.measurement import ROUND_SECONDS, random_input


def compute_us(model: Path, threads: int) -> float | None:
    """By its own clock, in a new process. None if it refuses the model."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "model.tflite"
        copy.write_bytes(readable(model))
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(_compute_us, (copy, threads))


def _compute_us(model: Path, threads: int) -> float | None:
    os.environ["CI"] = "true"  # Importing it would otherwise report to its makers.
    import openvino

    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    times: list[float] = []
    try:
        core = openvino.Core()
        graph = core.read_model(model)
        # Open sizes are 1, as they are for the other sides.
        sizes = [[max(n, 1) for n in port.partial_shape.get_min_shape()] for port in graph.inputs]
        graph.reshape(dict(enumerate(sizes)))
        compiled = core.compile_model(graph, "CPU", settings)
        request = compiled.create_infer_request()
        inputs = [
            random_input(port.element_type.to_dtype(), list(port.shape)) for port in compiled.inputs
        ]
        end = time.monotonic() + ROUND_SECONDS
        while len(times) < 9 or time.monotonic() < end:
            request.infer(inputs, share_inputs=True, share_outputs=True)
            times.append(request.latency * 1e3)
    except (RuntimeError, openvino.frontend.GeneralFailure, openvino.frontend.OpConversionFailure):
        return None
    return statistics.median(times)
