"""WHILE and IF in forms that Keras does not write, held to LiteRT and TFLite Micro."""

import numpy as np
import pytest
from graphs.runtimes import each_call
from testing.closeness import assert_agree
from testing.litert import LiteRt
from testing.tflite_builder import Micro, Model, options, random_array, schema


def add_while(model, count, carried, step, is_open=False):
    """Applies `step` to the tensors `count` times, or with `is_open` while the first is below 1."""

    def like(tensors):
        return [model.tensor(t.shape, t.dtype, t.scale, t.zero_point) for t in tensors]

    start = [model.integers(0), *carried]
    with model.subgraph() as condition:
        counter, first, *_ = condition.inputs = like(start)
        bound = model.constant(np.float32([1])) if is_open else model.integers(count)
        tested = first if is_open else counter
        condition.outputs = [model.add("LESS", [tested, bound], model.tensor(tested.shape, bool))]
    with model.subgraph() as body:
        counter, *rest = body.inputs = like(start)
        counted = model.add("ADD", [counter, model.integers(1)], *like([counter]), options("Add"))
        body.outputs = [counted, *step(*rest)]
    graphs = options("While", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)
    return model.add("WHILE", start, like(start), graphs)[1:]


def add_if(model, condition, x, *steps):
    indices = []
    for step in steps:
        with model.subgraph() as branch:
            branch.inputs = [model.tensor(x.shape, x.dtype, x.scale, x.zero_point)]
            branch.outputs = [result := step(*branch.inputs)]
        indices.append(branch.index)
    graphs = options("If", thenSubgraphIndex=indices[0], elseSubgraphIndex=indices[1])
    output = model.tensor(result.shape, result.dtype, result.scale, result.zero_point)
    return model.add("IF", [condition, x], output, graphs)


def unary(model, name):
    return lambda x: model.add(name, [x], model.tensor(x.shape, x.dtype))


def integer_loop(count=5):
    model = Model()
    weights = model.constant(random_array(np.random.default_rng(0), (4, 4), np.int8), 0.004)

    def step(h, x):
        product = model.tensor(h.shape, np.int8, 0.1, 3)
        model.add("FULLY_CONNECTED", [h, weights, None], product, options("FullyConnected"))
        total = model.tensor(h.shape, np.int8, h.scale, h.zero_point)
        return model.add("ADD", [product, x], total, options("Add")), x

    h, x = model.input((1, 4), np.int8, 0.08, -2), model.input((1, 4), np.int8, 0.02, 5)
    model.outputs = add_while(model, count, [h, x], step)[:1]
    return model


def loop_of_no_steps():
    return integer_loop(0)


def nested_loops(outer=3, inner=2, name="COS", is_open=False):
    model = Model()

    def step(x):
        return add_while(model, inner, [x], lambda y: [unary(model, name)(y)], is_open)

    model.outputs = add_while(model, outer, [model.input((1,), np.float32)], step)
    return model


def branch_on_data():
    """The logarithm is NaN where it is not taken."""
    model = Model()
    x = model.input((1,), np.float32)
    is_up = model.add("GREATER", [x, model.constant(np.float32([0]))], model.tensor((1,), bool))
    model.outputs = [add_if(model, is_up, x, unary(model, "LOG"), unary(model, "SIN"))]
    return model


