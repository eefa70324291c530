"""Measures how the daemon shares its processors. See docs/scheduling.md."""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.arbitration.rig import Report, chain, daemon, job, run_together

PROCESSORS = {"NPU": True, "CPU": False}


def urgent(folder: Path, seconds: float) -> None:
    """An urgent client beside 8 that flood 20 ms jobs, and the same client as one of them."""
    for name, on_npu in PROCESSORS.items():
        long, short = job(folder, on_npu, 20_000), job(folder, on_npu, 500)
        for label, account, flags in [
            ("urgent", "b", ["--urgent"]),
            ("in order of arrival", "a", []),
        ]:
            with daemon(folder, on_npu) as running:
                listener = running.load(account, short, "--pause-us", 5000, *flags)
                flood, seen = run_together(
                    seconds, running.load("a", long, "--clients", 8), listener
                )
            print(
                f"{name}, {label}: p99 wait {seen['wait_p99_us'] / 1e3:.2f} ms, "
                f"p99 round trip less compute {seen['outside_p99_us'] / 1e3:.2f} ms, "
                f"{seen['succeeded']} requests beside {flood['compute_p50_us'] / 1e3:.1f} ms jobs"
            )


def shares(folder: Path, seconds: float) -> None:
    """A user with 0.5 ms jobs, and one with 20 ms jobs on 8 connections."""
    for name, on_npu in PROCESSORS.items():
        long, short = job(folder, on_npu, 20_000), job(folder, on_npu, 500)
        for quick, slow, due in [("a", "b", 50), ("heavy", "b", 75), ("a", "heavy", 25)]:
            with daemon(folder, on_npu) as running:
                loads = (
                    running.load(quick, short, "--depth", 64),
                    running.load(slow, long, "--clients", 8),
                )
                first, second = run_together(seconds, *loads)
            times = first["compute_us"], second["compute_us"]
            if on_npu:
                times = first["succeeded"] * 500, second["succeeded"] * 20_000
            print(f"{name}: the short jobs get {100 * times[0] / sum(times):.1f}% for {due}%")


def busy(folder: Path, seconds: float) -> None:
    """One client that keeps 1 ms jobs queued."""
    model = job(folder, True, 1000)
    with daemon(folder, on_npu=True) as running:
        (report,) = run_together(seconds, running.load("a", model, "--depth", 16))
    print(f"the NPU is busy {report['succeeded'] / report['seconds'] / 10:.1f}% of the time")


def overload(folder: Path, seconds: float) -> None:
    """Ten times the requests that can be served."""
    for name, on_npu in PROCESSORS.items():
        model = job(folder, True, 1000) if on_npu else chain(folder, 40, 8, 128)
        with daemon(folder, on_npu) as running:
            (full,) = run_together(seconds, running.load("a", model, "--depth", 16))
            rate = round(full["succeeded"] / full["seconds"])
            (over,) = run_together(seconds, running.load("a", model, "--rate", 10 * rate))
        print(
            f"{name}: {rate}/s at full load; offered {10 * rate}/s, it serves "
            f"{over['succeeded'] / over['seconds']:.0f}/s and refuses "
            f"{over['exhausted'] / over['seconds']:.0f}/s"
        )


def loading(folder: Path, seconds: float) -> None:
    """A client's inferences, while another user loads a 24 MB model over and over."""
    short, large = job(folder, False, 500), chain(folder, 10, 2, 512)
    with daemon(folder, on_npu=False) as running:
        flags = "--pause-us", 2000
        (alone,) = run_together(seconds, running.load("a", short, *flags))
        beside, loads = run_together(
            seconds, running.load("a", short, *flags), running.bulk("b", large, "load")
        )
    print(f"{_outside(alone)} alone; {_outside(beside)} beside {loads['succeeded']} loads")


def frames(folder: Path, seconds: float) -> None:
    """A client's 2 MiB frames, while its own account writes 100 MB to a buffer over and over."""
    model, bulk = chain(folder, 1, 512, 8), folder / "bulk"
    bulk.write_bytes(bytes(100_000_000))
    for label, flags in [("urgent", ["--urgent"]), ("normal", [])]:
        with daemon(folder, on_npu=False) as running:
            flags += ["--pause-us", "5000"]
            (alone,) = run_together(seconds, running.load("a", model, *flags))
            beside, _ = run_together(
                seconds, running.load("a", model, *flags), running.bulk("a", bulk, "write")
            )
        print(f"{label}: {_outside(alone)} alone; {_outside(beside)} beside the transfers")


def crowd(folder: Path, _: float) -> None:
    """A million inferences while 1,000 clients are connected and others are killed at random."""
    model = chain(folder, 1, 2, 8)
    with daemon(folder, on_npu=False) as running:
        run_together(0.1, running.load("a", model))
        time.sleep(1)
        print(f"before: {running.descriptors()} descriptors")
        connected = running.load("a", model, "--clients", 1000, "--pause-us", 500_000)
        connected.start()
        count = kills = 0
        while count < 1_000_000:
            steady = running.load("heavy", model, "--clients", 2, "--depth", 16)
            steady.start()
            for _step in _until(2):
                victim = running.load("b", model, "--clients", 2, "--depth", 8)
                assert victim.answers == steady.answers == connected.answers
                victim.start()
                victims = victim.process, running.shared_memory_client("b", model)
                time.sleep(random.uniform(0, 0.1))
                for process in victims:
                    assert process.poll() is None
                    process.kill()
                    process.communicate()
                    kills += 1
            count += int(run_together(0, steady)[0]["succeeded"])
            (probe,) = run_together(0.1, running.load("b", model))
            print(
                f"{count} inferences, {kills} kills: {running.resident_mb():.0f} MB, "
                f"{running.descriptors()} descriptors, round trip {probe['outside_p50_us']:.0f} us"
            )
        run_together(0, connected)
        time.sleep(1)
        print(f"after: {running.descriptors()} descriptors")


def idle(folder: Path, seconds: float) -> None:
    """A daemon that has served a client, and now has none."""
    model = chain(folder, 1, 2, 8)
    with daemon(folder, on_npu=False) as running:
        run_together(0.1, running.load("a", model))
        time.sleep(1)
        before = running.cpu_ms()
        time.sleep(seconds)
        used = running.cpu_ms() - before
        print(f"{running.resident_mb():.1f} MB resident, {used:.2f} ms of CPU in {seconds} s")


def _outside(report: Report) -> str:
    p50, p99 = report["outside_p50_us"] / 1e3, report["outside_p99_us"] / 1e3
    return f"round trip less compute {p50:.2f} ms, p99 {p99:.2f} ms"


def _until(seconds: float) -> Iterator[None]:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield


BENCHMARKS: list[Callable[[Path, float], None]] = [
    urgent,
    shares,
    busy,
    overload,
    loading,
    frames,
    crowd,
    idle,
]


def main() -> None:
    names = [benchmark.__name__ for benchmark in BENCHMARKS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument("--seconds", type=float, default=5, help="for each measurement")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no benchmark {unknown.pop()}")
    with tempfile.TemporaryDirectory(prefix="ethosu-") as folder:
        for benchmark in BENCHMARKS:
            if benchmark.__name__ in (arguments.names or names):
                print(f"\n{benchmark.__name__}: {benchmark.__doc__}", flush=True)
                benchmark(Path(folder), arguments.seconds)


if __name__ == "__main__":
    main()
