"""What Python adds to the C++ client's call, on the shared-memory path.

    PYTHONPATH=build/python python -m bench.python_overhead MODEL...

It needs a daemon. It alternates rounds of `ethosu-cli bench`, Network.run on shared inputs and on
plain arrays, and Interpreter.invoke, and prints each one's best median in microseconds.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import ethosu

CLI = Path(__file__).resolve().parents[1] / "build" / "bin" / "ethosu-cli"
ROUNDS = 5
ROUND_SECONDS = 0.1


def median_us(call: Callable[[], object], count: int) -> float:
    times = []
    for _ in range(count):
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1e3


def measure(model: str) -> dict[str, float]:
    network = ethosu.Network(model, device=ethosu.Device(transport="shm"))
    random = np.random.default_rng(1)
    inputs = [random.uniform(-100, 100, each.shape).astype(each.dtype) for each in network.inputs]
    shared = network.shared_inputs()
    for target, values in zip(shared, inputs, strict=True):
        target[...] = values
    interpreter = ethosu.Interpreter(model)
    interpreter.allocate_tensors()
    count = max(int(ROUND_SECONDS * 1e6 / median_us(lambda: network.run(*inputs), 20)), 20)
    command = [str(CLI), "bench", model, "--transport", "shm", "--count", str(count), "--json"]
    rounds: dict[str, list[float]] = {"C++": [], "shared": [], "run": [], "invoke": []}
    for _ in range(ROUNDS):
        rounds["C++"].append(json.loads(subprocess.check_output(command))["p50_us"])
        rounds["shared"].append(median_us(lambda: network.run(*shared), count))
        rounds["run"].append(median_us(lambda: network.run(*inputs), count))
        rounds["invoke"].append(median_us(interpreter.invoke, count))
    return {name: min(times) for name, times in rounds.items()}


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(
            Path(path).stem, *(f"{name} {us:.1f}" for name, us in measure(path).items()), sep="  "
        )
