"""Classical models against onnxruntime: single nodes, and what real exporters write."""

import warnings
from contextlib import closing

import numpy as np
import onnx
import pytest
from formats.onnx import classical_nodes as nodes
from onnx.reference import ReferenceEvaluator
from testing.closeness import assert_agree
from testing.command import CORES, output_of, seeds
from testing.firmware import build, cross_compiler
from testing.onnx_cases import onnxruntime_outputs

pytestmark = pytest.mark.filterwarnings("ignore:Attribute `prob[AB]_`")  # skl2onnx reads them.

M4 = ("--target", "cortex-m4")
NAMES = np.array(["walk", 'say "hi" \\ */ ??/', "größe\n1"])


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def expected_of(strop, path, rows):
    """onnxruntime's outputs, with indices for text and rows for maps."""
    ports = strop.json("inspect", path)["outputs"]
    for port, output in zip(ports, onnxruntime_outputs(onnx.load(path), [rows]), strict=True):
        if isinstance(output, list):
            keys = port.get("classes") or [str(key) for key in range(len(output[0]))]
            maps = [{str(key): score for key, score in row.items()} for row in output]
            yield np.float32([[row[key] for key in keys] for row in maps])
        elif output.dtype == object:
            yield np.vectorize(port["classes"].index)(output)
        else:
            yield output


def check(strop, folder, model, rows, *targets):
    onnx.save(model, path := folder / "model.onnx")
    expected = list(expected_of(strop, path, rows))
    shape = f"{model.graph.input[0].name}={len(rows)},{rows.shape[1]}"
    for flags in targets:
        assert_agree(strop.infer(path, [rows], "--shape", shape, *flags), expected)
    return path, expected


@pytest.mark.parametrize("seed", seeds(6, 150))
@pytest.mark.parametrize("draw", nodes.KINDS)
def test_nodes(strop, tmp_path, draw, seed):
    check(strop, tmp_path, *draw(np.random.default_rng(seed)), ())


@pytest.mark.parametrize("seed", seeds(1, 2 * len(CORES)))
@pytest.mark.parametrize("draw", [*nodes.TREES, slow(nodes.svm_classifier)])
def test_nodes_on_cores(strop, tmp_path, draw, seed):
    other = CORES[seed % len(CORES)]
    goals = [(*M4, "--optimize", "speed"), ("--target", other, "--optimize", "flash")]
    check(strop, tmp_path, *draw(np.random.default_rng(seed)), *goals)


@pytest.mark.parametrize("targets", [12, 13, 17, 28, 29])
def test_sums_in_every_float_register(strop, tmp_path, targets):
    rows, trees = nodes.trees_with_ids(np.random.default_rng(0), "target", lambda: range(targets))
    model, rows = nodes.model_of("TreeEnsembleRegressor", rows, n_targets=targets, **trees)
    check(strop, tmp_path, model, rows, (*M4, "--optimize", "speed"))


def test_a_target_that_no_leaf_lists_keeps_its_base_value(strop, tmp_path):
    rows, trees = nodes.trees_with_ids(np.random.default_rng(0), "target", lambda: [0])
    model, rows = nodes.model_of(
        "TreeEnsembleRegressor", rows, n_targets=2, base_values=[0.5, 0.25], **trees
    )
    onnx.save(model, path := tmp_path / "model.onnx")
    (expected,) = ReferenceEvaluator(model).run(None, {"x": rows})
    (actual,) = strop.infer(path, [rows])
    assert expected[:, 1].all()
    np.testing.assert_array_equal(actual[:, 1], expected[:, 1])


def training_set(kind):
    rng = np.random.default_rng(5)
    x = rng.normal([0, 1, 50, 0, 3], [1, 1, 9, 1, 2], (200, 5)).astype(np.float32)
    x[:, 4] = x[:, 4].round().clip(0, 6)
    three = (x[:, 0] + rng.normal(0, 0.4, 200) > 0).astype(int) + (x[:, 4] % 3 == 1)
    labels = {"two": three % 2, "three": three, "odd": three * 5 - 1, "text": NAMES[three]}
    labels |= {"yes or no": NAMES[three % 2], "real": x[:, 0] * x[:, 1] + x[:, 4], "none": None}
    return x, labels[kind]


def from_sklearn(estimator, kind, **options):
    """`estimator` is an expression, since importing scikit-learn takes a while."""
    import skl2onnx
    import sklearn.utils

    classes = dict(sklearn.utils.all_estimators())
    x, y = training_set(kind)
    np.random.seed(0)
    fitted = eval(estimator, classes | {"steps": sklearn.pipeline.make_pipeline}).fit(x, y)
    return skl2onnx.to_onnx(fitted, x[:1], **options), x


