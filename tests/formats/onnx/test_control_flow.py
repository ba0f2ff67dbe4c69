"""Loops, branches, functions and unsorted nodes, held to onnxruntime."""

import numpy as np
import onnx.parser
import pytest
from formats.onnx.test_files import model_of, random, run_onnxruntime, saved
from onnx import helper
from testing.closeness import assert_agree
from testing.command import seeds
from testing.litert import LiteRt
from testing.printed_graph import nodes_after_passes

NUMBERS = {"zero": np.array(0), "one": np.array(1), "three": np.array(3), "yes": np.array(True)}


def with_numbers(text, **initializers):
    numbers = {name: array for name, array in NUMBERS.items() if name in text}
    return model_of(text, **numbers, **initializers)


def with_functions(text, *functions):
    imports = 'opset_import: ["": 18, "local": 1]'
    bodies = "".join(f'<domain: "local", {imports}> {function}\n' for function in functions)
    return onnx.parser.parse_model(f"<ir_version: 10, {imports}> model {text}\n{bodies}")


def counted_loop():
    text = """(float[3,4] x) => (float[4] last, float[3,4] all) {
        first = Gather(x, zero)
        last, all = Loop(three, "", first) <body = step (int64 i, bool go, float[4] h)
                                                     => (bool on, float[4] next, float[4] row) {
            on = Identity(go)
            now = Gather(x, i)
            mixed = MatMul(h, w)
            sum = Add(now, mixed)
            next = Tanh(sum)
            row = Neg(next)
        }>
    }"""
    return with_numbers(text, w=random(4, 4))


def nested_loops():
    """The outer loop stops by its condition, and the inner one's count and its branch follow it."""
    text = """(float[3,4] x) => (float[?,4] y) {
        y = Loop("", yes, x) <body = outer (int64 i, bool go, float[?,4] x)
                                        => (bool on, float[?,4] grown) {
            on = Less(i, three)
            twice = Loop(i, "", x) <body = inner (int64 j, bool c, float[?,4] h)
                                              => (bool d, float[?,4] next) {
                d = Identity(c)
                is_first = Equal(j, zero)
                next = If(is_first) <then_branch = a () => (float[?,4] t) { t = Sin(h) },
                                     else_branch = b () => (float[?,4] e) { e = Add(h, h) }>
            }>
            grown = Concat<axis=0>(x, twice)
        }>
    }"""
    return with_numbers(text)


def list_loop():
    """As TorchScript exports `outputs.append(...)`."""
    text = """(float[3,4] x) => (float[4,3] y, float[?] z) {
        rows = SplitToSequence<keepdims=0>(x)
        count = SequenceLength(rows)
        nothing = SequenceEmpty()
        made = Loop(count, yes, nothing) <body = step (int64 i, bool go, seq(float[4]) list)
                                                   => (bool on, seq(float[4]) longer) {
            on = Identity(go)
            row = SequenceAt(rows, i)
            wave = Cos(row)
            longer = SequenceInsert(list, wave)
        }>
        y = ConcatFromSequence<axis=1, new_axis=1>(made)
        last = SequenceAt(rows, back)
        pair = SequenceConstruct(last, last)
        again = SequenceAt(pair, one)
        fewer = SequenceErase(made, one)
        more = SequenceInsert(fewer, again, back)
        z = ConcatFromSequence<axis=0>(more)
    }"""
    return with_numbers(text, back=np.array(-1))


def treacherous_branches():
    """Where it is not taken, each branch gives NaN and has an index out of range."""
    text = """(float[3,4] x) => (float[3,4] y, float[4] z) {
        mean = ReduceMean<keepdims=0>(x)
        level = Cast<to=1>(zero)
        is_up = Greater(mean, level)
        sign = Sign(mean)
        step = Cast<to=7>(sign)
        far = Mul(step, many)
        y, z = If(is_up) <
            then_branch = a () => (float[3,4] t, float[4] u) {
                root = Sqrt(mean)
                t = Mul(x, root)
                i = Sub(far, many)
                u = Gather(x, i)
            },
            else_branch = b () => (float[3,4] e, float[4] f) {
                opposite = Neg(mean)
                log = Log(opposite)
                e = Add(x, log)
                j = Add(far, many)
                f = Gather(e, j)
            }>
    }"""
    return with_numbers(text, many=np.array(50))


def dividing_branch():
    """Where it is not taken, it divides integers by zero."""
    text = """(float[3,4] x) => (int32[3,4] y) {
        mean = ReduceMean<keepdims=0>(x)
        level = Cast<to=1>(zero)
        is_up = Greater(mean, level)
        divisor = Cast<to=6>(is_up)
        whole = Cast<to=6>(x)
        y = If(is_up) <then_branch = a () => (int32[3,4] t) { t = Div(whole, divisor) },
                       else_branch = b () => (int32[3,4] e) { e = Neg(whole) }>
    }"""
    return with_numbers(text)


