"""Classifies one raw int8 tensor through the Python package.

python examples/classify.py examples/digits/digits.tflite examples/digits/seven.bin
"""

import sys

import numpy as np

import ethosu

network = ethosu.Network(sys.argv[1])
pixels = np.fromfile(sys.argv[2], np.int8).reshape(network.inputs[0].shape)
(scores,) = network.run(pixels)
print("class", scores.argmax())
