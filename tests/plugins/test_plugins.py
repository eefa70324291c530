"""Plug-in backends: which files the daemon takes, when it loads them, and how they fail."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.conformance.model_builder import Model, Quant
from tests.support.programs import ROOT

HEADERS = ROOT / "backends" / "plugin" / "include"
VALUES = np.float32([1, -2, 3])


def build(file, *definitions):
    file.parent.mkdir(mode=0o755, exist_ok=True)
    source = Path(__file__).with_name("scripted.c")
    flags = ["-std=c99", "-shared", "-fPIC", f"-I{HEADERS}", *(f"-D{d}" for d in definitions)]
    subprocess.run(["cc", *flags, source, "-o", file], check=True)
    file.chmod(0o755)
    return file


def backends(daemon):
    return {item["name"]: item for item in daemon.cli_json("info")["backends"]}


def is_loaded(daemon, file):
    return str(file) in Path(f"/proc/{daemon.process.pid}/maps").read_text()


@pytest.fixture
def negations(tmp_path):
    model = Model()
    x = model.main.input(VALUES)
    for _ in range(3):
        x = model.main.op("NEG", [x], x.like([3]))
    model.main.outputs.append(x)
    path = tmp_path / "negations.tflite"
    path.write_bytes(model.build())
    return path


def bench(daemon, model, backend, *flags, check=True):
    words = ["bench", "-n", model, "--count", 1, "--backends", f"{backend},ref", *flags]
    return daemon.cli_json(*words) if check else daemon.cli(*words, check=False)


def test_sample_builds_outside_the_tree(tmp_path, start_daemon):
    shutil.copytree(HEADERS, tmp_path / "prefix" / "include")
    source = shutil.copytree(ROOT / "examples" / "plugin", tmp_path / "source")
    folder = tmp_path / "build"
    prefix = f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"
    for words in (["-S", source, "-B", folder, "-GNinja", prefix], ["--build", folder]):
        subprocess.run(["cmake", *words], check=True, capture_output=True, umask=0o022)
    model = Model()
    picture = np.int8([[-9, -7, 5, -128], [-8, -20, 127, 0]]).reshape(1, 2, 4, 1)
    x = model.main.input(picture, Quant(0.5))
    window = {"filter_width": 2, "filter_height": 2, "stride_w": 2, "stride_h": 2}
    model.main.outputs.append(model.main.op("MAX_POOL_2D", [x], x.like([1, 1, 2, 1]), **window))
    (tmp_path / "pool.tflite").write_bytes(model.build())

    daemon = start_daemon("--plugins", folder)
    answer = daemon.run(tmp_path / "pool.tflite", [picture.tobytes()], "--backends", "sample")
    assert answer == [np.int8([-7, 127]).tobytes()]


def test_only_a_load_that_names_it_brings_it_in(tmp_path, start_daemon, negations):
    file = build(tmp_path / "scripted.so")
    daemon = start_daemon("--plugins", tmp_path)
    assert backends(daemon)["scripted"]["available"]
    assert "scripted" not in daemon.cli_json("bench", "-n", negations, "--count", 1)["placement"]
    assert not is_loaded(daemon, file)

    answer = daemon.run(negations, [VALUES.tobytes()] * 2, "--backends", "scripted")
    assert answer == [(-VALUES).tobytes()] * 2
    assert is_loaded(daemon, file)


@pytest.mark.parametrize(
    ("definition", "reason"),
    [
        ("MAJOR=2", "built for version 2.0"),
        ("MINOR=99", "built for version 1.99"),
        ("ethosu_plugin=other", "lacks the symbol ethosu_plugin"),
        ("AT_LOAD=NobodyDefinesThis()", "NobodyDefinesThis"),
    ],
)
def test_unfit_file_is_skipped(definition, reason, tmp_path, start_daemon, negations):
    build(tmp_path / "unfit.so", definition)
    daemon = start_daemon("--plugins", tmp_path)
    listed = backends(daemon)["unfit"]
    assert not listed["available"] and reason in listed["detail"]
    assert reason in bench(daemon, negations, "unfit", check=False).stderr


def test_asking_about_one_that_crashes_is_safe(tmp_path, start_daemon):
    build(tmp_path / "crashing.so", "AT_LOAD=abort()")
    daemon = start_daemon("--plugins", tmp_path)
    assert "crashes" in backends(daemon)["crashing"]["detail"]
    assert daemon.stop() == 0


@pytest.mark.parametrize("loose", ["above/folder/loose.so", "above/folder", "above"])
@pytest.mark.parametrize("mode", [0o775, 0o757])
def test_what_others_can_write_never_runs(loose, mode, tmp_path, start_daemon, negations):
    (tmp_path / "above").mkdir(mode=0o755)
    file = build(tmp_path / "above" / "folder" / "loose.so", "AT_LOAD=abort()")
    (tmp_path / loose).chmod(mode)
    daemon = start_daemon("--plugins", file.parent)
    reason = f"others can write {tmp_path / loose} "
    assert reason in backends(daemon)["loose"]["detail"]
    assert reason in bench(daemon, negations, "loose", check=False).stderr


def test_link_is_judged_by_its_target(tmp_path, start_daemon):
    target = build(tmp_path / "open" / "target.so")
    target.parent.chmod(0o777)
    (tmp_path / "link.so").symlink_to(target)
    assert "others can write" in backends(start_daemon("--plugins", tmp_path))["link"]["detail"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_skipped(tmp_path, start_daemon):
    os.chown(build(tmp_path / "theirs.so"), 4242, -1)
    assert "uid 4242" in backends(start_daemon("--plugins", tmp_path))["theirs"]["detail"]


def test_names_are_unique(tmp_path, start_daemon):
    first, second = (build(tmp_path / folder / "twin.so") for folder in ("first", "second"))
    builtin = build(first.with_name("ref.so"))
    absent = tmp_path / "absent"
    listed = backends(start_daemon("--plugins", first.parent, second.parent, absent))
    assert listed["twin"]["available"] and str(first) in listed["twin"]["detail"]
    assert "already named twin" in listed[str(second)]["detail"]
    assert "already named ref" in listed[str(builtin)]["detail"]
    assert "No such file" in listed[f"{absent}/"]["detail"]


def test_part_that_fails_to_compile_goes_to_the_next(tmp_path, start_daemon, negations, stubs):
    build(tmp_path / "striking.so", "COMPILE=kEthosuRefused")
    daemon = start_daemon("--plugins", tmp_path)
    request = stubs.pb.LoadNetworkRequest(
        model=negations.read_bytes(), backends=["striking", "ref"]
    )
    placement = stubs.rpc.EthosuStub(daemon.channel()).LoadNetwork(request).placement
    assert [item.backend for item in placement] == ["ref"] * 3
    for item in placement:
        refusals = [(refusal.backend, refusal.reason) for refusal in item.refusals]
        assert refusals == [("striking", "the compiler is on strike")]
    answer = daemon.run(negations, [VALUES.tobytes()], "--backends", "striking,ref")
    assert answer == [(-VALUES).tobytes()]


@pytest.mark.parametrize(
    ("definition", "reason"),
    [("RUN=kEthosuFailed", "the device is on fire"), ("HELD_BYTES=SIZE_MAX/2", "memory quota")],
)
def test_failure_reaches_the_client(definition, reason, tmp_path, start_daemon, negations):
    build(tmp_path / "failing.so", definition)
    done = bench(start_daemon("--plugins", tmp_path), negations, "failing", check=False)
    assert done.returncode != 0 and reason in done.stderr
