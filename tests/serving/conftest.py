import pytest

from tests.serving.served_folder import Served


@pytest.fixture
def serve(stubs, request):
    """serve(models, ...) gives a Served, which must stop cleanly when the test ends."""

    def start(*arguments, **options):
        served = Served(stubs, *arguments, **options)
        request.addfinalizer(served.__exit__)
        return served

    return start
