"""The package as a guest in a Python process: signals, forks, shutdown and other libraries."""

import signal

import numpy as np
import pytest

from tests.daemon.bare_client import eventually
from tests.end_to_end import small_models
from tests.support.programs import DIGITS, PATIENCE_SECONDS


def output_of(script):
    text, _ = script.communicate(timeout=PATIENCE_SECONDS)
    assert script.returncode == 0
    return text.split()


def inferences(daemon):
    return daemon.cli_json("info")["caller"]["used"]["inferences"]


def test_ctrl_c_cancels_the_inference_and_leaves_the_network_usable(start_script, served, tmp_path):
    text = """
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        network = ethosu.Network(sys.argv[1])
        try:
            network.run([True])
        except KeyboardInterrupt:
            print(network.run([False])[0].item())
            signal.pause()
    """
    script = start_script(text, small_models.loop(tmp_path))
    eventually(lambda: inferences(served) == 1)
    script.send_signal(signal.SIGINT)
    assert script.stdout.readline() == "False\n"
    eventually(lambda: inferences(served) == 0)


def test_ctrl_c_ends_a_load_that_a_frozen_daemon_holds_up(start_script, served):
    text = """
        import signal
        device = ethosu.Device()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        os.kill(int(sys.argv[2]), signal.SIGSTOP)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            ethosu.Network(sys.argv[1], device=device)
        except KeyboardInterrupt:
            print("interrupted")
    """
    try:
        script = start_script(text, DIGITS / "digits.tflite", str(served.process.pid))
        assert output_of(script) == ["interrupted"]
    finally:
        served.process.send_signal(signal.SIGCONT)


def test_a_forked_child_has_networks_of_its_own(start_script, tmp_path):
    text = """
        network = ethosu.Network(sys.argv[1])
        network.run([5])
        for _ in range(2):
            if os.fork() == 0:
                try:
                    network.run([1])
                except ethosu.Error as error:
                    print(error.code.name)
                print(network.run([1])[0].item())
                sys.exit()
            print(os.wait()[1], network.run([5])[0].item())
    """
    expected = ["DATA_LOSS", "1.0", "0", "10.0", "DATA_LOSS", "1.0", "0", "15.0"]
    assert output_of(start_script(text, small_models.running_sum(tmp_path))) == expected


def test_a_pool_of_processes_shares_a_global_network(start_script, tmp_path):
    text = """
        import multiprocessing
        network = ethosu.Network(sys.argv[1])
        def work(k):
            return network.run([k])[0].item()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(sum(pool.map(work, range(20))), work(7))
    """
    assert output_of(start_script(text, small_models.echo(tmp_path, np.int32([0])))) == ["190", "7"]


def test_the_program_ends_while_other_threads_infer(start_script, tmp_path):
    text = """
        import threading
        network = ethosu.Network(sys.argv[1])
        started = threading.Barrier(4)
        def work(endless):
            started.wait()
            while True:
                network.run([endless])
        for endless in (False, False, True):
            threading.Thread(target=work, args=[endless], daemon=True).start()
        started.wait()
        threading.Event().wait(0.1)
        print("end")
    """
    assert output_of(start_script(text, small_models.loop(tmp_path))) == ["end"]


@pytest.mark.parametrize("ours_first", [True, False])
def test_beside_grpcio_stubs_litert_and_vela(start_script, stubs, monkeypatch, ours_first):
    monkeypatch.setenv("PYTHONPATH", str(stubs.folder), prepend=":")
    text = """
        seven = np.fromfile(sys.argv[1] + "/seven.bin", np.int8).reshape(1, 8, 8, 1)
        model = sys.argv[1] + "/digits.tflite"
        def ours():
            print(ethosu.Network(model).run(seven)[0].argmax())
        if sys.argv[2] == "True":
            ours()
        import grpc, ethosu.vela.errors
        from ai_edge_litert.interpreter import Interpreter
        from ethosu.v1 import ethosu_pb2, ethosu_pb2_grpc
        stub = ethosu_pb2_grpc.EthosuStub(grpc.insecure_channel(os.environ["ETHOSU_SERVER"]))
        litert = Interpreter(model)
        litert.allocate_tensors()
        ours()
        litert.set_tensor(litert.get_input_details()[0]["index"], seven)
        litert.invoke()
        print(litert.get_tensor(litert.get_output_details()[0]["index"]).argmax())
        print(stub.GetCapabilities(ethosu_pb2.GetCapabilitiesRequest()).ready)
    """
    script = start_script(text, DIGITS, str(ours_first))
    assert output_of(script) == ["7"] * (2 + ours_first) + ["True"]
