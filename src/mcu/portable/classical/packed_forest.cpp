#include "mcu/portable/classical/packed_forest.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "mcu/portable/classical/makers.h"
#include "support/text.h"

namespace strop::mcu::classical {
namespace {

constexpr std::int32_t kBelowEveryKey = INT32_MIN;
constexpr std::int64_t kLeastLeafCodes = 16;

constexpr std::string_view kWalk = R"(
    int32_t *const keys = (int32_t *)scratch;
    $for (int i = 0; i < $key_count; ++i) {
      const union { float real; int32_t bits; } x = {input[$sources[i] >> 1]};
      const int32_t size = x.bits & 0x7fffffff;
      keys[i] = x.bits < 0 ? -size : size;
      if (size > 0x7f800000) keys[i] = $sources[i] & 1 ? -0x7fffffff : 0x7fffffff;
    }
    $for (int i = 0; i < $target_count; ++i) output[i] = 0.0f;
    $for (int tree = 0; tree < $tree_count; ++tree) {
      const uint8_t *at = $stream + $starts[tree];
      int32_t code;
      while ((code = $code) < $key_count) {
        const int32_t threshold = $threshold;
        int32_t skip = at[$skip_at];
        at += $test_bytes;
        $long_skip
        if (keys[code] > threshold) at += skip;
      }
      code = code - $key_count$rest_of_leaf;
      $add
    })";

constexpr std::string_view kLongSkip = R"(
    if (skip == 0) {
      skip = $skip;
      at += $bytes;
    })";

constexpr std::string_view kAddList = R"(
    do {
      output[$targets[code] >> 1] += $weights[code];
    } while ($targets[code++] & 1);)";

int bytes_to_hold(std::int64_t largest) {
  return (static_cast<int>(std::bit_width(static_cast<std::uint64_t>(largest))) + 7) / 8;
}

// Compilers make one load of this where the core allows it.
std::string number_at(int offset, int bytes) {
  if (bytes == 1) return fmt::format("at[{}]", offset);
  std::vector<std::string> parts = {fmt::format("at[{}]", offset)};
  for (int i = 1; i < bytes; ++i) {
    parts.push_back(fmt::format("(uint32_t)at[{}] << {}", offset + i, 8 * i));
  }
  return "(int32_t)(" + join(parts, " | ") + ")";
}

Tensor in_least_bytes(const std::vector<std::int64_t>& numbers) {
  const std::int64_t largest = numbers.empty() ? 0 : std::ranges::max(numbers);
  const DType dtype = largest <= UINT8_MAX   ? DType::UInt8
                      : largest <= INT16_MAX ? DType::Int16
                                             : DType::Int32;
  return Tensor::of_integers({dtype, {std::ssize(numbers)}}, numbers);
}

template <typename T>
void keep_distinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <typename T>
std::int64_t place_in(const std::vector<T>& sorted, T value) {
  return std::ranges::lower_bound(sorted, value) - sorted.begin();
}

std::int64_t source_of(const Forest::Branch& branch) {
  return 2 * std::int64_t{branch.feature} + (branch.nan_is_low ? 1 : 0);
}

}  // namespace

// Writes the stream from its end, so that every skip is known when it is written. A place is the
// number of bytes from a record's start to that end.
class PackedForest::Packer {
 public:
  explicit Packer(PackedForest& packed) : packed_(packed), forest_(packed.forest_) {}

  void run() {
    list_tests();
    list_weights();
    const std::int64_t largest_record = 2 * (packed_.key_bytes_ + 7 + packed_.leaf_bytes_);
    if (std::ssize(forest_.branches) * largest_record > UINT16_MAX) packed_.long_skip_bytes_ = 4;

    for (const Forest::Link root : forest_.roots) packed_.starts_.push_back(place_of(root));
    for (std::int64_t& start : packed_.starts_) start = written() - start;
    std::ranges::reverse(packed_.stream_);
  }

 private:
  void list_tests() {
    std::vector<std::int32_t> thresholds = {kBelowEveryKey};
    for (const Forest::Branch& branch : forest_.branches) {
      packed_.sources_.push_back(source_of(branch));
      thresholds.push_back(order_key(branch.threshold));
    }
    if (forest_.branches.empty()) packed_.sources_ = {0};  // C has no empty arrays.
    keep_distinct(packed_.sources_);
    packed_.key_bytes_ = bytes_to_hold(std::ssize(packed_.sources_) + kLeastLeafCodes - 1);

    keep_distinct(thresholds);
    const int index_bytes = std::max(1, bytes_to_hold(std::ssize(thresholds) - 1));
    if (4 * std::ssize(thresholds) < (4 - index_bytes) * std::ssize(forest_.branches)) {
      packed_.thresholds_ = std::move(thresholds);
      packed_.threshold_bytes_ = index_bytes;
    }
  }

