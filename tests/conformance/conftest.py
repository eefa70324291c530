from contextlib import ExitStack

import pytest

from tests.conformance.reference import Reference
from tests.conformance.targets import Client, Target, instruction_sets
from tests.support.programs import Daemon


def pytest_addoption(parser):
    group = parser.getgroup("conformance")
    group.addoption("--seed", type=int, default=0, help="draws other cases")
    group.addoption("--long", action="store_true", help="draws many more cases")
    group.addoption("--case", type=int, help="runs only this case of each generator")
    group.addoption("--backend", help="runs only this backend")
    group.addoption("--plugin-folder", help="a folder of plug-ins to test in place of the sample")


@pytest.fixture(scope="session")
def reference():
    with Reference() as interpreter:
        yield interpreter


@pytest.fixture(scope="session")
def start_client(stubs):
    """start_client(*flags) gives a Client of a new daemon, which must exit cleanly at the end."""
    daemons = []
    with ExitStack() as stack:

        def start(*flags):
            daemons.append(stack.enter_context(Daemon(*flags)))
            return Client(daemons[-1], stubs)

        yield start
        for daemon in daemons:
            assert daemon.stop() == 0, daemon.log()


@pytest.fixture(scope="session")
def targets(start_client, plugin_folder, pytestconfig):
    """Every backend, and `simd` for every instruction set, each at one thread and at two."""
    only = pytestconfig.getoption("--backend")
    plugins = pytestconfig.getoption("--plugin-folder") or plugin_folder
    found = []
    for threads in (1, 2):
        client = start_client("--threads", threads, "--plugins", plugins)
        for backend in client.backends():
            if only not in (None, backend):
                continue
            found.append(Target(f"{backend}, {threads} thread(s)", backend, client))
            for name in instruction_sets()[1:] if backend == "simd" else []:
                other = start_client("--threads", threads, "--simd", name)
                found.append(Target(f"simd {name}, {threads} thread(s)", backend, other))
    assert found, f"the daemon has no backend named {only}"
    return found
