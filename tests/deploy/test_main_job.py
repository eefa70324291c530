"""The shortest proof that a build works, for emulated ones too."""

import pytest

from tests.deploy.lasting_client import DIGIT


def test_the_cli_reads_a_digit(daemon):
    (scores,) = daemon.run(DIGIT[0], [DIGIT[1].read_bytes()])
    signed = memoryview(scores).cast("b").tolist()
    assert signed.index(max(signed)) == 7


@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_both_transports_carry_inferences(daemon, transport):
    report = daemon.cli_json("bench", "-n", DIGIT[0], "--count", 3, "--transport", transport)
    assert (report["count"], report["transport"]) == (3, transport)
