"""Programs of raw ioctls, under `ethosu-cli exec`."""

import json
import os
import subprocess

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tests.exec.driver import ABORTED, ERROR, OK, RUNNING
from tests.npu import compiled, models
from tests.npu.models import SELF_TEST, U65
from tests.support.programs import BIN, DIGITS, Daemon
from tests.vela import networks
from tests.vela.compiler import Build
from tests.vela.test_vela_models import with_first_command

KERNELS = ["arm", "nxp", "nxp-invoke"]
SMALL = compiled.small()
[INPUTS], [OUTPUTS] = SMALL.inferences, SMALL.expected


@pytest.fixture(scope="module", params=["none", f"sim:nxp:{U65}"])
def busy(request):
    """A daemon that another client keeps at work, with a model of its own."""
    with Daemon("--device", request.param) as daemon:
        bench = [BIN / "ethosu-cli", "bench", "--server", daemon.address, "--count", "100000000"]
        with subprocess.Popen([*bench, "-n", SELF_TEST / f"{U65}.tflite"]) as other:
            try:
                yield daemon
                assert other.poll() is None
            finally:
                other.kill()


@pytest.fixture(scope="module")
def split(reference):
    """Their operators leave data for each other in scratch and fast scratch, without naming it."""
    builds = [Build(U65, legacy, dedicated_sram=384 * 1024) for legacy in (False, True)]
    return [
        compiled.generated(networks.split_network, seed, builds[seed % 2], reference)
        for seed in range(4)
    ]


def plan_of(model):
    """For programs.by_operator. Its CPU operators are DEQUANTIZE, NEG and QUANTIZE, in a row."""
    parsed = schema.ModelT.InitFromPackedBuf(model, 0)
    tensors = parsed.subgraphs[0].tensors
    [entry] = (item for item in parsed.metadata if item.name == b"OfflineMemoryAllocation")
    offsets = np.frombuffer(bytes(parsed.buffers[entry.buffer].data), np.int32)[3:].tolist()

    def place(index):
        return slice(offsets[index], offsets[index] + int(np.prod(tensors[index].shape)))

    def constant(index):
        data = parsed.buffers[tensors[index].buffer].data
        return b"" if data is None else bytes(data)

    steps, arena = [], 0
    for op in parsed.subgraphs[0].operators:
        code = parsed.operatorCodes[op.opcodeIndex]
        if code.customCode == b"ethos-u":
            steps.append({"payload": constant(op.inputs[0]), "constants": constant(op.inputs[1])})
            arena = max(arena, place(op.inputs[2]).stop)
        elif code.builtinCode == schema.BuiltinOperator.DEQUANTIZE:
            zero = int(tensors[op.inputs[0]].quantization.zeroPoint[0])
            negated = (2 * zero - np.arange(256).astype(np.int8).astype(int)).clip(-128, 127)
            steps.append({"from": place(op.inputs[0]), "table": negated.astype(np.int8).tobytes()})
        elif code.builtinCode == schema.BuiltinOperator.QUANTIZE:
            steps[-1]["to"] = place(op.outputs[0])
    graph = parsed.subgraphs[0]
    sides = {"inputs": list(map(place, graph.inputs)), "outputs": list(map(place, graph.outputs))}
    return {"arena": arena, "steps": steps, **sides}


@pytest.mark.parametrize("kernel", KERNELS)
def test_whole_models_with_a_buffer_for_each_tensor(run, busy, kernel, split):
    for case in (SMALL, split[0]):
        assert run(busy, "copying", case.model, case.inferences, kernel=kernel) == case.expected


@pytest.mark.parametrize("kernel", KERNELS[1:])
def test_whole_models_with_tensors_in_the_arena(run, busy, kernel, split):
    case = split[1]
    assert run(busy, "in_place", case.model, case.inferences, kernel=kernel) == case.expected


@pytest.mark.parametrize("kernel", KERNELS[1:])
def test_single_operators(run, busy, kernel, split):
    for case in (SMALL, *split):
        outputs = run(busy, "by_operator", plan_of(case.model), case.inferences, kernel=kernel)
        assert outputs == case.expected, (case.name, run.stderr)


def test_each_job_starts_from_the_models_first_state(run, daemon, reference):
    case = compiled.generated(
        networks.lstm, 0, Build(U65), reference, "UNIDIRECTIONAL_SEQUENCE_LSTM"
    )
    outputs = run(daemon, "copying", case.model, case.inferences[:1] * 3, kernel="arm")
    assert outputs == case.expected[:1] * 3


def test_a_detectors_outputs_get_shapes_and_places_that_its_file_lacks(run, daemon, shared):
    path = shared / "models/tflite/ssd_mobilenet_v1_coco_uint8.tflite"
    picture = np.load(
        shared / "models/inputs/tensors/ssd_mobilenet_v1_coco_uint8.cats_and_dogs.npy"
    )
    [outputs] = run(daemon, "in_place", path.read_bytes(), [[picture.tobytes()]], kernel="nxp")
    assert len(outputs) == 4
    assert [b"".join(outputs)] == daemon.run(path, [picture.tobytes()])


