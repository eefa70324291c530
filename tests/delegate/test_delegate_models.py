"""Stock LiteRT, with the delegate as its one added argument, gives the source models' outputs."""

import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from tests.conformance.model_builder import serialise
from tests.npu import compiled
from tests.npu.models import U65
from tests.vela import networks
from tests.vela.compiler import Build

U85 = "ethos-u85-256"
SRAM = 384 * 1024
LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"


def wrong(host, daemon, cases):
    """The names of the cases that fail, with their errors."""
    answers = host(daemon, *({"model": c.model, "inferences": c.inferences} for c in cases))
    return [
        (case.name, answer if isinstance(answer, str) else "other outputs")
        for case, answer in zip(cases, answers, strict=True)
        if answer != case.expected
    ]


def openable(case):
    """Early releases of Vela made fast scratch an empty constant, which LiteRT refuses."""
    try:
        Interpreter(model_content=case.model)
    except ValueError as error:
        assert "invalidly specified in schema" in str(error)
        model = schema.ModelT.InitFromPackedBuf(case.model, 0)
        for buffer in model.buffers:
            if buffer.data is not None and len(buffer.data) == 0:
                buffer.data = None
        case.model = serialise(model)
    return case


@pytest.fixture(scope="module")
def published(shared, reference):
    folders = sorted(path for path in (shared / "models/vela").iterdir() if path.is_dir())
    assert folders
    return [openable(compiled.published(folder, reference)) for folder in folders]


@pytest.fixture(scope="module")
def split(reference):
    """Their operators leave data for each other in scratch and fast scratch, without naming it."""
    builds = [Build(U65, dedicated_sram=SRAM), Build(U65, legacy=True, dedicated_sram=SRAM)]
    builds += [Build(U85, dedicated_sram=SRAM), Build("ethos-u55-128")]
    return [
        compiled.generated(networks.split_network, seed, builds[seed % len(builds)], reference)
        for seed in range(8)
    ]


@pytest.fixture(scope="module")
def stateful(reference):
    """On a U85, resource variables are bare ranges of the arena, which another subgraph fills."""
    return [
        compiled.generated(networks.streaming, 0, Build(U65), reference),
        compiled.generated(networks.streaming, 0, Build(U85), reference),
        compiled.generated(networks.streaming, 3, Build(U85, dedicated_sram=SRAM), reference),
        compiled.generated(networks.lstm, 0, Build(U65), reference, LSTM),
    ]


def test_published_models(each_host, daemon, published):
    assert wrong(each_host, daemon, published) == []


def test_split_and_stateful_models(each_host, daemon, split, stateful):
    assert wrong(each_host, daemon, split + stateful) == []


def test_separate_io_regions(host, daemon, reference):
    build = Build(U85, payload="COP2", separate_io=True)
    assert wrong(host, daemon, [compiled.generated(networks.heads, 0, build, reference)]) == []


@pytest.mark.parametrize("kernel", ["arm", "nxp", "nxp-invoke", "drm"])
def test_split_models_on_an_npu(host, start_daemon, kernel, split):
    cases = [case for case in split if U65 in case.name]
    assert wrong(host, start_daemon("--device", f"sim:{kernel}:{U65}"), cases) == []


def test_interpreters_that_share_a_delegate_keep_their_own_state(each_host, daemon, stateful):
    runs = [{"model": c.model, "inferences": c.inferences, "copies": 2} for c in stateful]
    for case, answer in zip(stateful, each_host(daemon, *runs), strict=True):
        assert (answer[::2], answer[1::2]) == (case.expected, case.expected), case.name


def test_litert_resets_variable_tensors(host, daemon, stateful):
    lstm = stateful[-1]
    inferences = [*lstm.inferences, "reset", *lstm.inferences]
    assert host(daemon, {"model": lstm.model, "inferences": inferences}) == [2 * lstm.expected]
