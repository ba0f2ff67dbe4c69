// Unless its features are centred, a machine's kernels are nearly alike, and a margin is a small
// difference of large sums, which float32 loses. So what the kernels have in common is kept out of
// the sums. It meets only the total of the coefficients, which is found here, in double.

#include "formats/onnx/operators/ml_support_vectors.h"

#include <cmath>
#include <numeric>

#include "formats/lowering/elements.h"
#include "formats/lowering/formulas.h"
#include "formats/lowering/products.h"
#include "formats/onnx/operators/ml.h"

namespace strop::formats::onnx {
namespace {

Term whole_power(Term x, int exponent) {
  if (exponent == 1) return x;
  const Term half = whole_power(x * x, exponent / 2);
  return exponent % 2 == 0 ? half : half * x;
}

// Between two rows of a constant matrix.
double mean_squared_distance(Term vectors) {
  const std::span<const float> elements = vectors.value().constant()->values<float>();
  const std::int64_t features = vectors.size(1);
  const auto count = static_cast<double>(vectors.size(0));
  std::vector<double> centre(features);
  for (std::int64_t i = 0; i < std::ssize(elements); ++i)
    centre[i % features] += elements[i] / count;
  double squares = 0;
  for (std::int64_t i = 0; i < std::ssize(elements); ++i)
    squares += std::pow(elements[i] - centre[i % features], 2);
  return 2 * squares / count;
}

struct SvmKernels {
  Term rest;          // [N,vectors].
  double common = 0;  // What each kernel has on top of its rest.
};

SvmKernels radial_kernels(Term x, Term vectors, float gamma) {
  constexpr double kSmallExponent = 0.25;
  // Expanding the square would be quicker, but loses the digits of features far from zero.
  const Term squares = x.unsqueeze(1).apply(Binary::Kind::SquaredDifference, vectors);
  const Term exponents = squares.reduce(Reduce::Kind::Sum, {2}, false) * -gamma;
  if (gamma * mean_squared_distance(vectors) < kSmallExponent) return {exp_minus_one(exponents), 1};
  return {exponents.apply(Unary::Kind::Exp)};
}

// Nothing for a linear kernel.
std::optional<SvmKernels> kernels_between(Call& call, Term x, Term vectors) {
  constexpr float kMostMultiplied = 16;
  const std::string kind = call.text("kernel_type", "LINEAR");
  std::vector<float> parameters = optional_reals(call, "kernel_params");
  if (parameters.empty()) parameters.resize(3);
  require(parameters.size() == 3, "its 'kernel_params' are not gamma, coef0 and degree");
  const float gamma = parameters[0];
  const float degree = parameters[2];

  if (kind == "LINEAR") return std::nullopt;
  if (kind == "RBF") return radial_kernels(x, vectors, gamma);
  if (kind != "POLY" && kind != "SIGMOID") refuse("kernel_type='{}' is not supported", kind);
  const Term products = linear(x, vectors, {}) * gamma + parameters[1];
  if (kind == "SIGMOID") return SvmKernels{products.apply(Unary::Kind::Tanh)};
  return SvmKernels{degree >= 1 && degree <= kMostMultiplied && degree == std::floor(degree)
                        ? whole_power(products, static_cast<int>(degree))
                        : products.apply(Binary::Kind::Pow, degree)};
}

class SupportVectors {
 public:
  SupportVectors(Call& call, const Shape& group_sizes, std::int64_t rows)
      : call_(call),
        starts_(starts_of(group_sizes)),
        x_(feature_rows(call)),
        coefficients_(attribute("coefficients", {rows, starts_.back()})),
        vectors_(attribute("support_vectors", {starts_.back(), x_.size(1)})) {}

  Term margins(const std::vector<SvmDecision>& decisions) const {
    const std::optional<SvmKernels> kernels = kernels_between(call_, x_, vectors_);
    if (!kernels) return linear_margins(decisions);

    std::vector<double> totals;
    std::vector<double> offsets;
    for (const SvmDecision& decision : decisions) {
      double total = 0;
      for_each_vector(decision, [&](std::int64_t, double coefficient) { total += coefficient; });
      totals.push_back(total);
      offsets.push_back(decision.offset + kernels->common * total);
    }
    const Term mean = kernels->rest.reduce(Reduce::Kind::Mean, {1});
    const Term sums = weighted_sums(kernels->rest - mean, decisions);
    const Term shared = mean * rounded(totals);
    return sums + (shared + rounded(offsets));
  }

 private:
  static Shape starts_of(const Shape& sizes) {
    Shape starts = {0};
    std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(starts));
    require(starts.back() > 0, "it has no support vectors");
    return starts;
  }

  Term attribute(std::string_view name, const Shape& shape) const {
    return float_constant(call_, name, call_.reals(name), shape);
  }

  Term rounded(const std::vector<double>& numbers) const {
    return call_.emitter().constant(
        Doubles{{std::ssize(numbers)}, numbers}.rounded_to(DType::Float32));
  }

  void for_each_vector(const SvmDecision& decision, const auto& visit) const {
    const std::span<const float> coefficients = coefficients_.value().constant()->values<float>();
    for (const auto& [group, row] : decision.shares) {
      for (std::int64_t vector = starts_[group]; vector < starts_[group + 1]; ++vector)
        visit(vector, coefficients[row * starts_.back() + vector]);
    }
  }

  // The vectors of a decision add up to one, so they need not be kept.
  Term linear_margins(const std::vector<SvmDecision>& decisions) const {
    const std::int64_t features = x_.size(1);
    const Shape shape = {std::ssize(decisions), features};
    validate({DType::Float32, shape});
    const std::span<const float> vectors = vectors_.value().constant()->values<float>();
    std::vector<double> weights;
    std::vector<double> offsets;
    for (const SvmDecision& decision : decisions) {
      weights.resize(weights.size() + features);
      const std::span<double> sums = std::span(weights).last(features);
      for_each_vector(decision, [&](std::int64_t vector, double coefficient) {
        for (std::int64_t i = 0; i < features; ++i)
          sums[i] += coefficient * vectors[vector * features + i];
      });
      offsets.push_back(decision.offset);
    }
    const Term matrix = rounded(weights).reshape(shape);
    return linear(x_, matrix, rounded(offsets));
  }

  Term weighted_sums(Term kernels, const std::vector<SvmDecision>& decisions) const {
    Terms groups;
    for (size_t group = 0; group + 1 < starts_.size(); ++group) {
      const std::int64_t size = starts_[group + 1] - starts_[group];
      const Term weights = coefficients_.slice(1, starts_[group], size);
      groups.push_back(linear(kernels.slice(1, starts_[group], size), weights, {}));
    }
    const Term all = concat(groups, 1);
    if (all.size(1) == 1) return all;

    const auto share_of_each = [&](size_t index) {
      Shape columns;
      for (const SvmDecision& decision : decisions) {
        const auto [group, row] = decision.shares[index];
        columns.push_back(group * coefficients_.size(0) + row);
      }
      return all.gather(1, columns);
    };
    Term sums = share_of_each(0);
    for (size_t i = 1; i < decisions.front().shares.size(); ++i) sums = sums + share_of_each(i);
    return sums;
  }

  Call& call_;
  Shape starts_;  // Of each group, and then the end of the last.
  Term x_;
  Term coefficients_;
  Term vectors_;
};

}  // namespace

Term svm_margins(Call& call, const Shape& group_sizes, std::int64_t rows,
                 const std::vector<SvmDecision>& decisions) {
  return SupportVectors(call, group_sizes, rows).margins(decisions);
}

}  // namespace strop::formats::onnx
