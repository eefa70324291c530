import time

from tests.support.programs import PATIENCE_SECONDS


def wait_for(condition):
    limit = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.1)
