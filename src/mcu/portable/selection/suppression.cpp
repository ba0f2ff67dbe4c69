// Greedy suppression of overlapping boxes, by itself and as the end of a single-shot detector.
// Scores are compared as they are stored, and a box is read only when its turn comes.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "mcu/portable/float/math.h"
#include "mcu/portable/general/scalar.h"
#include "mcu/portable/selection/heap.h"
#include "mcu/portable/selection/makers.h"

namespace strop::mcu::selection {
namespace {

constexpr std::int64_t kBoxBytes = 4 * sizeof(float);

std::string real_of(const TensorType& type, const std::string& stored) {
  if (type.is_float32()) return stored;
  return fmt::format("(float)({}) * {}", general::centered(stored, type.quantization->zero_point()),
                     float_literal(type.quantization->scale()));
}

// The operator and right side of a C comparison.
std::string meeting(const Threshold& threshold) {
  return (threshold.is_inclusive ? ">= " : "> ") + float_literal(threshold.value);
}

// A C condition on `stored`, an element of `type`.
std::string meets(const std::string& stored, const TensorType& type, const Threshold& threshold) {
  if (type.is_float32()) return stored + " " + meeting(threshold);
  const auto [min, max] = range_of(type.dtype);
  const auto steps = std::views::iota(min, max + 1);
  const std::int64_t failing =
      std::ranges::partition_point(
          steps,
          [&](std::int64_t step) {
            return !threshold.is_met_by(static_cast<float>(step - type.quantization->zero_point()) *
                                        type.quantization->scale());
          }) -
      steps.begin();
  // Compilers warn of a comparison whose result the type settles.
  if (failing == 0 || min + failing > max) return failing == 0 ? "1" : "0";
  return fmt::format("{} >= {}", stored, integer_literal(min + failing));
}

// `int f(const float *kept, int count)`: whether the box after the `count` kept ones overlaps one.
std::string define_is_hidden(CUnit& unit, const Threshold& overlap) {
  return unit.define("is_hidden", R"(
      $noinline int $name(float *kept, int count) {
        float *const a = kept + 4 * count;
        $for (int i = 0; i < 2; ++i) {
          const float corner = a[i];
          if (corner > a[i + 2]) {
            a[i] = a[i + 2];
            a[i + 2] = corner;
          }
        }
        $for (const float *b = kept; b != a; b += 4) {
          const float height = (b[2] < a[2] ? b[2] : a[2]) - (b[0] > a[0] ? b[0] : a[0]);
          const float width = (b[3] < a[3] ? b[3] : a[3]) - (b[1] > a[1] ? b[1] : a[1]);
          float overlap = 0;
          if (height > 0 && width > 0) {
            const float common = height * width;
            overlap = common / ((b[2] - b[0]) * (b[3] - b[1]) + (a[2] - a[0]) * (a[3] - a[1]) - common);
          }
          if (overlap $suppresses) return 1;
        }
        return 0;
      })",
                     {{"suppresses", meeting(overlap)}});
}

// One round of suppression. Its scratch holds the boxes that were kept, and then the heap.
class Round {
 public:
  Round(const Suppression& rule, const TensorType& scores, std::int64_t boxes, std::int64_t stride)
      : rule_(rule), scores_(scores), heap_{scores.dtype, boxes, stride} {
    rule_.most_kept = std::min(rule_.most_kept, boxes);
  }

  std::int64_t scratch_bytes() const { return rule_.most_kept * kBoxBytes + heap_.bytes(); }
  static std::int64_t flash_bytes() { return Heap::kFlashBytes + 500; }

  // The work depends on the scores. This takes all boxes for candidates, and visits as many again
  // as are kept.
  std::int64_t cycles(std::int64_t reading_a_box, const Core& core) const {
    const std::int64_t visits = std::min(2 * rule_.most_kept, heap_.capacity);
    const std::int64_t overlap = core.costs.turn_with(4) + 12 * core.costs.float_operation;
    return heap_.cycles(visits, core) + visits * (reading_a_box + overlap * rule_.most_kept / 2);
  }