  void list_weights() {
    packed_.has_lists_ =
        std::ranges::any_of(forest_.leaves, [](const auto& leaf) { return leaf.size() > 1; });
    for (Forest::Leaf leaf : forest_.leaves) {
      first_weights_.push_back(std::ssize(packed_.weights_));
      if (leaf.empty()) leaf.emplace_back();
      for (const Forest::Weight& weight : leaf) {
        const int goes_on = &weight != &leaf.back() ? 1 : 0;
        packed_.weights_.push_back(weight.value);
        packed_.targets_.push_back(packed_.has_lists_ ? 2 * weight.target + goes_on
                                                      : weight.target);
      }
    }
    leaf_codes_ = (std::int64_t{1} << 8 * packed_.key_bytes_) - std::ssize(packed_.sources_);
    packed_.leaf_bytes_ = bytes_to_hold(first_weights_.back() / leaf_codes_);
  }

  std::int64_t written() const { return std::ssize(packed_.stream_); }

  void prepend(std::int64_t number, int bytes) {
    while (bytes-- > 0) packed_.stream_.push_back(static_cast<std::uint8_t>(number >> 8 * bytes));
  }

  void prepend_test(std::int64_t key, std::int32_t threshold, std::int64_t high) {
    const std::int64_t skip = written() - high;
    const bool is_long = skip > UINT8_MAX || skip == 0;
    packed_.has_long_skips_ |= is_long;
    if (is_long) prepend(skip, packed_.long_skip_bytes_);
    prepend(is_long ? 0 : skip, 1);
    prepend(packed_.thresholds_.empty() ? threshold : place_in(packed_.thresholds_, threshold),
            packed_.threshold_bytes_);
    prepend(key, packed_.key_bytes_);
  }

  // Makes the stream start with what `link` does.
  void prepend_link(Forest::Link link) {
    if (Forest::is_leaf(link)) {
      prepend(first_weights_[~link] / leaf_codes_, packed_.leaf_bytes_);
      prepend(std::ssize(packed_.sources_) + first_weights_[~link] % leaf_codes_,
              packed_.key_bytes_);
      leaf_places_[~link] = written();
    } else if (branch_places_[link] == 0) {
      prepend_branch(forest_.branches[link]);
      branch_places_[link] = written();
    } else if (branch_places_[link] != written()) {
      prepend_test(0, kBelowEveryKey, branch_places_[link]);  // This is a jump.
    }
  }

  void prepend_branch(const Forest::Branch& branch) {
    constexpr std::int64_t kNear = 240;
    const bool ends_both_ways = Forest::is_leaf(branch.low) && Forest::is_leaf(branch.high);
    const std::int64_t copy = ends_both_ways ? leaf_places_[~branch.high] : 0;
    const std::int64_t high = copy > 0 && written() - copy < kNear ? copy : place_of(branch.high);
    prepend_link(branch.low);
    prepend_test(place_in(packed_.sources_, source_of(branch)), order_key(branch.threshold), high);
  }

  std::int64_t place_of(Forest::Link link) {
    if (!Forest::is_leaf(link) && branch_places_[link] > 0) return branch_places_[link];
    prepend_link(link);
    return written();
  }

  PackedForest& packed_;
  const Forest& forest_;
  std::vector<std::int64_t> first_weights_;
  std::int64_t leaf_codes_ = 0;  // How many numbers of `key_bytes_` are not keys.
  std::vector<std::int64_t> branch_places_ = std::vector<std::int64_t>(forest_.branches.size());
  std::vector<std::int64_t> leaf_places_ = std::vector<std::int64_t>(forest_.leaves.size());
};

PackedForest::PackedForest(const Forest& forest) : forest_(forest) { Packer(*this).run(); }

