#pragma once

// Operators that choose the best of their input: the greatest elements, or the best boxes. Among
// equal scores the earlier one wins. Their inputs may be floats or quantized.

#include <array>
#include <cmath>

#include "ir/node.h"

namespace strop {

/// The int64 positions of the first `count` elements along `axis`, were it sorted. NaN counts as
/// greater than any number.
struct TopK {
  enum class Order { Descending, Ascending };

  int axis = 0;
  std::int64_t count = 1;
  Order order = Order::Descending;

  static std::string_view name() { return "TopK"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  static Effect effect() { return Effect::Locates; }
  Access access() const { return {Access::Pattern::AlongAxes, {axis}}; }
  bool operator==(const TopK&) const = default;
};

/// A lower limit. The runtimes differ in whether reaching one is enough.
struct Threshold {
  float value = -INFINITY;
  bool is_inclusive = true;

  bool is_met_by(float x) const { return is_inclusive ? x >= value : x > value; }
  bool operator==(const Threshold&) const = default;
};

/// Greedy suppression. The boxes whose score meets `score` are visited from the best down. One is
/// kept unless its intersection over union with a box that was kept meets `overlap`.
struct Suppression {
  Threshold score;
  Threshold overlap;
  std::int64_t most_kept = 0;

  bool operator==(const Suppression&) const = default;
};

/// Inputs: boxes [B,N,4], each as two opposite corners, and scores [B,C,N]. Suppresses within each
/// class of each batch, and gives an int64 row (batch, class, box) for each box that is kept. Rows
/// of -1 fill the result up to the most that there can be.
struct NonMaxSuppression {
  static constexpr std::int64_t kColumns = 3;

  Suppression suppression;

  static std::string_view name() { return "NonMaxSuppression"; }
  TensorType infer(TensorTypes inputs) const;
  std::string attributes() const;
  static Effect effect() { return Effect::Locates; }
  static Access access() { return {Access::Pattern::Unknown}; }
  bool operator==(const NonMaxSuppression&) const = default;
};

/// The end of a single-shot detector. It is one operator so that only the boxes that suppression
/// visits are decoded.
///
/// Inputs: encoded boxes [1,N,4 or more], scores [1,N,C], and anchors [N,4] as (y, x, height,
/// width). Results, in float32: the best boxes [1,K,4] as (top, left, bottom, right), their classes
/// [1,K], their scores [1,K], and their number [1]. What lies past that number is zero.
struct Detect {
  Suppression suppression;
  std::int64_t detections = 0;  ///< K.

  /// Whether each class is suppressed by itself. Otherwise a box has only its best class.
  bool by_class = false;
  bool has_background = false;  ///< The first score of each box is then not that of a class.
  std::array<float, 4> divisors = {1, 1, 1, 1};  ///< Of an encoded box's y, x, height and width.

  static std::string_view name() { return "Detect"; }
  std::vector<TensorType> infer(TensorTypes inputs) const;
  std::string attributes() const;
  static Effect effect() { return Effect::Locates; }
  static Access access() { return {Access::Pattern::Unknown}; }
  bool operator==(const Detect&) const = default;
};

/// Whether `node` is one of the above. The least change to its input can then reorder its results.
inline bool selects_by_rank(const Node& node) {
  return node.is<TopK>() || node.is<NonMaxSuppression>() || node.is<Detect>();
}

}  // namespace strop
