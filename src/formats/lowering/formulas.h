#pragma once

// Activations, norms and statistics that the graph spells with simpler operators.

#include <limits>

#include "formats/lowering/source_emitter.h"

namespace strop::formats {

constexpr float kLargestFloat = std::numeric_limits<float>::max();

Term relu(Term x);
Term mish(Term x);
Term softsign(Term x);
Term tangent(Term x);
Term arctangent(Term x);
Term arcsine(Term x);
Term arccosine(Term x);
Term hyperbolic_sine(Term x);
Term hyperbolic_cosine(Term x);
Term inverse_hyperbolic_sine(Term x);
Term inverse_hyperbolic_cosine(Term x);
Term inverse_hyperbolic_tangent(Term x);
Term is_nan(Term x);
Term truncate(Term x);

/// These two keep their precision near zero.
Term exp_minus_one(Term x);
Term log_one_plus(Term x);

/// `approximation` is "none" or "tanh".
Term gelu(Term x, std::string_view approximation);

constexpr double kSeluAlpha = 1.6732632423543772;
constexpr double kSeluGamma = 1.0507009873554805;

/// `gamma * elu(x, alpha)`.
Term scaled_elu(Term x, double alpha, double gamma);
Term celu(Term x, double alpha);

/// Zero where |x| is at most `threshold`; elsewhere x, moved towards zero by `bias`.
Term shrink(Term x, double threshold, double bias);

/// Either bound may be absent. Constant ones give a `Clamp`, which other operators can absorb.
Term clamp_between(Term x, std::optional<Term> min, std::optional<Term> max);

/// The p-norm, for any `order` but zero.
Term vector_norm(Term x, double order, const Axes& axes, bool keep_dims);
Term log_sum_exp(Term x, const Axes& axes, bool keep_dims);

/// Divides by the element count less `correction`.
Term variance(Term x, const Axes& axes, double correction, bool keep_dims);

/// The learned part of a norm.
struct Affine {
  std::optional<Term> scale;
  std::optional<Term> bias;
};

/// In these two the scale and bias broadcast against x.
Term layer_norm(Term x, const Axes& axes, const Affine& affine, double epsilon);
Term rms_norm(Term x, const Axes& axes, std::optional<Term> scale, double epsilon);

/// In these two x is [N,C,...], and every other tensor is [C].
Term batch_norm(Term x, Term mean, Term running_variance, const Affine& affine, double epsilon);
Term group_norm(Term x, std::int64_t groups, const Affine& affine, double epsilon);

}  // namespace strop::formats