  // Statements that go through the scores at `keys`. `read` puts the corners of box `box` into
  // `corners`, and `keep` runs for each box that is kept.
  std::string write(CUnit& unit, std::string_view read, std::string_view keep) const {
    const std::string score = (Index("box") * heap_.key_stride).in("keys");
    return unit.fill(
        R"(
        float *const kept = (float *)scratch;
        $position *const heap = ($position *)(kept + 4 * $most_kept);
        int size = 0;
        $for (int box = 0; box < $boxes; ++box) {
          if ($is_candidate) heap[size++] = ($position)box;
        }
        $arrange(heap, size, keys);
        $for (int count = 0; count < $most_kept && size > 0; --size) {
          const int box = $take(heap, size, keys);
          float *const corners = kept + 4 * count;
          $read
          if ($is_hidden(kept, count)) continue;
          ++count;
          $keep
        })",
        heap_.define(unit) + Fields{{"most_kept", rule_.most_kept},
                                    {"boxes", heap_.capacity},
                                    {"is_candidate", meets(score, scores_, rule_.score)},
                                    {"is_hidden", define_is_hidden(unit, rule_.overlap)},
                                    {"read", read},
                                    {"keep", keep}});
  }

 private:
  Suppression rule_;
  TensorType scores_;
  Heap heap_;
};

std::string write_rows_of_kept(CUnit& unit, const Node& node, const Round& round) {
  const Shape& shape = node.input(1).shape();
  const std::string read =
      unit.fill("$for (int i = 0; i < 4; ++i) corners[i] = $corner;",
                {{"corner", real_of(node.input(0).type(), "boxes[4 * box + i]")}});
  return unit.fill(R"(
      $for (int i = 0; i < $elements; ++i) output[i] = -1;
      $for (int batch = 0; batch < $batches; ++batch, boxes += 4 * $count) {
        $for (int label = 0; label < $classes; ++label, keys += $count) {
          $round
        }
      })",
                   {{"elements", node.output().type().elements()},
                    {"batches", shape[0]},
                    {"classes", shape[1]},
                    {"count", shape[2]},
                    {"round", round.write(unit, read, R"(
                        *output++ = batch;
                        *output++ = label;
                        *output++ = box;)")}});
}

// `void f(float *corners, const T *code, const U *anchor)`.
std::string define_decode_box(CUnit& unit, const Node& node) {
  const auto& op = node.as<Detect>();
  const TensorType& codes = node.input(0).type();
  const TensorType& anchors = node.input(2).type();
  const auto divisor = [&](int first) {
    return fmt::format("(i == 0 ? {} : {})", float_literal(op.divisors[first]),
                       float_literal(op.divisors[first + 1]));
  };
  return unit.define("decode_box", R"(
      $noinline void $name(float *corners, const $code_type *code, const $anchor_type *anchor) {
        $for (int i = 0; i < 2; ++i) {
          const float extent = $extent;
          const float center = $shift / $shift_divisor * extent + $origin;
          const float half = 0.5f * $exp($growth / $growth_divisor) * extent;
          corners[i] = center - half;
          corners[i + 2] = center + half;
        }
      })",
                     {{"code_type", c_type(codes.dtype)},
                      {"anchor_type", c_type(anchors.dtype)},
                      {"origin", real_of(anchors, "anchor[i]")},
                      {"extent", real_of(anchors, "anchor[i + 2]")},
                      {"shift", real_of(codes, "code[i]")},
                      {"growth", real_of(codes, "code[i + 2]")},
                      {"shift_divisor", divisor(0)},
                      {"growth_divisor", divisor(2)},
                      {"exp", floats::define_exp(unit)}});
}

// The results stay sorted, so a box that is no better than the last of a full list ends its round.
constexpr std::string_view kInsertDetection = R"(
    const float score = $score;
    if (found == $detections && score <= found_scores[found - 1]) break;
    int at = found < $detections ? found++ : found - 1;
    $for (; at > 0 && found_scores[at - 1] < score; --at) {
      $for (int i = 0; i < 4; ++i) found_boxes[4 * at + i] = found_boxes[4 * at + i - 4];
      found_classes[at] = found_classes[at - 1];
      found_scores[at] = found_scores[at - 1];
    }
    $decode(found_boxes + 4 * at, codes + box * $code_size, anchors + 4 * box);
    found_scores[at] = score;
    $find_label
    found_classes[at] = (float)label;)";

