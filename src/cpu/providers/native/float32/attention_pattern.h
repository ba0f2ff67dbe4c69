#pragma once

// Finds attention in a graph: softmax(queries * keys) * values, with whatever exporters put around
// and between the three.

#include <optional>
#include <vector>

#include "cpu/providers/native/movement/strided_view.h"
#include "cpu/providers/provider.h"

namespace strop::cpu::native {

/// Matrices, one for each head of each sequence, and the tensor in which they lie.
struct Matrices {
  const Value* value = nullptr;
  MatrixView view;
};

/// A `Unary`, a `Binary` or a `Select` with one constant side: a scale, a mask, a bias or a cap.
struct Adjustment {
  const Node* node;
  size_t data_input;  ///< Where the node takes what is adjusted.
  Matrices other;     ///< The `Binary`'s other input, or the condition.
  float filler = 0;   ///< The constant of a `Select`.
};

/// The rows whose weights an exporter sets to zero, where the softmax gives no number.
enum class SoftmaxGuard { None, AllMasked, NotANumber };

struct Attention {
  Nodes nodes;

  std::int64_t heads = 0;  ///< Of all sequences together.
  std::int64_t query_count = 0;
  std::int64_t key_count = 0;
  std::int64_t depth = 0;
  std::int64_t width = 0;  ///< Of a value, and of the result.

  Matrices queries;  ///< Each row is dense, as is each of the result.
  Matrices keys;     ///< `depth` by `key_count`. The rows or the columns are dense.
  Matrices values;   ///< Likewise.
  Matrices result;

  float scale = 1;  ///< Of the scores, before all else.
  std::vector<Adjustment> of_scores;
  float beta = 1;
  SoftmaxGuard guard = SoftmaxGuard::None;
  std::vector<Adjustment> of_weights;
  std::vector<Adjustment> of_result;  ///< Only `Select`s.
};

/// The attention around a `Softmax`, with as many of the moves before and behind it as strides can
/// stand for.
std::optional<Attention> find_attention(const Node& softmax);

}  // namespace strop::cpu::native