def from_booster(estimator, kind):
    import onnxmltools
    from onnxmltools.convert.common.data_types import FloatTensorType

    x, y = training_set(kind)
    x[::7, 0] = np.nan
    types = [("X", FloatTensorType([None, 5]))]
    if estimator.startswith("XGB"):
        import xgboost

        fitted = getattr(xgboost, estimator)(n_jobs=1).fit(x, y)
        return onnxmltools.convert_xgboost(fitted, initial_types=types), x
    import lightgbm

    fitted = getattr(lightgbm, estimator)(n_jobs=1, verbose=-1, min_data_per_group=5)
    return onnxmltools.convert_lightgbm(
        fitted.fit(x, y, categorical_feature=[4]), initial_types=types
    ), x


def rows_on_thresholds(model):
    fields = {field.name: field for field in model.graph.node[0].attribute}
    values = np.float32(fields["nodes_values"].floats)
    features = np.array(fields["nodes_featureids"].ints)
    rng = np.random.default_rng(1)
    return np.hstack([nodes.rows_around(rng, [0, *values[features == i]], 1) for i in range(5)])


def exported(estimator, kind):
    """The model, and rows: samples, and for bare trees also thresholds and NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if estimator.startswith(("XGB", "LGBM")):
            model, x = from_booster(estimator, kind)
        elif estimator.startswith("Isolation"):  # skl2onnx asks for this.
            model, x = from_sklearn(estimator, kind, target_opset={"": 18, "ai.onnx.ml": 3})
        else:
            model, x = from_sklearn(estimator, kind)
    if not model.graph.node[0].op_type.startswith("TreeEnsemble"):
        return model, x[:24]
    return model, np.concatenate([x[:24], rows_on_thresholds(model)])


EXPORTS = [
    ("RandomForestClassifier()", "text"),
    ("steps(SimpleImputer(), StandardScaler(), PCA(3), LogisticRegression())", "odd"),
    slow("steps(StandardScaler(), SVC())", "text"),
    ("XGBClassifier", "two"),
    slow("LGBMClassifier", "text"),
    slow("RandomForestClassifier()", "yes or no"),
    slow("RandomForestClassifier(max_depth=4)", "odd"),
    slow("steps(StandardScaler(), ExtraTreesClassifier(30))", "three"),
    slow("RandomForestRegressor(30)", "real"),
    slow("DecisionTreeClassifier()", "text"),
    slow("GradientBoostingClassifier()", "two"),
    slow("GradientBoostingClassifier(n_estimators=20)", "text"),
    slow("GradientBoostingRegressor()", "real"),
    slow("HistGradientBoostingClassifier(max_iter=20)", "three"),
    slow("AdaBoostClassifier(n_estimators=10)", "text"),
    slow("IsolationForest(n_estimators=10)", "none"),
    slow("XGBClassifier", "three"),
    slow("XGBRegressor", "real"),
    slow("LGBMClassifier", "two"),
    slow("LGBMRegressor", "real"),
    slow("SVC()", "yes or no"),
    slow("steps(StandardScaler(), SVC(probability=True))", "text"),
    slow("steps(StandardScaler(), SVC(kernel='poly', probability=True))", "two"),
    slow("steps(RobustScaler(), NuSVC(nu=0.3, kernel='sigmoid'))", "odd"),
    slow("steps(MinMaxScaler(), SVC(kernel='linear'))", "three"),
    slow("steps(MinMaxScaler(), SVC(kernel='poly', probability=True))", "two"),
    slow("SVR()", "real"),
    slow("OneClassSVM()", "none"),
    slow("LinearSVC()", "yes or no"),
    slow("steps(Normalizer(), RidgeClassifier())", "text"),
    slow("SGDClassifier(loss='log_loss')", "text"),
    slow("LinearDiscriminantAnalysis()", "three"),
    slow("KNeighborsClassifier()", "text"),
    slow("GaussianNB()", "text"),
    slow("steps(StandardScaler(), MLPClassifier())", "text"),
    slow("steps(StandardScaler(), MLPRegressor())", "real"),
    slow(
        "steps(ColumnTransformer([('a', OneHotEncoder(), [4]), ('b', OrdinalEncoder(), [4]),"
        " ('c', Binarizer(), [0, 1])]), Ridge())",
        "real",
    ),
]


@pytest.mark.parametrize(("estimator", "kind"), EXPORTS)
def test_exports(strop, tmp_path, estimator, kind):
    model, rows = exported(estimator, kind)
    path, expected = check(strop, tmp_path, model, rows, ())
    # Without --shape, a call takes one row.
    calls = strop.infer(path, [rows[:, None]], "--frames", *M4)
    assert_agree([np.concatenate(output) for output in calls], expected)


def margins_in_double(node, rows):
    """Of an SVMClassifier with two classes."""
    fields = {field.name: onnx.helper.get_attribute_value(field) for field in node.attribute}
    vectors = np.reshape(fields["support_vectors"], (-1, rows.shape[1]))
    squares = np.square(rows[:, None].astype(np.float64) - vectors).sum(-1)
    return np.exp(-fields["kernel_params"][0] * squares) @ fields["coefficients"] + fields["rho"]


@pytest.mark.parametrize("target", ["host", slow("cortex-m4"), slow("cortex-m55"), slow("rv32imc")])
def test_an_svm_on_raw_readings(strop, tmp_path, target):
    """Offsets make scikit-learn's default gamma tiny, so that every kernel is nearly 1."""
    import skl2onnx
    from sklearn.svm import SVC

    x, y = training_set("two")
    x += np.float32([1013, 2048, 0, 300, 20000])
    model = skl2onnx.to_onnx(SVC(C=1e6).fit(x, y), x[:1])
    onnx.save(model, path := tmp_path / "model.onnx")
    # onnxruntime itself loses too many digits here to be the judge.
    exact = margins_in_double(model.graph.node[0], x[:40])
    labels, scores = strop.infer(path, [x[:40, None]], "--frames", "--target", target)
    np.testing.assert_allclose(scores[:, 0, 1], exact, rtol=0, atol=1e-4)
    np.testing.assert_array_equal(labels[:, 0], exact < 0)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_an_svm_is_about_as_near_to_scikit_learn_as_onnxruntime(strop, tmp_path, kernel):
    import skl2onnx
    from sklearn.svm import SVC

    x, y = training_set("three")
    machine = SVC(kernel=kernel, decision_function_shape="ovo").fit(x, y)
    onnx.save(skl2onnx.to_onnx(machine, x[:1]), path := tmp_path / "model.onnx")
    ours = strop.infer(path, [x], "--shape", "X=200,5")[1]
    _, theirs = expected_of(strop, path, x)
    exact = machine.decision_function(x)
    last_bits = 16 * np.finfo(np.float32).eps
    assert np.abs(ours - exact).max() < 2 * np.abs(theirs - exact).max() + last_bits