def test_capabilities_and_network_info(run, daemon, start_daemon):
    capabilities, text, inputs, outputs = run(daemon, "describe", SMALL.model, kernel="nxp")
    assert (capabilities[3], capabilities[7], text) == (6, 8, "Vela Optimised")  # A U65-256.
    plan = plan_of(SMALL.model)
    [first], [last] = plan["inputs"], plan["outputs"]
    assert inputs == [{"size": 256, "type": 9, "offset": first.start, "shape": [1, 8, 8, 4]}]
    assert outputs == [{"size": 128, "type": 9, "offset": last.start, "shape": [1, 4, 4, 8]}]

    u55 = start_daemon("--device", "sim:arm:ethos-u55-64")
    model = (SELF_TEST / "ethos-u55-64.tflite").read_bytes()
    capabilities, _, *sides = run(u55, "describe", "arm", model)
    assert (capabilities[3], capabilities[7], sides) == (4, 6, [[{"size": 256}], [{"size": 128}]])


@pytest.mark.parametrize("kernel", KERNELS)
def test_counters_come_from_the_npu(run, start_daemon, kernel):
    daemon = start_daemon("--device", f"sim:nxp:{U65}")
    status, events, cycles = run(daemon, "count", SMALL.model, INPUTS, kernel=kernel)
    # The simulator counts elements written, and for an event its number in each operation.
    assert (status, events[:4], cycles) == (OK, [0, 20, 0, 8], 3 * 512 + 128)


def test_jobs_queue_and_can_be_cancelled(run, start_daemon):
    daemon = start_daemon("--device", f"sim:nxp:{U65},job-us=900000")
    seen, outputs = run(daemon, "cancel", SMALL.model, INPUTS, kernel="nxp")
    assert (seen, outputs) == ([RUNNING, False, True, ABORTED, True, ABORTED], OUTPUTS)


def test_a_rewritten_network_buffer_is_loaded_again(run, daemon):
    source, x = models.whole(), models.pattern(models.SHAPE, 1)
    digits = (DIGITS / "digits.tflite").read_bytes(), [(DIGITS / "seven.bin").read_bytes()]
    turns = [(SMALL.model, INPUTS), digits, (source, [x.tobytes()]), (SMALL.model, INPUTS)]
    first, [scores], third, last = run(daemon, "rewrite", turns, kernel="arm")
    assert (first, third, last) == (OUTPUTS, models.expected(source, [x]), OUTPUTS)
    assert np.frombuffer(scores, np.int8).argmax() == 7


def test_misuse_fails_with_a_reason_and_harms_nothing(run, daemon):
    damaged = with_first_command(SMALL.model, 0x3FF)
    assert run(daemon, "misuse", SMALL.model, damaged, INPUTS) == {
        "no buffer": "EINVAL",
        "built-in network": "EINVAL",
        "shrinking": "EPERM",
        "no model": "EBADF",
        "damaged": "EBADF",
        "no payload": ERROR,
        "no table": ERROR,
        "no arena": ERROR,
        "small arena": ERROR,
        "short input": ERROR,
        "another file": "ENOTTY",
        "afterwards": OUTPUTS,
    }
    for cause in (
        "no known command 0x03ff",
        "neither COP1 nor COP2",
        "its buffer's window has 255",
    ):
        assert cause in run.stderr


def test_a_program_for_another_interface_gets_a_hint(run, daemon):
    run(daemon, "describe", "arm", SMALL.model)
    assert "try --kernel arm" in run.stderr


def test_threads_and_children_share_the_node(run, daemon):
    assert run(daemon, "threads_and_children", SMALL.model, INPUTS, kernel="nxp") == [OUTPUTS] * 81


def test_objects_are_freed_when_the_program_lets_go(run, start_daemon):
    seen = run(
        start_daemon(),
        "let_go",
        SMALL.model,
        INPUTS,
        str(BIN / "ethosu-cli"),
        flags=["--kernel=arm"],
    )
    held = [(json.loads(report)["caller"]["used"]["networks"], buffers) for report, buffers in seen]
    assert held == [(1, 1), (1, 1), (0, 1), (0, 0)]


def test_priority_reaches_the_daemon(run, start_daemon, tmp_path):
    config = tmp_path / "ethosud.toml"
    config.write_text(f'[[account]]\nname = "me"\nuser = "{os.getuid()}"\n')
    daemon = start_daemon("--config", config, "--device", "none")
    refused = daemon.cli("exec", "--priority", "urgent", "--", "true", check=False)
    assert (refused.returncode, "priorities up to normal" in refused.stderr) == (125, True)
