"""A strict check of the trace format, since Perfetto's trace processor is in no package."""

import json
from decimal import Decimal

from testing.examples import INT8_MODEL

DEPTHS = {"inference": 0, "step": 1, "operator": 2}


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def nested_slices(path):
    """Each slice with its parent, as a viewer nests them. Slices may not overlap in part."""
    trace = json.loads(path.read_text(), parse_float=Decimal, parse_constant=refuse_constant)
    stacks = {}
    for event in trace["traceEvents"]:
        assert isinstance(event["name"], str) and event["name"]
        assert isinstance(event["pid"], int) and isinstance(event["tid"], int)
        track = (event["pid"], event["tid"])
        if event["ph"] == "M":
            assert event["name"] == "process_name" and event["args"]["name"]
            stacks[track] = []
            continue
        assert event["ph"] == "X" and event["ts"] >= 0 and event["dur"] >= 0
        stack = stacks[track]
        while len(stack) > DEPTHS[event["cat"]]:
            earlier = stack.pop()
            assert earlier["ts"] + earlier["dur"] <= event["ts"]
        assert len(stack) == DEPTHS[event["cat"]]
        parent = stack[-1] if stack else None
        if parent:
            assert parent["ts"] <= event["ts"]
            assert event["ts"] + event["dur"] <= parent["ts"] + parent["dur"]
        stack.append(event)
        yield event, parent


def test_operators_nest_in_steps(strop, odd_model, odd_name, tmp_path):
    report = strop.json("bench", odd_model, "--prefer", "xnnpack", "--trace", tmp_path / "t.json")
    operators = [
        pair for pair in nested_slices(tmp_path / "t.json") if pair[0]["cat"] == "operator"
    ]
    assert {(event["name"], step["name"]) for event, step in operators} == {
        (inner["name"], step["name"]) for step in report["steps"] for inner in step["operators"]
    }
    assert odd_name in {event["args"]["source"] for event, _ in operators}


def test_each_target_is_a_process(strop, tmp_path):
    targets = ["--target", "host", "--target", "cortex-m4"]
    strop("bench", INT8_MODEL, *targets, "--trace", tmp_path / "t.json")
    steps = [event for event, _ in nested_slices(tmp_path / "t.json") if event["cat"] == "step"]
    assert {event["pid"] for event in steps} == {1, 2}
