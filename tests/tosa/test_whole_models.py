"""Whole models: through the `tosa` backend, through the export, and from Arm's converter."""

import grpc
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from tests.conformance.model_builder import serialise
from tests.conformance.targets import first_difference
from tests.support.programs import DIGITS

PUBLIC = [
    "mlperf_ad01_int8",
    "mlperf_ic01_resnet8_int8",
    "mlperf_kws01_dscnn_int8",
    "mlperf_vww01_int8",
    "mobilenet_v2_224_int8",
]


@pytest.fixture(params=["digits", *PUBLIC])
def solved(request, reference):
    """A model, a random input, and the outputs of LiteRT's reference kernels."""
    name = request.param
    folder = request.getfixturevalue("shared") / "models/tflite" if name in PUBLIC else DIGITS
    model = (folder / f"{name}.tflite").read_bytes()
    (port,) = Interpreter(model_content=model).get_input_details()
    limits = np.iinfo(port["dtype"])
    given = np.random.default_rng(1).integers(limits.min, limits.max, port["shape"], port["dtype"])
    return model, [given], reference.run(model, [[given]]).outputs[0]


def with_fixed_shapes(model):
    """Arm's reference model takes no open sizes."""
    unpacked = schema.ModelT.InitFromPackedBuf(model)
    for tensor in unpacked.subgraphs[0].tensors:
        tensor.shapeSignature = None
    return serialise(unpacked)


def test_the_backend_is_exact(client, solved):
    model, inputs, expected = solved
    assert not first_difference(client.run(model, [inputs], "tosa"), [expected])


def test_the_export_is_exact_on_arms_model(arm, export, solved):
    model, inputs, expected = solved
    assert not first_difference([arm.run_like(export(model), inputs, expected)], [expected])


def test_a_file_from_arms_converter_runs_as_on_arms_model(arm, targets, solved):
    model, inputs, like = solved
    converted = arm.convert(with_fixed_shapes(model))
    expected = arm.run_like(converted, inputs, like)
    for target in targets:
        assert not first_difference(target.run(converted, [inputs]), [expected]), target.name


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
def test_a_truncated_file_is_refused(client, export, kept):
    whole = export((DIGITS / "digits.tflite").read_bytes())
    with pytest.raises(grpc.RpcError) as refusal:
        client.run(whole[: int(len(whole) * kept)], [])
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