@pytest.mark.parametrize("scale", [2, 3000])
def test_whole_features_as_code(strop, tmp_path, scale):
    """The last feature has few values. Each kind of threshold has its own form of test."""
    import skl2onnx
    from sklearn.ensemble import RandomForestClassifier

    x, y = training_set("three")
    x[:, :4] = (np.abs(x[:, :4] - x[:, :4].mean(0)) / x[:, :4].std(0) * scale).round()
    x[:, 4] = np.sin(x[:, 4])
    model = skl2onnx.to_onnx(RandomForestClassifier(30, random_state=0).fit(x, y), x[:1])
    rows = np.concatenate([rows_on_thresholds(model), np.repeat(nodes.EDGES[:, None], 5, 1)])
    check(strop, tmp_path, model, rows, (*M4, "--optimize", "speed"))


@pytest.mark.parametrize("case", ["linear", "mlp", "trees", "svm"])
def test_reported_cases(strop, shared, case):
    folder = shared / f"faults/sklearn_{case}"
    expected = [np.load(path) for path in sorted(folder.glob("output_*.npy"))]
    for flags in [(), M4]:
        assert_agree(
            strop.infer(folder / "model.onnx", [np.load(folder / "input_0.npy")], *flags), expected
        )


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    model, rows = exported("steps(StandardScaler(), PCA(4), RandomForestClassifier(8))", "text")
    onnx.save(model, path := tmp_path_factory.mktemp("forest") / "forest.onnx")
    return path, rows


def test_names_stay_text_in_the_header(strop, forest, tmp_path):
    strop(
        "compile", forest[0], "--target", "portable", "--name", "m", "-o", tmp_path, "--no-verify"
    )
    program = """
        #include <stdio.h>
        #include "m.h"
        static const char *const names[M_OUTPUT_0_CLASS_COUNT] = M_OUTPUT_0_CLASS_NAMES;
        int main(void) { return printf("%s|%s|%s", names[0], names[1], names[2]) < 0; }"""
    flags = ["-std=c99", "-Wall", "-Werror", f"-I{tmp_path}", "-o", tmp_path / "names"]
    output_of("cc", *flags, "-xc", "-", input=program)
    assert output_of(tmp_path / "names").split("|") == sorted(NAMES)
    assert "2 'walk'" in strop("inspect", forest[0]).stdout


