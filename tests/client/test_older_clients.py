"""Clients that were built for another version of the API."""

import numpy as np
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tests.daemon import sample_models as models

Field = descriptor_pb2.FieldDescriptorProto
BYTES, STRING, NUMBER = Field.TYPE_BYTES, Field.TYPE_STRING, Field.TYPE_UINT64

# The least that runs a model, with the numbers that the API has had from the start. A type that is
# a name stands for a list of those messages. No daemon has the fields numbered 1000.
MESSAGES = {
    "Load": {"model": (2, BYTES), "later": (1000, STRING)},
    "Network": {"network": (1, STRING)},
    "Input": {"data": (1, BYTES), "later": (1000, NUMBER)},
    "Run": {"network": (1, STRING), "inputs": (3, "Input"), "later": (1000, BYTES)},
    "Output": {"data": (4, BYTES)},
    "Reply": {"outputs": (3, "Output")},
}


def message_classes():
    file = descriptor_pb2.FileDescriptorProto(name="old.proto", package="old", syntax="proto3")
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            field = message.field.add(name=field_name, number=number)
            if isinstance(kind, str):
                field.label, field.type_name = Field.LABEL_REPEATED, f".old.{kind}"
            else:
                field.type = kind
    described = descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())
    types = described.message_types_by_name
    return {name: message_factory.GetMessageClass(types[name]) for name in MESSAGES}


@pytest.mark.parametrize("knows_more", [False, True])
@pytest.mark.parametrize("elements", [4, 100_000])
def test_a_client_that_knows_other_fields_gets_right_answers(daemon, knows_more, elements):
    classes = message_classes()
    values = np.arange(elements, dtype=np.int32)
    load = classes["Load"](model=models.adder(values))
    run = classes["Run"](inputs=[{"data": values.tobytes()}])
    if knows_more:
        load.later, run.later, run.inputs[0].later = "text", b"bytes", 7

    with daemon.channel() as channel:

        def call(method, request, reply):
            answer = channel.unary_unary(f"/ethosu.v1.Ethosu/{method}")(request.SerializeToString())
            return classes[reply].FromString(answer)

        run.network = call("LoadNetwork", load, "Network").network
        assert call("RunInference", run, "Reply").outputs[0].data == (2 * values).tobytes()
