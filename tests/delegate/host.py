"""A LiteRT program, for any release's Python. It reads runs from its input, and writes answers."""

import ctypes
import os
import pickle
import sys

import numpy as np

try:
    from ai_edge_litert.interpreter import Interpreter, load_delegate
except ImportError:
    from tflite_runtime.interpreter import Interpreter, load_delegate


def infer(interpreter, inputs):
    for detail, data in zip(interpreter.get_input_details(), inputs, strict=True):
        value = np.frombuffer(data, detail["dtype"]).reshape(detail["shape"])
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(d["index"]).tobytes() for d in interpreter.get_output_details()]


def run(library, model, inferences, options=None, copies=1, resize=None, neighbour=None):
    """`copies` interpreters share the delegate, and take turns. "reset" resets their variables."""
    if neighbour:
        ctypes.CDLL(neighbour, os.RTLD_GLOBAL)
    delegate = load_delegate(library, options)
    interpreters = [
        Interpreter(model_content=model, experimental_delegates=[delegate]) for _ in range(copies)
    ]
    for interpreter in interpreters:
        if resize:
            interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], resize)
        interpreter.allocate_tensors()
    outputs = []
    for inputs in inferences:
        for interpreter in interpreters:
            if inputs == "reset":
                interpreter.reset_all_variables()
            else:
                outputs.append(infer(interpreter, inputs))
    return outputs


def main():
    library, answers_path = sys.argv[1:]
    answers = []
    for arguments in pickle.load(sys.stdin.buffer):
        try:
            answers.append(run(library, **arguments))
        except (RuntimeError, ValueError) as error:
            answers.append(str(error))
    with open(answers_path, "wb") as file:
        pickle.dump(answers, file)


if __name__ == "__main__":
    main()
