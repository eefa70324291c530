"""ethosu-cli run: masks, --draw, and the labels of a served model."""

import zipfile

import numpy as np
import pytest
from PIL import Image

from tests.conformance.model_builder import Model, Tensor
from tests.end_to_end import small_models

GREY = (100, 100, 100)


def detector(folder):
    """Finds one thing of class 1, in the picture's lower right quarter."""
    model = Model()
    model.main.input(np.zeros((1, 4, 4, 3), np.uint8))
    for value in ([[[0.5, 0.5, 1.0, 1.0]]], [[1.0]], [[0.9]], [1.0]):
        result = Tensor(np.float32, np.shape(value))
        model.main.outputs.append(model.main.op("ABS", [value], result))
    return small_models.save(folder, model)


def segmenter(folder, scores):
    """Each pixel's class is its strongest colour."""
    model = Model()
    x = model.main.input(np.zeros((1, 16, 16, 3), np.uint8))
    if scores:
        model.main.outputs.append(model.main.op("CAST", [x], Tensor(np.float32, x.shape)))
    else:
        classes = Tensor(np.int32, (1, 16, 16))
        model.main.outputs.append(model.main.op("ARG_MAX", [x, 3], classes, output_type=2))
    return small_models.save(folder, model)


def changed(path, original):
    return (np.asarray(Image.open(path)) != np.asarray(original)).any(axis=2)


def test_a_box_and_its_caption(daemon, tmp_path):
    picture = Image.new("RGB", (200, 100), GREY)
    picture.save(tmp_path / "in.png")
    daemon.cli("run", detector(tmp_path), "-i", tmp_path / "in.png", "--draw", tmp_path / "out.png")
    marks = changed(tmp_path / "out.png", picture)
    outline = np.ones((50, 100), bool)
    outline[1:-1, 1:-1] = False
    assert (marks[50:, 100:] == outline).all()
    assert marks[43:50, 100:150].all()
    assert not marks[:43].any() and not marks[:, :100].any()


@pytest.mark.parametrize("scores", [False, True])
def test_a_mask(daemon, tmp_path, scores):
    picture = Image.new("RGB", (64, 64), (200, 0, 0))
    picture.paste((0, 0, 200), (0, 48, 64, 64))
    picture.save(tmp_path / "in.png")
    (tmp_path / "labels").write_text("red\ngreen\nblue\n")
    flags = "-i", tmp_path / "in.png", "-l", tmp_path / "labels", "--draw", tmp_path / "out"
    mask = daemon.cli_json("run", segmenter(tmp_path, scores), *flags)["mask"]
    assert [(part["label"], part["share"]) for part in mask] == [("red", 0.75), ("blue", 0.25)]
    marks = changed(tmp_path / "out" / "in.png", picture)
    assert marks[48:].all() and not marks[7:48].any()


def test_never_draws_over_an_input_or_another_drawing(daemon, tmp_path):
    paths = [tmp_path / name / "in.png" for name in "ab"]
    for path in paths:
        path.parent.mkdir()
        Image.new("RGB", (8, 8), GREY).save(path)
    before = paths[0].read_bytes()
    for inputs, target in [(paths[:1], paths[0]), (paths[:1], tmp_path / "a"), (paths, tmp_path)]:
        done = daemon.cli("run", detector(tmp_path), "-i", *inputs, "--draw", target, check=False)
        assert (done.returncode, "would overwrite" in done.stderr) == (1, True)
    assert paths[0].read_bytes() == before


def test_a_served_models_own_labels(start_daemon, tmp_path):
    with zipfile.ZipFile(detector(tmp_path), "a") as archive:
        archive.writestr("vocabulary.txt", "other\nwords\n")
        archive.writestr("labelmap.txt", "dog\ncat\n")
    Image.new("RGB", (8, 8), GREY).save(tmp_path / "in.png")
    answer = start_daemon("--models", tmp_path).cli_json("run", "model", "-i", tmp_path / "in.png")
    assert answer["detections"][0]["label"] == "cat"
