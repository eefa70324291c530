"""Each call of the client library, and the system calls that the daemon makes for it."""

import re

from tests.npu.models import U65
from tests.support.programs import BIN, run_program

BUFFER = ["BUFFER_CREATE", "mmap", "BUFFER_SET"]
BO = ["BO_CREATE", "BO_MMAP_OFFSET", "mmap"]
ONE_SHOT = ["INFERENCE_CREATE", "poll", "INFERENCE_STATUS", "close"]
INVOKE = ["INFERENCE_INVOKE", "poll", "INFERENCE_STATUS"]
DRM = {
    "buffer": BO,
    # Constants, the stream, the arena.
    "load": [*BO, "CMDSTREAM_BO_CREATE", *BO],
    "runs": [["SUBMIT", "BO_WAIT"]] * 2,
}
EXPECTED = {
    "arm": {
        "buffer": BUFFER,
        # The one-operator model, its input, its output.
        "load": [*BUFFER, "NETWORK_CREATE", *BUFFER, *BUFFER],
        "runs": [["BUFFER_SET", *ONE_SHOT]] * 2,
    },
    "nxp": {
        "buffer": BUFFER,
        # Constants, the table of regions, the payload, the arena.
        "load": [*BUFFER, *BUFFER, *BUFFER, "NETWORK_CREATE", *BUFFER],
        "runs": [ONE_SHOT] * 2,
    },
    "nxp-invoke": {
        "buffer": BUFFER,
        "load": [*BUFFER, *BUFFER, "NETWORK_CREATE", *BUFFER],
        "runs": [["INFERENCE_CREATE", *INVOKE], INVOKE],
    },
    "drm1": DRM,
    "drm": DRM,
}


def calls_by_rpc(log):
    """Each RPC in the log with the system calls that follow it, after "start" with its own."""
    steps = [("start", [])]
    for line in re.findall(r"trace: (.*)", log):
        if rpc := re.match(r"rpc (\w+)", line):
            steps.append((rpc[1], []))
        elif call := re.match(r"ioctl\(\d+, (.*?)\)|(\w+)\(", line):
            steps[-1][1].append(call[1] or call[2])
    return steps


def test_each_rpc_makes_its_system_calls(start_daemon, kernel):
    daemon = start_daemon("--device", f"sim:{kernel}:{U65}", "--log-level", "trace")
    assert run_program(BIN / "follow_the_calls", server=daemon.address).stdout == "right\n"
    assert daemon.stop() == 0
    steps = calls_by_rpc(daemon.log())
    every_call = [call for _, calls in steps for call in calls]
    assert steps[0][1][0] == "open"
    assert every_call.count("open") == 1
    assert every_call.count("mmap") == every_call.count("munmap")

    expected = EXPECTED[kernel]
    end = max(i for i, (rpc, _) in enumerate(steps) if rpc == "ReadBuffer")
    # Opening the session, and writing or reading a buffer, reach no driver.
    assert [step for step in steps[1:end] if step[1]] == [
        ("CreateBuffer", expected["buffer"]),
        ("LoadNetwork", expected["load"]),
        ("CreateBuffer", expected["buffer"]),
        ("CreateBuffer", expected["buffer"]),
        *(("StreamInference", calls) for calls in expected["runs"]),
    ]
