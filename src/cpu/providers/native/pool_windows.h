#pragma once

#include "cpu/providers/native/range.h"
#include "cpu/providers/native/request.h"
#include "ir/ops/pool.h"

namespace strop::cpu::native {

/// The input positions under a window that has no dilation.
inline Range window_at(const Pool& pool, const Shape& input, int axis, std::int64_t output) {
  const std::int64_t first = output * pool.window[axis].stride - pool.window[axis].pad_before;
  return Range{first, first + pool.kernel[axis]}.within({0, input[axis + 1]});
}

/// Whether every window of a 2-D `Pool` is a rectangle of its input. Declines it if not.
inline bool need_plain_windows(const Request& request) {
  const Node& node = request.node();
  const Pool& pool = node.as<Pool>();
  const Shape& input = node.input(0).shape();
  const auto is_plain = [&](int axis) {
    const std::int64_t last = node.output().shape()[axis + 1] - 1;
    return pool.window[axis].dilation == 1 && window_at(pool, input, axis, 0).size() > 0 &&
           window_at(pool, input, axis, last).size() > 0;
  };
  return request.need(is_plain(0) && is_plain(1),
                      "a window is dilated, or lies wholly in the padding");
}

}  // namespace strop::cpu::native
