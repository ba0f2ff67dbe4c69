#include "formats/lowering/products.h"

#include <cmath>
#include <limits>

#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "support/error.h"

namespace strop::formats {
namespace {

constexpr double kMaskedScore = -std::numeric_limits<double>::infinity();

Term share_heads(Term shared, Term query) {
  if (query.rank() < 3 || shared.rank() < 3 || shared.size(-3) <= 1) return shared;
  return repeat_each(shared, -3, std::max<std::int64_t>(query.size(-3) / shared.size(-3), 1));
}

}  // namespace

Term matmul(Term a, Term b) {
  if (b.rank() == 1) return matmul(a, b.unsqueeze(1)).at(-1, 0);
  if (a.rank() == 1) return matmul(a.unsqueeze(0), b).at(-2, 0);
  return a.apply(MatMul{}, {b});
}

Term linear(Term data, Term weights, std::optional<Term> bias) {
  if (weights.rank() == 1) {
    const Term product = matmul(data, weights);
    return bias ? product + *bias : product;
  }
  const std::int64_t outputs = weights.size(0);
  if (bias && bias->rank() > 0 && bias->size(-1) == outputs && bias->elements() == outputs) {
    return data.apply(FullyConnected{}, {weights, bias->flatten()});
  }
  const Term product = data.apply(FullyConnected{}, {weights});
  return bias ? product + *bias : product;
}

Terms simple_rnn(Term sequence, Term state, Term weights, Term recurrent_weights, Term bias,
                 bool uses_relu, bool reverse) {
  Terms steps = split_every(linear(sequence, weights, bias), 0, 1);
  for (size_t i = 0; i < steps.size(); ++i) {
    Term& step = steps[reverse ? steps.size() - 1 - i : i];
    const Term sum = step + linear(state, recurrent_weights, std::nullopt);
    step = uses_relu ? relu(sum) : sum.apply(Unary::Kind::Tanh);
    state = step.squeeze({0});
  }
  return {concat(steps, 0), state};
}

Term additive_mask(Term mask, Term scores) {
  return mask.dtype() == DType::Bool ? where(mask, scores.scalar(0), scores.scalar(kMaskedScore))
                                     : mask;
}

AttentionSteps attend_in_steps(Term query, Term key, Term value, const Attention& attention) {
  const double scale = attention.scale.value_or(1 / std::sqrt(query.size(-1)));
  const Term scaled = query * scale;
  const Term products = scaled.apply(MatMul{.transpose_rhs = true}, {share_heads(key, query)});
  const double cap = attention.cap;
  const Term capped = cap > 0 ? (products / cap).apply(Unary::Kind::Tanh) * cap : products;

  std::optional<Term> mask;
  if (attention.mask) mask = additive_mask(*attention.mask, capped);
  if (attention.is_causal) {
    const Term past = additive_mask(triangle_mask(capped, Triangle::Lower, 0), capped);
    mask = mask ? *mask + past : past;
  }
  const Term masked = mask ? capped + *mask : capped;
  const Term weights = masked.apply(Softmax{masked.resolve(-1)});
  const Term result = matmul(weights, share_heads(value, query));
  if (!attention.mask) return {products, capped, masked, weights, result};

  // A query that may attend to nothing gives zeros, where the softmax gives no number.
  const Term sees_any = mask->reduce(Reduce::Kind::Max, {mask->resolve(-1)}) > kMaskedScore;
  return {products, capped, masked, where(sees_any, weights, weights.scalar(0)),
          where(sees_any, result, result.scalar(0))};
}

Term attend(Term query, Term key, Term value, const Attention& attention) {
  return attend_in_steps(query, key, value, attention).result;
}

}  // namespace strop::formats