std::string PackedForest::statements(const CUnit& unit, const DefineArray& define) const {
  const auto array = [&]<typename T>(std::string_view stem, const std::vector<T>& elements) {
    return define(stem, Tensor::of({std::ssize(elements)}, elements));
  };
  Fields leaves = {{"weights", array("leaf_weights", weights_)}};
  std::string_view add = "output[0] += $weights[code];";
  if (forest_.targets > 1) {
    leaves.emplace_back("targets", define("leaf_targets", in_least_bytes(targets_)));
    add = has_lists_ ? kAddList : "output[$targets[code]] += $weights[code];";
  }

  std::string threshold = number_at(key_bytes_, threshold_bytes_);
  if (!thresholds_.empty()) threshold = array("thresholds", thresholds_) + "[" + threshold + "]";
  const std::int64_t leaf_codes = (std::int64_t{1} << 8 * key_bytes_) - std::ssize(sources_);
  const Fields long_skip = {{"skip", number_at(0, long_skip_bytes_)}, {"bytes", long_skip_bytes_}};
  return unit.fill(
      kWalk, {{"key_count", sources_.size()},
              {"target_count", forest_.targets},
              {"tree_count", starts_.size()},
              {"sources", define("key_sources", in_least_bytes(sources_))},
              {"stream", array("trees", stream_)},
              {"starts", define("tree_starts", in_least_bytes(starts_))},
              {"code", number_at(0, key_bytes_)},
              {"threshold", threshold},
              {"skip_at", key_bytes_ + threshold_bytes_},
              {"test_bytes", key_bytes_ + threshold_bytes_ + 1},
              {"long_skip", has_long_skips_ ? fill(kLongSkip, long_skip) : ""},
              {"rest_of_leaf", leaf_bytes_ > 0 ? fmt::format(" + {} * {}", leaf_codes,
                                                             number_at(key_bytes_, leaf_bytes_))
                                               : ""},
              {"add", fill(add, leaves)}});
}

std::int64_t PackedForest::table_bytes() const {
  const auto bytes = [](const std::vector<std::int64_t>& numbers) {
    return in_least_bytes(numbers).type().bytes();
  };
  return std::ssize(stream_) + 4 * std::ssize(thresholds_) + 4 * std::ssize(weights_) +
         bytes(sources_) + bytes(starts_) + (forest_.targets > 1 ? bytes(targets_) : 0);
}

std::int64_t PackedForest::scratch_bytes() const { return 4 * std::ssize(sources_); }

std::int64_t PackedForest::cycles(const Core& core) const {
  const Costs& costs = core.costs;
  const std::int64_t per_weight = costs.turn_with(4) + costs.float_operation;
  const std::int64_t per_tree =
      costs.turn_with(3) + per_weight * std::ssize(weights_) / std::ssize(forest_.leaves);
  return std::ssize(sources_) * (costs.turn_with(3) + 8) + std::ssize(starts_) * per_tree +
         std::llround(forest_.total_visits()) * (costs.turn_with(4) + 6);
}

std::string call_for_rows(const CUnit& unit, const Node& node, std::string_view function,
                          std::string_view more) {
  const std::int64_t rows = node.input(0).shape()[0];
  const Index row = rows == 1 ? Index(0) : Index("row");
  std::string call = fill("$function($input, $output, scratch$more);",
                          {{"function", function},
                           {"input", Index("input") + row * node.input(0).shape()[1]},
                           {"output", Index("output") + row * node.output().shape()[1]},
                           {"more", more}});
  if (rows == 1) return call;
  return unit.fill("$for (int row = 0; row < $rows; ++row) $call",
                   {{"rows", rows}, {"call", call}});
}

Offer tree_table(const Node& node, const Core& core) {
  constexpr std::int64_t kWalkBytes = 200;
  if (!node.is<TreeEnsemble>()) return {};
  const auto packed = std::make_shared<const PackedForest>(*node.as<TreeEnsemble>().forest);
  const auto write = [&node, packed](CUnit& unit) {
    const std::string walk = packed->statements(
        unit,
        [&](std::string_view stem, const Tensor& elements) { return unit.array(stem, elements); });
    return call_for_rows(unit, node,
                         unit.define("walk_trees", R"(
        static void $name(const float *input, float *output, void *scratch) {
          $walk
        })",
                                     {{"walk", walk}}));
  };
  return Kernel{.scratch_bytes = packed->scratch_bytes(),
                .cycles = node.input(0).shape()[0] * packed->cycles(core),
                .flash_bytes = packed->table_bytes() + kWalkBytes,
                .write = write};
}

}  // namespace strop::mcu::classical
