#pragma once

// What the operators of ONNX-ML share. Where the standard is vague, as on two classes with one
// score, they follow onnxruntime, which the exporters are written against.

#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {

/// In the order of the codes of `TreeEnsemble`.
enum class PostTransform { None, Softmax, Logistic, SoftmaxZero, Probit };

PostTransform post_transform_of(Call& call);

/// `scores` are [N,C]. A single column changes only under `Probit`.
Term transformed(Term scores, PostTransform transform);

/// What the one score of a classifier with two classes stands for, unless `Logistic` follows.
enum class LoneScore { Probability, Margin };

/// The scores of both classes, from that of the second, [N,1].
Term scores_of_both(Term score, LoneScore meaning, PostTransform transform);

/// The input as floats [N,F].
Term feature_rows(Call& call);

/// The classifier's labels, which are in the attribute `name`.
Shape class_labels(Call& call, std::string_view name);

/// The label at each of `positions`, which may be bools, as [N].
Term labels_at(Term positions, const Shape& labels);

Term position_of_largest(Term scores);

/// Empty if the attribute is absent.
std::vector<float> optional_reals(Call& call, std::string_view name);

/// The attribute `what`, whose elements are `values`, as a constant. Fails unless they fill
/// `shape`.
Term float_constant(Call& call, std::string_view what, const std::vector<float>& values,
                    const Shape& shape);

}  // namespace strop::formats::onnx
