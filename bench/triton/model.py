"""Runs a .tflite file with LiteRT in Triton's Python backend. Triton has no native one for x86."""

from pathlib import Path
from typing import Any

import triton_python_backend_utils as triton
from ai_edge_litert.interpreter import Interpreter


class TritonPythonModel:
    def initialize(self, _arguments: dict[str, str]) -> None:
        self._litert = Interpreter(str(Path(__file__).with_name("model.tflite")), num_threads=1)
        self._litert.allocate_tensors()
        self._input = self._litert.get_input_details()[0]["index"]
        self._output = self._litert.get_output_details()[0]["index"]

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        self._litert.set_tensor(self._input, request.inputs()[0].as_numpy())
        self._litert.invoke()
        output = triton.Tensor("output", self._litert.get_tensor(self._output))
        return triton.InferenceResponse([output])
