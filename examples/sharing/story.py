"""Two unprivileged users share one NPU: a detector floods it, and a wake word still gets through.

Run it as root, which it needs to become those users. Its arguments go to `ethosu-cli top`.
"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np

import ethosu

# Now, since the two users may not be allowed to read this installation.
import ethosu._native

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("ETHOSU_BIN", HERE.parents[1] / "build" / "bin"))
VOICE, CAMERA = 61001, 61002
FRAME_SECONDS = 0.03
FLOOD = 16

Job = Callable[[ethosu.Network, Event], str]


def listen(network: ethosu.Network, stop: Event) -> str:
    """A frame of sound every 30 ms."""
    frame = np.zeros(network.inputs[0].shape, np.int8)
    waits = []
    while not stop.wait(FRAME_SECONDS):
        start = time.perf_counter()
        network.run(frame, priority="urgent")
        waits.append(1000 * (time.perf_counter() - start))
    typical = statistics.median(waits)
    return f"{len(waits)} frames, answered in {typical:.1f} ms, and at worst {max(waits):.1f} ms"


def detect(network: ethosu.Network, stop: Event) -> str:
    """As many frames as the NPU will take, 16 at a time."""
    frame = np.zeros(network.inputs[0].shape, np.int8)

    def flood(_: int) -> list[float]:
        waits = []
        while not stop.is_set():
            start = time.perf_counter()
            network.run(frame)
            waits.append(1000 * (time.perf_counter() - start))
        return waits

    with ThreadPoolExecutor(FLOOD) as pool:
        waits = [wait for part in pool.map(flood, range(FLOOD)) for wait in part]
    try:
        network.run(frame, priority="urgent")
        outcome = "granted"
    except ethosu.Error as refusal:
        outcome = refusal.code.name
    typical = statistics.median(waits)
    return f"{len(waits)} frames, answered in {typical:.1f} ms; asking for urgent: {outcome}"


def as_user(uid: int, name: str, job: Job, loaded: Event, stop: Event) -> None:
    model = (HERE / f"{name}.tflite").read_bytes()
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
    os.setsid()  # Ctrl-C is for top.
    network = ethosu.Network(model, label=name)
    loaded.set()
    print(f"{name}: {job(network, stop)}")


def start_daemon(folder: Path) -> subprocess.Popen[bytes]:
    folder.chmod(0o755)
    socket, config = folder / "ethosud.sock", folder / "ethosud.toml"
    os.environ["ETHOSU_SERVER"] = f"unix:{socket}"
    config.write_text((HERE / config.name).read_text().replace("@SOCKET@", str(socket)))
    command = [str(BIN / "ethosud"), "--config", str(config), "--log-level", "warning"]
    daemon = subprocess.Popen(command, start_new_session=True)
    while subprocess.run([BIN / "ethosu-cli", "info"], capture_output=True).returncode != 0:
        if daemon.poll() is not None:
            sys.exit("the daemon did not start")
        time.sleep(0.05)
    return daemon


def tell_story() -> int:
    processes = multiprocessing.get_context("fork")
    stop = processes.Event()
    users = []
    try:
        for uid, name, job in [(CAMERA, "detector", detect), (VOICE, "wake_word", listen)]:
            loaded = processes.Event()
            users.append(processes.Process(target=as_user, args=(uid, name, job, loaded, stop)))
            users[-1].start()
            while not loaded.wait(0.1):
                if not users[-1].is_alive():
                    return 1
        return subprocess.run([str(BIN / "ethosu-cli"), "top", *sys.argv[1:]]).returncode
    except KeyboardInterrupt:
        return 0
    finally:
        stop.set()
        for user in users:
            user.join()


if __name__ == "__main__":
    if os.geteuid() != 0:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch, start_daemon(Path(scratch)) as ethosud:
        try:
            sys.exit(tell_story())
        finally:
            ethosud.terminate()
