"""Arm's serialiser, reference model and converter, which live in an environment of their own."""

import os
import pickle
import subprocess
from pathlib import Path

import numpy as np

from tests.support.programs import ROOT

PYTHON = ROOT / "build" / "tosa-venv" / "bin" / "python"


class ArmTools:
    def __init__(self):
        self._process = subprocess.Popen(
            [PYTHON, Path(__file__).with_name("arm_worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "OMP_NUM_THREADS": "1"},
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def _call(self, name, *arguments):
        pickle.dump((name, arguments), self._process.stdin)
        self._process.stdin.flush()
        error, result = pickle.load(self._process.stdout)
        if error:
            raise RuntimeError(error)
        return result

    def serialize(self, graph):
        """The .tosa file of a graphs.Graph."""
        return self._call("serialize", *graph.parts())

    def run(self, model, inputs):
        """The reference model's output arrays."""
        return self._call("run", model, inputs)

    def run_like(self, model, inputs, like):
        """As `run`. The format has no unsigned types, so those pass as signed ones."""
        inputs = [value.view(np.int8) if value.dtype == np.uint8 else value for value in inputs]
        outputs = zip(self.run(model, inputs), like, strict=True)
        return [got.view(np.uint8) if wanted.dtype == np.uint8 else got for got, wanted in outputs]

    def solve(self, graph):
        """The file of a graphs.Graph, and the reference model's outputs for its feeds."""
        model = self.serialize(graph)
        tensors, _, inputs, outputs = graph.parts()
        if any(dtype == "INT48" and name in inputs + outputs for name, dtype, *_ in tensors):
            return model, self._call("run_with_int48", model, graph.feeds, inputs, outputs)
        return model, self.run(model, graph.feeds)

    def convert(self, tflite):
        """The .tosa file that Arm's converter makes."""
        return self._call("convert", tflite)