def lstm_loop(steps, units, gates="back = MatMul(h, r) gates = Add(fed, back)"):
    """Its first state is not zero."""
    state = f"float[1,{units}]"
    text = f"""(float[{steps},1,2] x) => (float[{steps},1,{units}] y) {{
        last, kept, y = Loop(count, yes, first, first) <
            body = step (int64 t, bool go, {state} h, {state} c)
                     => (bool on, {state} next, {state} cell, {state} row) {{
                on = Identity(go)
                now = Gather(x, t)
                fed = MatMul(now, w)
                {gates}
                i, f, g, o = Split<axis=1>(gates, sizes)
                admits = Sigmoid(i)
                keeps = Sigmoid(f)
                news = Tanh(g)
                shows = Sigmoid(o)
                added = Mul(admits, news)
                left = Mul(keeps, c)
                cell = Add(left, added)
                squashed = Tanh(cell)
                next = Mul(shows, squashed)
                row = Identity(next)
            }}>
    }}"""
    weights = {"w": random(2, 4 * units), "r": random(units, 4 * units) / units}
    return with_numbers(
        text, count=np.array(steps), sizes=np.full(4, units), first=random(1, units), **weights
    )


def nested_functions():
    return with_functions(
        """(float[3,4] x) => (float[3,4] y, float[3,4] z) {
            t, unused = local.Outer<slope=0.5>(x)
            y, z = local.Outer(t)
        }""",
        """Outer <slope: float = 0.25> (x) => (t, u) {
            t = local.Inner<leak: float = @slope>(x)
            u = local.Inner(t)
        }""",
        """Inner <leak> (t) => (x) {
            two = Constant<value = int64 {2}>()
            x = Loop(two, "", t) <body = step (int64 i, bool go, float[3,4] h)
                                           => (bool on, float[3,4] next) {
                on = Identity(go)
                sum = Add(h, t)
                next = LeakyRelu<alpha: float = @leak>(sum)
            }>
        }""",
    )


def overloads():
    model = with_functions(
        "(float[3,4] x) => (float[3,4] y) { t = local.F(x) y = local.F:other(t) }",
        "F (a) => (b) { b = Sin(a) }",
        "F (a) => (b) { b = Exp(a) }",
    )
    model.functions[1].overload = "other"
    return model


def unsorted_nodes():
    """The loop's body reads a tensor that is defined behind the loop."""
    model = counted_loop()
    model.graph.node.add().CopyFrom(helper.make_node("Abs", ["stored"], ["w"]))
    next(tensor for tensor in model.graph.initializer if tensor.name == "w").name = "stored"
    model.graph.node.sort(key=lambda node: node.op_type != "Loop")
    return model


MODELS = [
    counted_loop,
    nested_loops,
    list_loop,
    treacherous_branches,
    nested_functions,
    overloads,
    unsorted_nodes,
]


@pytest.mark.parametrize("target", ["host", pytest.param("cortex-m4", marks=pytest.mark.full)])
@pytest.mark.parametrize("make", MODELS)
def test_results_are_onnxruntime_s(strop, tmp_path, make, target):
    path = saved(make(), tmp_path)
    for x in (random(3, 4), -random(3, 4)):
        assert_agree(strop.infer(path, [x], "--target", target), run_onnxruntime(path, x))


@pytest.mark.parametrize("make", [counted_loop, treacherous_branches, dividing_branch])
def test_converted_files_give_the_same(strop, tmp_path, make):
    path = saved(make(), tmp_path)
    strop("convert", path, "--io", "float", "-o", tmp_path / "converted.tflite")
    for x in (random(3, 4), -random(3, 4)):
        assert_agree(LiteRt(tmp_path / "converted.tflite")([x]), run_onnxruntime(path, x))


@pytest.mark.parametrize("seed", seeds(4, 60))
def test_scan_along_any_axis_in_either_direction(strop, tmp_path, seed):
    rng = np.random.default_rng(seed)
    axis, size = rng.integers(-3, 3), rng.integers(1, 5, 3)
    attributes = {
        "scan_input_axes": [axis, axis],
        "scan_input_directions": rng.integers(0, 2, 2),
        "scan_output_axes": rng.integers(-3, 3, 2),
        "scan_output_directions": rng.integers(0, 2, 2),
    }
    listed = "".join(f"{name}={list(map(int, v))}, " for name, v in attributes.items())
    text = f"""(float{size.tolist()} x) => (float[?,?] last, float[?,?,?] y, float[?,?,?] z) {{
        waves = Sin(x)
        last, y, z = Scan(start, x, waves) <num_scan_inputs=2, {listed}
            body = step (float[?,?] h, float[?,?] a, float[?,?] b)
                     => (float[?,?] next, float[?,?] c, float[?,?] d) {{
                c = Mul(h, a)
                next = Add(c, b)
                d = Neg(next)
            }}>
    }}"""
    path = saved(model_of(text, start=random(*np.delete(size, axis).tolist())), tmp_path)
    x = random(*size.tolist())
    assert_agree(strop.infer(path, [x]), run_onnxruntime(path, x))


