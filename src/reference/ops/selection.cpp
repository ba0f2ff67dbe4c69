// The greatest elements, and the boxes that suppression keeps.

#include "ir/ops/selection.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "reference/ops/elements.h"
#include "reference/ops/walk.h"

namespace strop::reference {
namespace {

// Orders NaN after all numbers.
template <typename Number>
bool is_lesser(Number a, Number b) {
  return a < b || (!std::isnan(a) && std::isnan(b));
}

template <typename Number>
Kernel top_positions(const Node& node) {
  const auto& op = node.as<TopK>();
  const DType dtype = node.input(0).dtype();
  const Shape& shape = node.input(0).shape();
  const Shape from = strides_of(shape);
  const Shape to = strides_of(node.output().shape());
  const Walk<2> groups(shape, {from, to}, other_axes({op.axis}, node.input(0).rank()));
  return [=, order = Shape(shape[op.axis])](Inputs inputs, Outputs outputs) mutable {
    groups([&](std::int64_t source, std::int64_t target) {
      const auto comes_first = [&](std::int64_t i, std::int64_t j) {
        auto a = load<Number>(dtype, inputs[0], source + i * from[op.axis]);
        auto b = load<Number>(dtype, inputs[0], source + j * from[op.axis]);
        if (op.order == TopK::Order::Descending) std::swap(a, b);
        return is_lesser(a, b) || (!is_lesser(b, a) && i < j);
      };
      std::iota(order.begin(), order.end(), 0);
      std::ranges::partial_sort(order, order.begin() + op.count, comes_first);
      for (std::int64_t i = 0; i < op.count; ++i) {
        store(DType::Int64, outputs[0], target + i * to[op.axis], order[i]);
      }
    });
  };
}

float real_at(const TensorType& type, const void* data, std::int64_t index) {
  if (type.is_float32()) return load<float>(type.dtype, data, index);
  const std::int64_t steps = load(type.dtype, data, index) - type.quantization->zero_point();
  return static_cast<float>(steps) * type.quantization->scale();
}

using Box = std::array<float, 4>;

Box box_at(const TensorType& type, const void* data, std::int64_t row) {
  Box box;
  for (int i = 0; i < 4; ++i) box[i] = real_at(type, data, row * type.shape.back() + i);
  return box;
}

Box upright(const Box& box) {
  return {std::min(box[0], box[2]), std::min(box[1], box[3]), std::max(box[0], box[2]),
          std::max(box[1], box[3])};
}

float intersection_over_union(const Box& a, const Box& b) {
  const float height = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const float width = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  const bool overlap = height > 0 && width > 0;  // not where a corner is NaN
  if (!overlap) return 0;
  const auto area = [](const Box& box) { return (box[2] - box[0]) * (box[3] - box[1]); };
  const float common = height * width;
  return common / (area(a) + area(b) - common);
}

struct Candidate {
  float score;
  std::int64_t label;
  std::int64_t box;

  static bool is_better(const Candidate& a, const Candidate& b) {
    return std::tie(b.score, a.label, a.box) < std::tie(a.score, b.label, b.box);
  }
};

// Appends to `kept` what suppression leaves of `candidates`, of which it may reorder any.
template <typename BoxOf>
void suppress(const Suppression& rule, std::span<Candidate> candidates, const BoxOf& box_of,
              std::vector<Candidate>& kept) {
  const auto fails = [&](const Candidate& one) { return !rule.score.is_met_by(one.score); };
  candidates = {candidates.begin(), std::ranges::remove_if(candidates, fails).begin()};
  std::ranges::sort(candidates, [](const Candidate& a, const Candidate& b) {
    return std::tie(b.score, a.box) < std::tie(a.score, b.box);
  });
  const std::int64_t first = std::ssize(kept);
  for (const Candidate& candidate : candidates) {
    if (std::ssize(kept) - first == rule.most_kept) break;
    const Box box = upright(box_of(candidate.box));
    const auto hides_it = [&](const Candidate& earlier) {
      return rule.overlap.is_met_by(intersection_over_union(upright(box_of(earlier.box)), box));
    };
    if (std::none_of(kept.begin() + first, kept.end(), hides_it)) kept.push_back(candidate);
  }
}

Box decoded(const Detect& op, Box code, const Box& anchor) {
  for (int i = 0; i < 4; ++i) code[i] /= op.divisors[i];
  const float y = code[0] * anchor[2] + anchor[0];
  const float x = code[1] * anchor[3] + anchor[1];
  const float half_height = 0.5F * std::exp(code[2]) * anchor[2];
  const float half_width = 0.5F * std::exp(code[3]) * anchor[3];
  return {y - half_height, x - half_width, y + half_height, x + half_width};
}

class Detector {
 public:
  explicit Detector(const Node& node)
      : op_(node.as<Detect>()),
        types_(node.input_types()),
        classes_(types_[1].shape[2] - (op_.has_background ? 1 : 0)),
        candidates_(types_[1].shape[1]),
        kept_(op_.detections + candidates_.size()) {}

