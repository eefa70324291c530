"""examples/gstreamer/detect.py, on a video of one picture."""

import subprocess

import numpy as np
import pytest
from PIL import Image

from tests.delegate.conftest import LIBRARY, python_of
from tests.npu.models import U65, vela
from tests.support.programs import ROOT, run_program

FRAMES = 3


def test_it_finds_the_cat_and_draws_a_box(shared, daemon, tmp_path):
    python = python_of("ai-edge-litert-2.4")
    probe = [python, "-c", "import gi; gi.require_version('Gst', '1.0')"]
    if subprocess.run(probe, capture_output=True, check=False).returncode != 0:
        pytest.skip("GStreamer's Python bindings are not installed")
    models = shared / "models"
    source = (models / "tflite/ssd_mobilenet_v1_coco_uint8.tflite").read_bytes()
    (tmp_path / "ssd.tflite").write_bytes(vela(source, "--accelerator-config", U65))

    def detect(picture, check=True):
        video = f'filesrc location="{picture}" ! jpegdec ! imagefreeze num-buffers={FRAMES}'
        return run_program(
            *(python, ROOT / "examples/gstreamer/detect.py", tmp_path / "ssd.tflite"),
            *("--delegate", LIBRARY, "--labels", models / "inputs/labels/coco_90.txt"),
            *("--source", video),
            *("--sink", f'pngenc ! multifilesink location="{tmp_path}/%d.png"'),
            server=daemon.address,
            check=check,
        )

    printed = detect(models / "inputs/images/cat.jpg").stdout
    for frame in range(FRAMES):
        assert f"frame {frame}: cat" in printed
        drawn = np.asarray(Image.open(tmp_path / f"{frame}.png").convert("RGB"))
        assert (drawn == (0, 255, 0)).all(axis=2).sum() > sum(drawn.shape[:2])

    failed = detect(tmp_path / "absent.jpg", check=False)
    assert (failed.returncode, "filesrc" in failed.stderr) == (1, True), failed.stderr