def test_a_count_that_is_an_input_needs_const(strop, tmp_path):
    model = counted_loop()
    model.graph.input.append(helper.make_tensor_value_info("n", onnx.TensorProto.INT64, []))
    expected = run_onnxruntime(saved(counted_loop(), tmp_path), random(3, 4))
    model.graph.node[1].input[0] = "n"
    path = saved(model, tmp_path)
    assert "depends on data. If an input gives it, fix that with --const" in strop.error(
        "run", path
    )
    np.save(tmp_path / "n.npy", 3)
    assert_agree(strop.infer(path, [random(3, 4)], f"--const=n={tmp_path}/n.npy"), expected)


def test_a_long_loop_shares_its_weights_and_comes_to_few_nodes(strop, tmp_path):
    """A transposed copy of the weights for each step would be past the limit on folding."""
    assert len(nodes_after_passes(strop, saved(lstm_loop(700, 512), tmp_path))) < 30


@pytest.mark.parametrize("form", [{}, {"gates": "gates = Gemm(h, r, fed)"}])
def test_a_loop_from_a_constant_state_becomes_an_lstm(strop, tmp_path, form):
    path, x = saved(lstm_loop(20, 3, **form), tmp_path), random(20, 1, 2)
    assert "Lstm" in [node.operator for node in nodes_after_passes(strop, path)]
    assert_agree(strop.infer(path, [x]), run_onnxruntime(path, x))


BRANCHES = """y = If(c) <then_branch = a () => (float[2] t) { t = InThen(x) },
                         else_branch = b () => (float[2] e) { e = InElse(x) }>"""


@pytest.mark.parametrize(
    ("body", "listed"),
    [
        (f"m = First(x) s = ReduceMax(m) c = Cast<to=9>(s) {BRANCHES}", "First InElse InThen"),
        (f"m = First(x) s = Size(m) c = Cast<to=9>(s) {BRANCHES}", "First"),
        (
            """n = ArgMax<keepdims=0>(x)
               z = Loop(n, "", x) <body = step (int64 i, bool go, float[] h)
                                           => (bool on, float[] next) {
                   on = Identity(go)
                   next = Inside(h)
               }>
               y = Last(z)""",
            "Inside Last Loop",
        ),
    ],
)
def test_refusals_behind_other_refusals_are_listed(strop, tmp_path, body, listed):
    model = model_of(f"(float[2] x) => (float[2] y) {{ {body} }}")
    lines = strop.error("run", saved(model, tmp_path)).splitlines()
    assert [line.split()[0] for line in lines if line.startswith("  ")] == listed.split()


def test_an_unsupported_operator_in_a_loop_is_listed_once(strop, tmp_path):
    model = counted_loop()
    model.graph.node[1].attribute[0].g.node[4].op_type = "Mystery"
    message = strop.error("run", saved(model, tmp_path))
    assert "1 unsupported operator" in message
    assert "Mystery" in message


@pytest.mark.parametrize(
    ("body", "functions", "message"),
    [
        ("a = Add(x, y) y = Neg(a)", [], "depends on its own result"),
        ("y = Neg(x) y = Abs(x)", [], "'y' is the result of two nodes"),
        (
            "y = local.F(x)",
            ["F (a) => (b) { b = local.G(a) }", "G (a) => (b) { b = local.F(a) }"],
            "local.F calls itself",
        ),
        (
            "y = local.F(x)",
            ["F (a) => (b) { b = Add(a, x) }"],
            "'x' is not defined in the function",
        ),
        ("y = local.F(x, x)", ["F (a) => (b) { b = Neg(a) }"], "more inputs or outputs"),
        ("y = SequenceConstruct(x)", [], "ConcatFromSequence"),
        ("s = SequenceConstruct(x) y = Shape(s)", [], "not supported for a sequence"),
    ],
)
def test_bad_structure_is_named(strop, tmp_path, body, functions, message):
    model = with_functions(f"(float[2] x) => (float[2] y) {{ {body} }}", *functions)
    assert message in strop.error("run", saved(model, tmp_path))


@pytest.mark.parametrize("case", ["onnx_counted_loop", "onnx_if_on_data", "onnx_function"])
@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_reported_models(strop, shared, case, target):
    folder = shared / "faults" / case
    expected = [np.load(path) for path in sorted(folder.glob("output_*.npy"))]
    x = np.load(folder / "input_0.npy")
    assert_agree(strop.infer(folder / "model.onnx", [x], "--target", target), expected)
