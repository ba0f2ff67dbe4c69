#pragma once

// A forest as a stream of bytes, and the C that walks it. Tests compare integers, so they need no
// FPU, and no compiler flag changes how they treat NaN.

#include <functional>
#include <string>
#include <vector>

#include "ir/ops/trees.h"
#include "mcu/kernels/kernel.h"

namespace strop::mcu::classical {

/// A call first turns the features that the trees read into ordered integers, the keys. A record of
/// the stream then is one of these, with little-endian numbers as wide as this forest needs:
///
///     key, threshold, skip    a test. Its low side follows, and its high side is `skip` bytes on
///     key, threshold, 0, skip the same, for a skip that does not fit a byte
///     a number past the keys  a leaf, with the place of its first weight
class PackedForest {
 public:
  explicit PackedForest(const Forest& forest);

  /// Defines a constant array, and gives its name.
  using DefineArray = std::function<std::string(std::string_view stem, const Tensor& elements)>;

  /// The statements that compute `output` from one row `input`, with the help of `scratch`.
  std::string statements(const CUnit& unit, const DefineArray& define) const;

  std::int64_t table_bytes() const;
  std::int64_t scratch_bytes() const;
  std::int64_t cycles(const Core& core) const;

 private:
  class Packer;

  const Forest& forest_;
  std::vector<std::int64_t> sources_;     // Of each key: twice its feature, plus 1 if NaN is low.
  std::vector<std::int32_t> thresholds_;  // If records hold indices into this, and not thresholds.
  std::vector<std::uint8_t> stream_;
  std::vector<std::int64_t> starts_;
  std::vector<float> weights_;
  std::vector<std::int64_t> targets_;  // With `has_lists_`, doubled, plus 1 if another follows.
  bool has_lists_ = false;
  bool has_long_skips_ = false;
  int key_bytes_ = 1;
  int threshold_bytes_ = 4;
  int long_skip_bytes_ = 2;
  int leaf_bytes_ = 0;  // Beyond `key_bytes_`.
};

/// Calls `function(input, output, scratch)`, with `more` after those arguments, for each row.
std::string call_for_rows(const CUnit& unit, const Node& node, std::string_view function,
                          std::string_view more = {});

}  // namespace strop::mcu::classical
