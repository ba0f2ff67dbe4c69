"""Single ONNX-ML nodes with seeded attributes, also such as no exporter writes."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

ROWS = 48
MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
EDGES = np.float32([0, -0.0, np.inf, -np.inf, 1e-45, -1e-45, 3.4028235e38, -3.4028235e38])


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def reals(rng, count):
    return rng.normal(size=count).astype(np.float32).tolist()


def model_of(op, rows, outputs=1, version=3, **attributes):
    names = [f"y{index}" for index in range(outputs)]
    node = helper.make_node(op, ["x"], names, domain="ai.onnx.ml", **attributes)
    given = helper.make_tensor_value_info(
        "x", helper.np_dtype_to_tensor_dtype(rows.dtype), rows.shape
    )
    graph = helper.make_graph(
        [node], op, [given], [onnx.ValueInfoProto(name=name) for name in names]
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", version)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), rows


def rows_around(rng, thresholds, features, nan=True):
    """Each element is a threshold, the float on either side of one, or a NaN of either sign."""
    values = np.float32(thresholds)
    with np.errstate(over="ignore"):
        pool = [values, np.nextafter(values, -np.inf), np.nextafter(values, np.inf)]
    rows = rng.choice(np.concatenate(pool), (ROWS, features))
    if nan:
        rows[rng.random(rows.shape) < 0.05] = np.nan
        rows[rng.random(rows.shape) < 0.05] = -np.nan
    return rows


def thresholds_of(rng):
    kinds = [rng.normal(size=12), np.arange(0, 12) / 2, np.arange(-6, 6) / 2, EDGES]
    return np.float32(np.concatenate([pick(rng, kinds), rng.choice(EDGES, 2)]))


def trees_with_ids(rng, stem, targets_of_leaf, least_weight=-1):
    thresholds, features = thresholds_of(rng), pick(rng, [1, 3, 40])
    modes = pick(rng, [MODES, MODES[:1], MODES[1:2]])
    nodes, weights = [], []

    def grow(tree, depth):
        index = len(nodes)
        nodes.append((tree, index, "LEAF", 0, 0.0, 0, 0, 0))
        if depth == 0 or rng.random() < 0.2:
            for target in targets_of_leaf():
                weights.append((tree, index, int(target), rng.uniform(least_weight, 1) / 4))
            return index
        test = (
            f"BRANCH_{pick(rng, modes)}",
            int(rng.integers(features)),
            float(rng.choice(thresholds)),
        )
        sides = grow(tree, depth - 1), grow(tree, depth - 1)
        nodes[index] = (tree, index, *test, *sides, int(rng.integers(2)))
        return index

    for tree in range(rng.integers(1, 7)):
        grow(tree, 4)
    # Ids count from zero in each tree.
    first = {tree: min(node[1] for node in nodes if node[0] == tree) for tree, *_ in nodes}
    nodes = [
        (t, i - first[t], mode, f, v, max(a - first[t], 0), max(b - first[t], 0), nan)
        for t, i, mode, f, v, a, b, nan in nodes
    ]
    weights = [(t, i - first[t], *rest) for t, i, *rest in weights]
    fields = "treeids nodeids modes featureids values truenodeids falsenodeids"
    names = [f"nodes_{name}" for name in [*fields.split(), "missing_value_tracks_true"]]
    names += [f"{stem}_{name}" for name in ["treeids", "nodeids", "ids", "weights"]]
    columns = [*zip(*nodes, strict=True), *zip(*weights, strict=True)]
    return rows_around(rng, thresholds, features), dict(zip(names, columns, strict=True))


def some_of(rng, count):
    return sorted(rng.permutation(count)[: rng.integers(1, count + 1)])


def tree_regressor(rng):
    targets = pick(rng, [1, 2, 5])
    base = pick(rng, [None, reals(rng, targets)])
    # onnxruntime drops the base value of a target that none of a row's leaves lists.
    rows, trees = trees_with_ids(
        rng, "target", lambda: range(targets) if base else some_of(rng, targets)
    )
    return model_of(
        "TreeEnsembleRegressor",
        rows,
        n_targets=targets,
        aggregate_function=pick(rng, ["SUM", "SUM", "AVERAGE", "MIN", "MAX"]),
        post_transform=pick(rng, TRANSFORMS[:3]),
        base_values=base,
        **trees,
    )


def labels_of(rng, count):
    return pick(rng, [list(range(count)), (rng.permutation(count) * 3 - 2).tolist()])


def tree_classifier(rng):
    classes = pick(rng, [3, 14])
    every = rng.random() < 0.5
    rows, trees = trees_with_ids(
        rng, "class", lambda: range(classes) if every else some_of(rng, classes)
    )
    return model_of(
        "TreeEnsembleClassifier",
        rows,
        2,
        classlabels_int64s=labels_of(rng, classes),
        post_transform=pick(rng, TRANSFORMS),
        base_values=pick(rng, [None, reals(rng, classes)]),
        **trees,
    )


def two_class_trees(rng):
    listed = pick(rng, [[0], [0], [1], [0, 1]])
    rows, trees = trees_with_ids(rng, "class", lambda: listed, pick(rng, [-1, 0]))
    return model_of(
        "TreeEnsembleClassifier",
        rows,
        2,
        classlabels_int64s=labels_of(rng, 2),
        post_transform=pick(rng, TRANSFORMS[:3]),
        base_values=reals(rng, rng.integers(2 if listed == [1] else 3)) or None,
        **trees,
    )


def tree_ensemble(rng):
    thresholds, targets = thresholds_of(rng), pick(rng, [1, 3])
    nodes, leaves = [], []

    def grow(depth):
        if depth == 0:
            leaves.append(int(rng.integers(targets)))
            return len(leaves) - 1, 1
        index = len(nodes)
        nodes.append(None)
        nodes[index] = (*grow(rng.integers(depth)), *grow(rng.integers(depth)))
        return index, 0

    roots = [grow(5)[0] for _ in range(rng.integers(1, 5))]
    modes = rng.integers(7, size=len(nodes), dtype=np.uint8)
    sets = [[*rng.permutation(6)[: rng.integers(1, 6)], np.nan] for mode in modes if mode == 6]
    links = ["truenodeids", "trueleafs", "falsenodeids", "falseleafs"]
    return model_of(
        "TreeEnsemble",
        rows_around(rng, [*thresholds, *range(6)], 3),
        version=5,
        n_targets=targets,
        tree_roots=roots,
        aggregate_function=int(rng.integers(4)),
        nodes_modes=numpy_helper.from_array(modes),
        nodes_splits=numpy_helper.from_array(rng.choice(thresholds, len(nodes))),
        nodes_featureids=rng.integers(3, size=len(nodes)).tolist(),
        nodes_missing_value_tracks_true=rng.integers(2, size=len(nodes)).tolist(),
        membership_values=numpy_helper.from_array(np.float32(np.concatenate(sets)))
        if sets
        else None,
        leaf_targetids=leaves,
        leaf_weights=numpy_helper.from_array(np.float32(reals(rng, len(leaves)))),
        **{f"nodes_{name}": [node[i] for node in nodes] for i, name in enumerate(links)},
    )


def plain_rows(rng, features=4):
    return rng.normal(size=(ROWS, features)).astype(np.float32)


def linear_model(rng):
    count = pick(rng, [1, 2, 4])
    common = {"coefficients": reals(rng, 4 * count), "intercepts": reals(rng, count)}
    common["post_transform"] = pick(rng, TRANSFORMS)
    if rng.random() < 0.3:
        return model_of("LinearRegressor", plain_rows(rng), targets=count, **common)
    labels = labels_of(rng, max(count, 2))
    return model_of("LinearClassifier", plain_rows(rng), 2, classlabels_ints=labels, **common)


def probit(rng):
    rows = rng.uniform(0.55, 0.99, (ROWS, 2)).astype(np.float32)
    weights = [1.0, 0, 0, -1]
    attributes = {"coefficients": np.float32(weights), "intercepts": [0.0, 1.0], "targets": 2}
    return model_of("LinearRegressor", rows, post_transform="PROBIT", **attributes)


def support_vectors(rng, count):
    return {
        "kernel_type": pick(rng, ["LINEAR", "POLY", "RBF", "SIGMOID"]),
        "kernel_params": [rng.uniform(0.1, 0.5), rng.normal(), float(rng.integers(1, 5))],
        "support_vectors": reals(rng, 4 * count) or None,
    }


def svm_regressor(rng):
    count = pick(rng, [0, 1, 9])
    return model_of(
        "SVMRegressor",
        plain_rows(rng),
        n_supports=count,
        one_class=int(rng.integers(2)),
        coefficients=reals(rng, count or 4),
        rho=reals(rng, 1),
        **support_vectors(rng, count),
    )


def svm_classifier(rng):
    classes = pick(rng, [2, 3, 5])
    counts = rng.integers(1, 5, classes).tolist() if rng.random() < 0.8 else []
    pairs = classes * (classes - 1) // 2
    has_probabilities = counts and rng.random() < 0.5
    return model_of(
        "SVMClassifier",
        plain_rows(rng),
        2,
        classlabels_ints=labels_of(rng, classes),
        vectors_per_class=counts or None,
        coefficients=reals(rng, (classes - 1) * sum(counts) or 4 * classes),
        rho=reals(rng, pairs),
        post_transform=pick(rng, TRANSFORMS[:3]),
        **{name: reals(rng, pairs) for name in ["prob_a", "prob_b"] if has_probabilities},
        **support_vectors(rng, sum(counts)),
    )


def feature_step(rng):
    whole = rng.integers(-2, 3, (ROWS, 3))
    rows = pick(rng, [whole, np.float32(whole), np.float32(whole) / 2])
    holes = np.where(rng.random(whole.shape) < 0.2, np.nan, whole).astype(np.float32)
    width = pick(rng, [1, 3])
    steps = [
        ("Scaler", rows, {"offset": reals(rng, width), "scale": reals(rng, width)}),
        ("Normalizer", rows, {"norm": pick(rng, ["MAX", "L1", "L2"])}),
        ("Binarizer", np.float32(rows), {"threshold": 0.5}),
        (
            "Imputer",
            holes,
            {
                "imputed_value_floats": reals(rng, width),
                "replaced_value_float": pick(rng, [np.nan, 1.0]),
            },
        ),
        ("Imputer", whole, {"imputed_value_int64s": [7] * width, "replaced_value_int64": -1}),
        ("OneHotEncoder", rows, {"cats_int64s": [2, -1, 0], "zeros": 1}),
        ("LabelEncoder", whole, {"keys_int64s": [2, -1], "values_floats": [0.5, 3.0]}),
        (
            "LabelEncoder",
            holes,
            {"keys_floats": [1.0, np.nan], "values_int64s": [4, 2**40], "default_int64": 9},
        ),
        ("FeatureVectorizer", rows, {"inputdimensions": [int(rng.integers(1, 6))]}),
    ]
    op, given, attributes = pick(rng, steps)
    return model_of(op, given, version=4, **attributes)


TREES = [tree_regressor, tree_classifier, two_class_trees, tree_ensemble]
KINDS = [*TREES, linear_model, probit, svm_regressor, svm_classifier, feature_step]