constexpr std::string_view kRoundForEachClass = R"(
    $for (int label = 0; label < $classes; ++label) {
      const $key *const keys = scores + label;
      $round
    })";

constexpr std::string_view kRoundOnBestScores = R"(
    $key *const keys = ($key *)((char *)scratch + $round_bytes);
    $for (int box = 0; box < $boxes; ++box) {
      const $key *const row = scores + box * $row;
      $key best = row[0];
      $for (int i = 1; i < $classes; ++i) best = row[i] > best ? row[i] : best;
      keys[box] = best;
    }
    $round)";

std::string write_detections(CUnit& unit, const Node& node, const Round& round) {
  const auto& op = node.as<Detect>();
  const TensorType& scores = node.input(1).type();
  const std::int64_t row = scores.shape[2];
  const std::int64_t background = op.has_background ? 1 : 0;
  Fields fields = {{"detections", op.detections},
                   {"boxes", scores.shape[1]},
                   {"row", row},
                   {"background", background},
                   {"classes", row - background},
                   {"key", c_type(scores.dtype)},
                   {"score", real_of(scores, (Index("box") * (op.by_class ? row : 1)).in("keys"))},
                   {"decode", define_decode_box(unit, node)},
                   {"code_size", node.input(0).shape()[2]},
                   {"round_bytes", round.scratch_bytes()}};
  const std::string find_label = unit.fill(R"(
      int label = 0;
      $for (; scores[box * $row + label] != keys[box];) ++label;)",
                                           fields);
  fields.emplace_back("find_label", op.by_class ? "" : find_label);
  const std::string read =
      fill("$decode(corners, codes + box * $code_size, anchors + 4 * box);", fields);
  fields.emplace_back("round", round.write(unit, read, unit.fill(kInsertDetection, fields)));
  fields.emplace_back("rounds",
                      unit.fill(op.by_class ? kRoundForEachClass : kRoundOnBestScores, fields));
  return unit.fill(R"(
      int found = 0;
      scores += $background;
      $rounds
      *found_count = (float)found;
      $for (; found < $detections; ++found) {
        $for (int i = 0; i < 4; ++i) found_boxes[4 * found + i] = 0;
        found_classes[found] = found_scores[found] = 0;
      })",
                   fields);
}

}  // namespace

Offer non_max_suppression(const Node& node, const Core& core) {
  if (!node.is<NonMaxSuppression>()) return {};
  const TensorType& scores = node.input(1).type();
  const Round round(node.as<NonMaxSuppression>().suppression, scores, scores.shape[2], 1);
  return Kernel{
      .inputs = first_inputs({"boxes", "keys"}),
      .scratch_bytes = round.scratch_bytes(),
      .cycles = scores.shape[0] * scores.shape[1] * round.cycles(4 * core.costs.turn_with(2), core),
      .flash_bytes = Round::flash_bytes(),
      .write = [&node, round](CUnit& unit) { return write_rows_of_kept(unit, node, round); }};
}

Offer detect(const Node& node, const Core& core) {
  if (!node.is<Detect>()) return {};
  constexpr std::int64_t kDecodingBytes = 800;
  const auto& op = node.as<Detect>();
  const TensorType& scores = node.input(1).type();
  const std::int64_t boxes = scores.shape[1];
  const std::int64_t classes = scores.shape[2];
  const Round round(op.suppression, scores, boxes, op.by_class ? classes : 1);
  const std::int64_t round_cycles = round.cycles(60 * core.costs.float_operation, core);
  return Kernel{
      .inputs = first_inputs({"codes", "scores", "anchors"}),
      .outputs = {"found_boxes", "found_classes", "found_scores", "found_count"},
      .scratch_bytes = round.scratch_bytes() + (op.by_class ? 0 : bytes_for(scores.dtype, boxes)),
      .cycles = op.by_class ? classes * round_cycles
                            : round_cycles + scores.elements() * core.costs.turn_with(1),
      .flash_bytes = Round::flash_bytes() + kDecodingBytes,
      .write = [&node, round](CUnit& unit) { return write_detections(unit, node, round); }};
}

}  // namespace strop::mcu::selection
