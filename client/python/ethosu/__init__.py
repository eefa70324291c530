"""Runs .tflite models through ethosud.

import ethosu
network = ethosu.Network("model.tflite")
(scores,) = network.run(pixels)
"""

import pkgutil

from .device import Device
from .engine import Capabilities, NetworkInfo, Report
from .errors import Error, ErrorCode
from .interpreter import Interpreter, load_delegate
from .network import Network, Priority
from .tensor import TensorInfo

# Arm's compiler is ethosu.vela, and stubs of our API are ethosu.v1. They may lie in other folders.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "Capabilities",
    "Device",
    "Error",
    "ErrorCode",
    "Interpreter",
    "Network",
    "NetworkInfo",
    "Priority",
    "Report",
    "TensorInfo",
    "load_delegate",
]
