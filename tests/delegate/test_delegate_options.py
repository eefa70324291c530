"""The delegate's options, its failures, and what it shows of itself to its host."""

import os
import shutil
import subprocess

from tests.delegate.conftest import LIBRARY
from tests.npu import compiled
from tests.npu.models import SELF_TEST, U65
from tests.support.programs import DIGITS
from tests.vela.test_vela_models import with_first_command

SMALL = compiled.small()


def small(**changes):
    return {"model": SMALL.model, "inferences": SMALL.inferences, **changes}


def test_it_takes_all_of_nxps_options(each_host, start_daemon):
    daemon = start_daemon("--device", f"sim:nxp:{U65}")
    options = {
        "device_name": "/dev/ethosu0",
        "cache_file_path": "/nowhere",
        "timeout": 60_000_000_000,
        "enable_cycle_counter": True,
        "pmu_event0": 5,
        "pmu_event1": 0,
        "pmu_event2": 0,
        "pmu_event3": 2,
        "enable_profiling": "true",
        "profiling_buffer_size": 2048,
    }
    assert each_host(daemon, small(options=options)) == [SMALL.expected]
    # The simulator counts elements written, and for an event its number in each operation.
    assert "Ethos_u PMUs : [ 20 8 ]\n" in each_host.stdout
    assert f"Ethos-u cycle counter: {3 * 512 + 128}\n" in each_host.stdout
    assert "Ethos-u node 0 on ethosu: queued" in each_host.stdout


def test_server_priority_and_deadline_reach_the_daemon(host, daemon, start_daemon, tmp_path):
    config = tmp_path / "ethosud.toml"
    config.write_text(f'[[account]]\nname = "me"\nuser = {os.getuid()}\n')
    slow = start_daemon("--config", config, "--device", f"sim:nxp:{U65},job-us=300000")
    runs = [{"priority": "low"}, {"priority": "urgent"}, {"deadline": "1us"}, {"timeout": 1000}]
    fine, refused, late, tired = host(
        daemon, *(small(options={"server": slow.address, **options}) for options in runs)
    )
    assert fine == SMALL.expected
    assert "priority" in refused
    assert "deadline" in late
    assert "did not end within the timeout of 1000 ns" in tired

    host.environment["ETHOSU_PRIORITY"] = "urgent"
    assert host(slow, small(), small(options={"priority": "low"})) == [refused, fine]


def test_failures_name_their_cause(each_host, start_daemon, tmp_path):
    other_npu = (SELF_TEST / "ethos-u55-128.tflite").read_bytes()
    failures = {
        "colour=blue: there is no such option": small(options={"colour": "blue"}),
        "timeout=soon: it takes a whole number": small(options={"timeout": "soon"}),
        "it takes low, normal, high or urgent": small(options={"priority": "top"}),
        str(tmp_path / "absent"): small(options={"server": tmp_path / "absent"}),
        f"compiled for ethos-u55-128, but the NPU is {U65}": small(model=other_npu),
        "no known command 0x03ff": small(model=with_first_command(SMALL.model, 0x3FF)),
        "Vela compiled the model for 256": small(resize=[2, 8, 8, 4]),
    }
    daemon = start_daemon("--device", f"sim:nxp:{U65}")
    *errors, fine = each_host(daemon, *failures.values(), small())
    for cause, error in zip(failures, errors, strict=True):
        assert cause in error
    assert fine == SMALL.expected


def test_a_model_that_vela_has_not_compiled_runs_in_litert_with_a_warning(host, daemon):
    model, seven = ((DIGITS / name).read_bytes() for name in ("digits.tflite", "seven.bin"))
    [[[scores]]] = host(daemon, {"model": model, "inferences": [[seven]]})
    assert max(range(10), key=memoryview(scores).cast("b").__getitem__) == 7
    assert "Vela has not compiled this model" in host.stderr


def test_the_hosts_grpc_and_protobuf_are_not_ours(host, daemon):
    neighbour = str(LIBRARY.with_name("libhostile_neighbour.so"))
    assert host(daemon, small(neighbour=neighbour)) == [SMALL.expected]


def test_it_brings_two_symbols_and_no_library_into_its_host(host):
    def tool(*words):
        return subprocess.run(words, check=True, capture_output=True, text=True).stdout

    symbols = tool("nm", "--dynamic", "--defined-only", "--format=just-symbols", host.library)
    assert symbols.split() == ["tflite_plugin_create_delegate", "tflite_plugin_destroy_delegate"]
    needed = [line for line in tool("readelf", "-d", host.library).splitlines() if "NEEDED" in line]
    assert [line for line in needed if "[libc.so" not in line and "[libdl.so" not in line] == []


def test_a_link_to_it_works_and_a_lone_copy_says_what_it_lacks(host, daemon, tmp_path):
    host.library = tmp_path / "link.so"
    host.library.symlink_to(LIBRARY)
    assert host(daemon, small()) == [SMALL.expected]
    host.library = shutil.copy(LIBRARY, tmp_path)
    assert "libethosu_delegate_core.so" in host(daemon, small())[0]
