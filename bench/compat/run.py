"""What the LiteRT delegate and `ethosu-cli exec` add to an inference, and to other system calls.

usage: python bench/compat/run.py [MODEL]    with ai-edge-litert installed
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, load_delegate

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("ETHOSU_BIN", ROOT / "build" / "bin"))
ROUNDS = 5
Medians = dict[str, float]


def timings(what: str, path: object, *exec_flags: str) -> Medians:
    prefix = [str(BIN / "ethosu-cli"), "exec", *exec_flags, "--"] if exec_flags else []
    printed = subprocess.check_output(
        [*prefix, str(BIN / "bench-compat"), what, str(path)], text=True
    )
    return {name: float(value) for name, value in map(str.split, printed.splitlines())}


def through_litert(model: Path) -> Medians:
    """With Python's call."""
    delegate = load_delegate(str(BIN.parent / "lib" / "libethosu_delegate.so"))
    interpreter = Interpreter(model_path=str(model), experimental_delegates=[delegate])
    interpreter.allocate_tensors()
    samples = []
    for _ in range(2000):
        start = time.perf_counter()
        interpreter.invoke()
        samples.append(time.perf_counter() - start)
    return {"inference": 1e6 * statistics.median(samples)}


def compare(sides: dict[str, Callable[[], Medians]]) -> None:
    """The sides take turns, and the first is the baseline."""
    rounds = [{side: measure() for side, measure in sides.items()} for _ in range(ROUNDS)]
    baseline = next(iter(sides))
    for name in rounds[0][baseline]:
        medians = {side: statistics.median(each[side][name] for each in rounds) for side in sides}
        for side, median in medians.items():
            print(f"{name:16} {side:26} {median:9.2f} us {median - medians[baseline]:+8.2f}")


@contextmanager
def daemon(folder: str) -> Iterator[None]:
    address = os.environ["ETHOSU_SERVER"] = f"unix:{folder}/socket"
    command = [str(BIN / "ethosud"), "--listen", address, "--device", "none"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not Path(folder, "socket.shm").exists() and process.poll() is None:
                time.sleep(0.01)
            yield
        finally:
            process.terminate()


def main() -> None:
    model = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "cli/self_test/ethos-u65-256.tflite"
    sides: dict[str, Callable[[], Medians]] = {
        "client library": partial(timings, "client", model),
        "delegate": partial(through_litert, model),
    }
    for kernel in ("arm", "nxp", "nxp-invoke"):
        sides[f"exec --kernel {kernel}"] = partial(timings, kernel, model, "--kernel", kernel)
    with tempfile.TemporaryDirectory() as folder, daemon(folder):
        compare(sides)
        file = Path(folder, "file")
        file.touch()
        calls = partial(timings, "calls", file)
        compare(
            {
                "without exec": calls,
                "exec": partial(calls, "--kernel=nxp"),
                "exec --visible": partial(calls, "--visible"),
            }
        )


if __name__ == "__main__":
    main()
