#!/usr/bin/env python3
"""Draws boxes around the objects in a video. The detector runs on the NPU, through ethosud."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gi
import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

Picture = NDArray[np.uint8]
Box = NDArray[np.float32]  # Top, left, bottom and right, from 0 to 1.
GREEN = (0, 255, 0)


class Detector:
    """An SSD that takes uint8 pixels and ends in TFLite_Detection_PostProcess."""

    def __init__(self, model: str, delegate: str, priority: str) -> None:
        npu = load_delegate(delegate, {"priority": priority})
        self.interpreter = Interpreter(model_path=model, experimental_delegates=[npu])
        self.interpreter.allocate_tensors()
        [self.input] = self.interpreter.get_input_details()
        self.height, self.width = self.input["shape"][1:3]

    def __call__(self, picture: Picture, threshold: float) -> list[tuple[Box, int, float]]:
        self.interpreter.set_tensor(self.input["index"], picture[np.newaxis])
        self.interpreter.invoke()
        # In the operator's order, which is not always that of the model's outputs.
        indices = sorted(detail["index"] for detail in self.interpreter.get_output_details())
        boxes, classes, scores, count = (self.interpreter.get_tensor(i)[0] for i in indices)
        found = [(boxes[i], int(classes[i]), float(scores[i])) for i in range(int(count))]
        return [item for item in found if item[2] >= threshold]


def pixels(sample: Any) -> Picture:
    """A copy of an RGBx frame."""
    shape, buffer = sample.get_caps().get_structure(0), sample.get_buffer()
    data = bytearray(buffer.extract_dup(0, buffer.get_size()))
    rows = np.frombuffer(data, np.uint8).reshape(shape.get_value("height"), -1, 4)
    return rows[:, : shape.get_value("width")]


def draw(picture: Picture, box: Box) -> None:
    top, left, bottom, right = (box.clip(0, 1) * np.tile(picture.shape[:2], 2)).astype(int)
    inside = picture[top:bottom, left:right, :3]
    inside[:3] = inside[-3:] = inside[:, :3] = inside[:, -3:] = GREEN


def check(pipeline: Any, wait: int = 0) -> None:
    """Ends the program if an element has failed. With `wait`, waits for the end of the stream."""
    kinds = Gst.MessageType.ERROR | Gst.MessageType.EOS
    message = pipeline.get_bus().timed_pop_filtered(wait, kinds)
    if message and message.type == Gst.MessageType.ERROR:
        sys.exit(f"{message.src.get_name()}: {message.parse_error()[0].message}")


def frames(pipeline: Any) -> Iterator[tuple[Any, Any]]:
    """Each frame twice: as it is, and in the detector's size."""
    full, scaled = pipeline.get_by_name("full"), pipeline.get_by_name("scaled")
    while True:
        sample = full.emit("try-pull-sample", Gst.SECOND // 10)
        check(pipeline)
        if sample:
            yield sample, scaled.emit("pull-sample")
        elif full.get_property("eos"):
            return


def run(arguments: argparse.Namespace, detector: Detector, camera: Any, screen: Any) -> None:
    labels = Path(arguments.labels).read_text().splitlines() if arguments.labels else []
    out = screen.get_by_name("out")
    for number, (full, scaled) in enumerate(frames(camera)):
        picture = pixels(full)
        for box, kind, score in detector(pixels(scaled)[..., :3], arguments.threshold):
            draw(picture, box)
            name = labels[kind] if kind < len(labels) else f"class {kind}"
            print(f"frame {number}: {name} {score:.2f}")
        buffer = Gst.Buffer.new_wrapped(picture.tobytes())
        buffer.pts, buffer.duration = full.get_buffer().pts, full.get_buffer().duration
        out.emit("push-sample", Gst.Sample.new(buffer, full.get_caps(), None, None))
        check(screen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="an SSD that Vela has compiled")
    parser.add_argument("--labels", help="a file with the name of a class on each line")
    parser.add_argument("--source", default="v4l2src ! queue leaky=downstream max-size-buffers=1")
    parser.add_argument("--sink", default="autovideosink sync=false")
    parser.add_argument("--delegate", default="libethosu_delegate.so")
    parser.add_argument("--priority", default="normal")
    parser.add_argument("--threshold", type=float, default=0.5)
    arguments = parser.parse_args()

    Gst.init(None)
    try:
        detector = Detector(arguments.model, arguments.delegate, arguments.priority)
        tap = "appsink sync=false max-buffers=1"
        camera = Gst.parse_launch(
            f"{arguments.source} ! videoconvert ! video/x-raw,format=RGBx ! tee name=split "
            f"split. ! queue max-size-buffers=1 ! {tap} name=full "
            f"split. ! queue max-size-buffers=1 ! videoscale add-borders=false ! "
            f"video/x-raw,width={detector.width},height={detector.height} ! {tap} name=scaled"
        )
        screen = Gst.parse_launch(f"appsrc name=out format=time ! videoconvert ! {arguments.sink}")
    except (GLib.Error, OSError, RuntimeError, ValueError) as error:
        sys.exit(str(error))
    try:
        for pipeline in (camera, screen):
            pipeline.set_state(Gst.State.PLAYING)
        run(arguments, detector, camera, screen)
    except KeyboardInterrupt:
        pass
    finally:
        # A file is complete only once the end of the stream has reached it.
        screen.get_by_name("out").emit("end-of-stream")
        check(screen, wait=0 if sys.exc_info()[0] else 10 * Gst.SECOND)
        for pipeline in (camera, screen):
            pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