@pytest.mark.parametrize("labels", [np.array(["b", "c", "a"]), np.array([2, 5, 9])])
def test_eval_takes_labels_as_the_model_has_them(strop, tmp_path, labels):
    import skl2onnx
    from sklearn.tree import DecisionTreeClassifier

    x, y = training_set("three")
    tree = DecisionTreeClassifier(max_depth=2).fit(x, labels[y])
    onnx.save(skl2onnx.to_onnx(tree, x[:1]), model := tmp_path / "tree.onnx")
    lines = [",".join(map(str, [*row, label])) for row, label in zip(x, labels[y], strict=True)]
    (table := tmp_path / "test.csv").write_text("\n".join(["p,q,r,s,t,label", *lines]))
    report = strop.json("eval", model, "--input", table, "--label-column", "label")
    assert report["accuracy"] == pytest.approx(tree.score(x, labels[y]))


def test_calibration_leaves_trees_as_they_are(strop, forest, tmp_path):
    path, rows = forest
    np.save(samples := tmp_path / "samples.npy", rows[:, None])
    for target in ["host", "cortex-m4"]:
        message = strop.error("bench", path, "--calibrate", samples, "--target", target)
        assert "trees" in message and "Leave out --calibrate" in message


@pytest.mark.parametrize("compiler", ["arm-none-eabi-gcc", "clang-19"])
@pytest.mark.parametrize("float_abi", ["hard", "soft"])
def test_trees_as_code_build_with_and_without_an_fpu(strop, forest, tmp_path, compiler, float_abi):
    strop(
        "compile",
        forest[0],
        *M4,
        "--optimize",
        "speed",
        "--name",
        "m",
        "-o",
        tmp_path,
        "--no-verify",
    )
    assert "run_trees" in (tmp_path / "m.c").read_text()
    command = cross_compiler(compiler, "cortex-m4", float_abi)
    build(*command, "-O2", "-Wall", "-Wextra", "-c", tmp_path / "m.c", "-o", tmp_path / "m.o")


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_convert(strop, tmp_path, seed):
    from graphs.runtimes import Sandbox
    from testing.converted import results_everywhere

    with closing(Sandbox()) as sandbox:
        for draw in [*nodes.TREES, nodes.linear_model, nodes.svm_regressor]:
            model, rows = draw(np.random.default_rng(seed))
            rows[np.abs(rows) < 1e-37] = 0  # LiteRT takes subnormal numbers for zero.
            path, expected = check(strop, tmp_path, model, rows)
            report = strop.json("convert", path, "-o", converted := tmp_path / "model.tflite")
            for outputs in results_everywhere(sandbox, converted, report, [rows[None]]).values():
                assert_agree([output[0] for output in outputs], expected)


def stump(**changes):
    attributes = {f"nodes_{name}": [0, 0, 0] for name in ["treeids", "featureids"]}
    attributes |= {
        "nodes_nodeids": [0, 1, 2],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_values": [0.0] * 3,
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        "target_treeids": [0, 0],
        "target_nodeids": [1, 2],
        "target_ids": [0, 0],
        "target_weights": [1.0, 2.0],
    }
    rows = np.zeros((1, 2), np.float32)
    return nodes.model_of("TreeEnsembleRegressor", rows, n_targets=1, **attributes | changes)[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"nodes_truenodeids": [0, 0, 0]}, "tree 0 has a cycle"),
        ({"nodes_falsenodeids": [7, 0, 0]}, "tree 0 refers to node 7, which it lacks"),
        ({"target_nodeids": [1, 9]}, "tree 0 refers to node 9, which it lacks"),
        ({"nodes_nodeids": [0, 1, 1]}, "tree 0 has node 1 twice"),
        ({"nodes_featureids": [2, 0, 0]}, "reads feature 2, but the input has 2"),
        ({"target_ids": [0, 1]}, "adds to score 1, but there are 1"),
        ({"nodes_values": [0.0]}, "'nodes_values' has 1 elements, not 3"),
        ({"target_weights": [1.0, np.nan]}, "a leaf has the weight nan"),
        ({"nodes_modes": ["BRANCH_IN", "LEAF", "LEAF"]}, "mode 'BRANCH_IN' is not supported"),
    ],
)
def test_unsound_trees_are_refused(strop, tmp_path, changes, message):
    onnx.save(stump(**changes), path := tmp_path / "model.onnx")
    error = strop.error("bench", path)
    assert message in error and str(path) in error


def test_an_unknown_category_fails_the_run(strop, tmp_path):
    model, rows = nodes.model_of("OneHotEncoder", np.int64([[1, 4]]), cats_int64s=[1, 2], zeros=0)
    onnx.save(model, tmp_path / "model.onnx")
    np.save(tmp_path / "x.npy", rows)
    assert "outside an axis" in strop.error(
        "run", tmp_path / "model.onnx", "--input", tmp_path / "x.npy"
    )