  void operator()(Inputs inputs, Outputs outputs) {
    const auto box_of = [&](std::int64_t box) {
      return decoded(op_, box_at(types_[0], inputs[0], box), box_at(types_[2], inputs[2], box));
    };
    kept_.clear();
    for (std::int64_t round = 0; round < (op_.by_class ? classes_ : 1); ++round) {
      for (std::int64_t box = 0; box < std::ssize(candidates_); ++box) {
        candidates_[box] = op_.by_class ? scored(inputs[1], round, box) : best(inputs[1], box);
      }
      suppress(op_.suppression, candidates_, box_of, kept_);
      if (op_.by_class) std::ranges::sort(kept_, Candidate::is_better);
      kept_.resize(std::min(std::ssize(kept_), op_.detections));
    }
    for (std::int64_t i = 0; i < op_.detections; ++i) {
      const bool is_found = i < std::ssize(kept_);
      std::ranges::copy(is_found ? box_of(kept_[i].box) : Box{},
                        static_cast<float*>(outputs[0]) + 4 * i);
      static_cast<float*>(outputs[1])[i] = is_found ? static_cast<float>(kept_[i].label) : 0;
      static_cast<float*>(outputs[2])[i] = is_found ? kept_[i].score : 0;
    }
    *static_cast<float*>(outputs[3]) = static_cast<float>(kept_.size());
  }

 private:
  Candidate scored(const void* scores, std::int64_t label, std::int64_t box) const {
    const std::int64_t end_of_row = (box + 1) * types_[1].shape[2];
    return {real_at(types_[1], scores, end_of_row - classes_ + label), label, box};
  }

  Candidate best(const void* scores, std::int64_t box) const {
    Candidate found = scored(scores, 0, box);
    for (std::int64_t label = 1; label < classes_; ++label) {
      const Candidate other = scored(scores, label, box);
      if (other.score > found.score) found = other;
    }
    return found;
  }

  Detect op_;
  std::vector<TensorType> types_;
  std::int64_t classes_;
  std::vector<Candidate> candidates_;
  std::vector<Candidate> kept_;  ///< Made at its greatest size, so that no call allocates.
};

}  // namespace

Kernel prepare_top_k(const Node& node) {
  return node.input(0).type().is_float32() ? top_positions<float>(node)
                                           : top_positions<std::int64_t>(node);
}

Kernel prepare_non_max_suppression(const Node& node) {
  const Suppression rule = node.as<NonMaxSuppression>().suppression;
  const TensorType boxes = node.input(0).type();
  const TensorType scores = node.input(1).type();
  const std::int64_t classes = scores.shape[1];
  const std::int64_t count = scores.shape[2];
  const std::int64_t elements = node.output().type().elements();
  std::vector<Candidate> candidates(count);
  return [=, kept = candidates](Inputs inputs, Outputs outputs) mutable {
    auto* next = static_cast<std::int64_t*>(outputs[0]);
    std::fill_n(next, elements, -1);
    for (std::int64_t group = 0; group < scores.shape[0] * classes; ++group) {
      const std::int64_t batch = group / classes;
      for (std::int64_t box = 0; box < count; ++box) {
        candidates[box] = {real_at(scores, inputs[1], group * count + box), group % classes, box};
      }
      const auto box_of = [&](std::int64_t box) {
        return box_at(boxes, inputs[0], batch * count + box);
      };
      kept.clear();
      suppress(rule, candidates, box_of, kept);
      for (const Candidate& one : kept) {
        next = std::ranges::copy(std::array{batch, one.label, one.box}, next).out;
      }
    }
  };
}

Kernel prepare_detect(const Node& node) { return Detector(node); }

}  // namespace strop::reference
