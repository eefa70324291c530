"""Every backend gives the reference interpreter's outputs for generated models."""

import grpc
import numpy as np
import pytest

from tests.conformance.case import Case, all_generators, solve
from tests.conformance.targets import first_difference

MAX_REPORTED = 5


def describe(case):
    def tensor(item):
        if item is None:
            return "none"
        text = f"{getattr(item.dtype, '__name__', item.dtype)}{list(item.shape or [])}"
        small = hasattr(item.value, "size") and item.value.size <= 10
        return (
            text
            + (f"={item.value.tolist()}" if small else "")
            + (f" {item.quant}" if item.quant else "")
        )

    return "\n".join(
        f"  {node.op} {node.options}\n    in:  {'; '.join(map(tensor, node.inputs))}"
        f"\n    out: {'; '.join(map(tensor, node.outputs))}"
        for node in case.graph.nodes
    )


def faults(case, reference, targets):
    try:
        solved = solve(case, reference)
    except (RuntimeError, ValueError) as error:
        yield f"the generator drew a model that the reference cannot run: {error}"
        return
    for target in targets:
        try:
            answers = target.run(solved.model, solved.inputs)
        except grpc.RpcError as error:
            yield f"{target.name}: {error.code().name}: {error.details()}"
            continue
        if answers and (
            text := first_difference(answers, solved.outputs, solved.tolerance, solved.steps)
        ):
            yield f"{target.name}: {text}"


def test_no_backend_passes_by_taking_nothing(targets, pytestconfig):
    if pytestconfig.getoption("--plugin-folder"):
        pytest.skip("another plug-in need not have this operator")
    case = Case("MAX_POOL_2D", np.int8, np.random.default_rng(0))
    x = case.random_input([1, 4, 4, 16])
    window = {"filter_width": 2, "filter_height": 2, "stride_w": 2, "stride_h": 2}
    case.result([x], x.like([1, 2, 2, 16]), **window)
    for target in targets:
        assert target.run(case.model.build(), [case.graph.feeds[0]]), target.name


@pytest.mark.parametrize("generator", all_generators(), ids=lambda item: item.name)
def test_generated(generator, reference, targets, request):
    seed, only, long = (request.config.getoption(name) for name in ("--seed", "--case", "--long"))
    reports = []
    for index in generator.indices(long) if only is None else [only]:
        case = generator.draw(seed, index)
        if found := list(faults(case, reference, targets)):
            again = f"pytest '{request.node.nodeid}' --seed {seed} --case {index}"
            reports.append("\n".join([*found, describe(case), f"  To run it again: {again}"]))
    if reports:
        pytest.fail(
            "\n\n".join([f"{len(reports)} cases failed", *reports[:MAX_REPORTED]]), pytrace=False
        )
