"""ExecuTorch's real Inspector reads our profiles."""

import json

import pytest
from testing.examples import INT8_MODEL
from testing.networks import exported

XNNPACK = ["--prefer", "xnnpack"]


def inspect(path):
    from executorch.devtools import Inspector

    return Inspector(
        etdump_path=str(path), delegate_metadata_parser=lambda runs: json.loads(runs[0])
    )


def check_steps_and_operators(inspector, report):
    (block,) = inspector.event_blocks
    whole, *events = block.events
    assert whole.name == "Method::execute" and len(whole.perf_data.raw) > 1
    parts = [part for step in report["steps"] for part in [step, *step["operators"]]]
    assert [event.name for event in events] == [part["name"] for part in parts]
    for event, part in zip(events, parts, strict=True):
        assert event.is_delegated_op
        assert 0 <= event.perf_data.p50 <= whole.perf_data.max
        assert event.delegate_debug_metadatas["inputs"] == part["inputs"]
        assert event.delegate_debug_metadatas["outputs"] == part["outputs"]
    return {event.name: event for event in events}


def test_steps_operators_times_and_shapes(strop, odd_model, odd_name, tmp_path):
    report = strop.json("bench", odd_model, *XNNPACK, "--etdump", tmp_path / "p.etdp")
    events = check_steps_and_operators(inspect(tmp_path / "p.etdp"), report)
    last_transpose = events["Transpose (ND, X32) Transpose #2"]
    assert last_transpose.delegate_debug_metadatas["outputs"] == [[1, 8, 16, 16]]
    first_conv = next(event for name, event in events.items() if name.startswith("Convolution"))
    assert first_conv.delegate_debug_metadatas["source"] == odd_name
    assert first_conv.perf_data.min > 0


@pytest.mark.parametrize("variable", ["STROP_ETDUMP", "ET_CPU_ETDUMP"])
def test_the_environment_asks_for_one(strop, tmp_path, variable):
    strop("run", INT8_MODEL, env={variable: str(tmp_path / "p.etdp")})
    assert len(inspect(tmp_path / "p.etdp").event_blocks[0].events) > 1


def test_cortex_m_beside_the_host(strop, tmp_path):
    targets = ["--target", "host", "--target", "cortex-m4"]
    m4 = strop.json("bench", INT8_MODEL, *targets, "--etdump", tmp_path / "p.etdp")["results"][1]
    _, block = inspect(tmp_path / "p.etdp").event_blocks
    parts = [part for step in m4["steps"] for part in [step, *step["operators"]]]
    assert [event.name for event in block.events[1:]] == [part["name"] for part in parts]
    assert block.events[0].perf_data.avg == pytest.approx(m4["estimated_ms"], rel=0.01)


@pytest.mark.full
def test_convnext_tiny(strop, tmp_path):
    model = exported("convnext_tiny") / "model.pt2"
    report = strop.json("bench", model, *XNNPACK, "--etdump", tmp_path / "p.etdp")
    events = check_steps_and_operators(inspect(tmp_path / "p.etdp"), report)
    sources = {event.delegate_debug_metadatas["source"] for event in events.values()}
    assert {"features.1.0.block.0", "features.7.2.block.5", "classifier.2"} <= sources