def variable_model(run):
    """`run` takes the model, its input, and a step that adds to a variable and gives the sum."""
    model = Model()

    def handle():
        tensor = model.tensor((), np.int32)
        model.stored(tensor).type = schema.TensorType.RESOURCE
        return model.add("VAR_HANDLE", [], tensor, options("VarHandle", sharedName="sum"))

    def step(x):
        old = model.add("READ_VARIABLE", [variable := handle()], model.tensor((1,), np.float32))
        new = model.add("ADD", [old, x], model.tensor((1,), np.float32), options("Add"))
        model.add("ASSIGN_VARIABLE", [variable, new], [])
        return new

    with model.subgraph() as start:
        model.add("ASSIGN_VARIABLE", [handle(), model.constant(np.float32([1]))], [])
    model.add("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=start.index))
    model.outputs = run(model, model.input((1,), np.float32), step)
    return model


def loop_over_a_variable():
    return variable_model(lambda model, x, step: add_while(model, 2, [x], lambda y: [step(y)]))


def branch_that_writes():
    return variable_model(
        lambda model, x, step: [add_if(model, model.input((1,), bool), x, step, step)]
    )


def branches_of_two_shapes():
    model = Model()

    def doubled(x):
        return model.add("CONCATENATION", [x, x], model.tensor((2,), np.float32))

    flag, x = model.input((1,), bool), model.input((1,), np.float32)
    model.outputs = [add_if(model, flag, x, doubled, unary(model, "SIN"))]
    return model


def list_model(maker="FromTensor"):
    """Sets the second of three items to a row of its input, and stacks them."""
    model = Model()

    def add(name, inputs, output=None):
        if output is None:
            output = model.tensor((), np.int32)
            model.stored(output).type = schema.TensorType.VARIANT
        return model.add_custom(f"FlexTensorList{name}", inputs, output)

    shape, one = model.integers([2]), model.integers(1)
    rows = add(maker, [model.input((3, 2), np.float32), shape])
    row = add("GetItem", [rows, one, shape], model.tensor((2,), np.float32))
    written = add("SetItem", [add("Reserve", [shape, model.integers(3)]), one, row])
    add("Stack", [written, shape], model.output((3, 2), np.float32))
    return model


def growing_loop_with_an_unknown_operator():
    """The reshape fits only the result of the last step."""
    model = Model()

    def step(rows, x):
        longer = model.tensor((2,), np.float32)
        return model.add("CONCATENATION", [rows, unary(model, "UNIQUE")(x)], longer), x

    x = model.input((1,), np.float32)
    rows, _ = add_while(model, 3, [x, x], step)
    model.add("RESHAPE", [rows, model.integers([2, 2])], model.output((2, 2), np.float32))
    return model


MODELS = [integer_loop, loop_of_no_steps, nested_loops, branch_on_data, loop_over_a_variable]


@pytest.mark.parametrize("target", ["host", pytest.param("cortex-m4", marks=pytest.mark.full)])
@pytest.mark.parametrize("make", MODELS)
def test_results_are_the_runtime_s(strop, tmp_path, make, target):
    model, rng = make(), np.random.default_rng(0)
    path = model.save(tmp_path / "model.tflite")
    calls = [random_array(rng, (8, *x.shape), x.dtype) for x in model.inputs]
    expected = each_call((Micro if make is integer_loop else LiteRt)(path), calls)
    assert_agree(strop.infer(path, calls, "--frames", "--target", target), expected)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nested_loops(is_open=True), "its number of steps depends on data"),
        (lambda: nested_loops(name="UNIQUE"), "UNIQUE"),
        (lambda: list_model("ScatterV2"), "FlexTensorListScatterV2"),
        (growing_loop_with_an_unknown_operator, "UNIQUE"),
        (branch_that_writes, "a branch writes a variable"),
        (
            branches_of_two_shapes,
            "must have one type and shape. If its condition comes from an input",
        ),
    ],
)
def test_each_refusal_is_listed_once(strop, tmp_path, make, message):
    error = strop.error("run", make().save(tmp_path / "model.tflite"))
    assert "1 unsupported operator" in error
    assert message in error


def test_items_that_were_never_set_are_zeros(strop, tmp_path):
    x = np.ones((3, 2), np.float32)
    [stacked] = strop.infer(list_model().save(tmp_path / "model.tflite"), [x])
    assert stacked.tolist() == [[0, 0], [1, 1], [0, 0]]


@pytest.mark.parametrize("case", ["keras_lstm_while", "keras_gru_while", "keras_rnn_flex"])
@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_reported_models(strop, shared, case, target):
    folder = shared / "faults" / case
    outputs = strop.infer(
        folder / "model.tflite", [np.load(folder / "input_0.npy")], "--target", target
    )
    assert_agree(outputs, [np.load(folder / "output_0.npy")])
