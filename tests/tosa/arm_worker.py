"""Runs in build/tosa-venv, and answers pickled calls of Arm's tools on its standard streams."""

import os
import pickle
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np
import tosa_tools.tosa_reference_model as reference
import tosa_tools.tosa_serializer as ts

PROGRAMS = Path(ts.__file__).parents[1] / "bin"
ENUMERATIONS = {
    "acc_type": ts.DType,
    "mode": ts.ResizeMode,
    "nan_mode": ts.NanPropagationMode,
    "rounding_mode": ts.RoundingMode,
}


def _attribute(op, settings):
    attribute = ts.TosaSerializerAttribute()
    wanted = op.replace("_", "").lower() + "attribute"
    (method,) = (name for name in dir(attribute) if name.lower() == wanted)
    getattr(attribute, method)(
        **{
            key: getattr(ENUMERATIONS[key], value) if key in ENUMERATIONS else value
            for key, value in settings.items()
        }
    )
    return attribute


def serialize(tensors, operators, inputs, outputs):
    """Writes a file with the calls that ExecuTorch makes."""
    graph = ts.TosaSerializer("", targetMajor=1, targetMinor=0, targetPatch=0, targetDraft=False)
    block = graph.currRegion.currBasicBlock
    for name, dtype, shape, value in tensors:
        if value is None:
            block.addTensor(name, shape, getattr(ts.DType, dtype))
        else:
            graph.addConst(shape, getattr(ts.DType, dtype), value, name=name)
    for name in inputs:
        block.addInput(name)
    for name in outputs:
        block.addOutput(name)
    for op, operands, results, settings in operators:
        graph.addOperator(getattr(ts.Op, op), operands, results, _attribute(op, settings))
    return graph.serialize()


def run(model, inputs):
    """The output arrays. Fails if TOSA forbids the model, or leaves its result open."""
    outputs, status = reference.run(model, inputs, tosa_level="EIGHTK")
    assert status == reference.GraphStatus.TOSA_VALID, status
    return outputs


def run_with_int48(model, inputs, input_names, output_names):
    """As `run`, through the model's program, since its Python binding cannot pass int48."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.tosa").write_bytes(model)
        for name, value in zip(input_names, inputs, strict=True):
            np.save(Path(folder, name), value)
        command = [PROGRAMS / "tosa_reference_model", "--tosa_file=m.tosa", "--tosa_level=EIGHTK"]
        for side, names in (("ifm", input_names), ("ofm", output_names)):
            files = ",".join(f"{name}.npy" for name in names)
            command += [f"--{side}_name={','.join(names)}", f"--{side}_file={files}"]
        subprocess.run(command, check=True, cwd=folder, stdin=subprocess.DEVNULL)
        return [np.load(Path(folder, f"{name}.npy")) for name in output_names]


def convert(tflite):
    with tempfile.TemporaryDirectory() as folder:
        source, mlir, result = (Path(folder, name) for name in ("m.tflite", "m.mlirbc", "m.tosa"))
        signless = Path(folder, "m.mlir")
        source.write_bytes(tflite)
        for command in (
            [
                Path(sys.executable).with_name("tosa-converter-for-tflite"),
                source,
                "--bytecode",
                "-o",
                mlir,
            ],
            [
                PROGRAMS / "tosa-opt",
                "--tosa-convert-integer-type-to-signless",
                mlir,
                "-o",
                signless,
            ],
            [PROGRAMS / "tosa-translate", "--serialize", signless, "-o", result],
        ):
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
        return result.read_bytes()


def main():
    # What the tools print must not get among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        try:
            answer = None, globals()[name](*arguments)
        except Exception:
            answer = traceback.format_exc(), None
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    main()
