#pragma once

#include <optional>
#include <vector>

#include "cpu/providers/native/instruction_set.h"

namespace strop::test {

/// The best instruction set, changed so that it pairs products wherever it may, also on a CPU where
/// that gains nothing. There is none without AVX-512.
inline std::optional<cpu::native::InstructionSet> with_eager_pairing() {
  using namespace cpu::native;
  if (best_instruction_set() == nullptr) return std::nullopt;
  Routines routines = best_instruction_set()->routines;
  static std::vector<GemmMicrokernel> rows(routines.gemm_microkernels.begin(),
                                           routines.gemm_microkernels.end());
  rows.front().product_slots = 1e3;
  routines.gemm_microkernels = rows;
  routines.features |= kSeparateAdders;
  if (!routines.has(GemmMethod::Paired)) return std::nullopt;
  return InstructionSet{"eager pairing", routines};
}

}  // namespace strop::test
