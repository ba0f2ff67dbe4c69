#include "mcu/size/model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace strop::mcu {

double SizeModel::expected_code_bytes(const Census& function, bool optimizes_size) const {
  const PerConstruct& bytes = optimizes_size ? bytes_for_size : bytes_for_speed;
  return std::inner_product(bytes.begin(), bytes.end(), function.counts.begin(), 0.0);
}

std::int64_t SizeModel::most_frame_bytes(const Census& function) const {
  using enum Construct;
  constexpr int kArgumentsInRegisters = 4;
  double bytes = frame.function + frame.stacked_argument *
                                      std::max(function.most_arguments - kArgumentsInRegisters, 0);
  if (function.uses_floats && !function.callees.empty()) bytes += frame.floats_across_calls;
  if (function[Loop] > 0) {
    bytes += frame.loops + frame.inner_loop * function[InnerLoop];
    for (const Construct construct : {Branch, Access, Operation, Product, Division, Constant, Table,
                                      FloatOperation, FloatBranch, WideOperation, WideProduct}) {
      bytes += frame.looped_construct * function[construct];
    }
    // The price of `loops` already holds the registers that one call makes a function save.
    bytes += frame.looped_construct * std::max<double>(function[Call] - 1, 0);
  }
  return 4 * static_cast<std::int64_t>(std::ceil(bytes / 4)) + function.local_array_bytes;
}

}  // namespace strop::mcu
