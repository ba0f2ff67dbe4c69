#pragma once

#include <string>

#include "cortex_m/c/unit.h"
#include "cortex_m/core.h"

namespace strop::cortex_m::general {

/// A sum of products. Integers are summed unsigned, so that they wrap.
struct Dot {
  DType data = DType::Float32;
  DType weights = DType::Float32;
  std::string sum_type = "float";
  std::int64_t length = 0;
  std::int64_t weight_step = 1;
  std::int32_t data_zero_point = 0;
  bool takes_zero_point = false;  ///< That of the weights.
};

/// `sum_type f(const data *x, const weights *w[, int32_t zero_point])`.
std::string define_dot(CUnit& unit, const Core& core, const Dot& dot);

std::int64_t cycles_per_product(const Dot& dot, const Core& core);

}  // namespace strop::cortex_m::general
