#include "mcu/isa/families.h"

namespace strop::mcu {
namespace {

std::vector<Family::Condition> on_cortex_m(std::vector<Family::Condition> conditions) {
  conditions.insert(conditions.begin(),
                    {"defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && "
                     "!defined(__ARM_BIG_ENDIAN)"});
  conditions.push_back(
      {"(defined(${NAME}_MAY_BORROW_R9) || !(defined(__ARM_RWPI) || "
       "(defined(__PIC__) && !defined(__clang__))))",
       "r9"});
  return conditions;
}

// Zephyr can make unaligned loads fault without telling the compiler.
std::vector<Family::Condition> on_thumb2(std::vector<Family::Condition> conditions) {
  conditions.push_back(
      {"defined(__thumb2__) && defined(__ARM_FEATURE_UNALIGNED) && "
       "!defined(CONFIG_TRAP_UNALIGNED_ACCESS)"});
  return on_cortex_m(std::move(conditions));
}

}  // namespace

std::span<const Family> all_families() {
  static const std::vector<Family> families = {
      {"Cortex-M55, M85",
       {"cortex-m55", "cortex-m85"},
       on_thumb2({{"defined(__ARM_FEATURE_MVE)"}, {"(__ARM_FEATURE_MVE & 2)", "f32"}})},
      {"Cortex-M4, M7, M33",
       {"cortex-m4", "cortex-m7", "cortex-m33"},
       on_thumb2({{"defined(__ARM_FEATURE_DSP)"}})},
      {"Cortex-M3", {"cortex-m3"}, on_thumb2({})},
      {"Cortex-M0, M0+, M23",
       {"cortex-m0plus", "cortex-m0", "cortex-m23"},
       on_cortex_m({{"(defined(__ARM_ARCH_6M__) || defined(__ARM_ARCH_8M_BASE__))"}})},
      {"RV32IM",
       {"rv32imc", "rv32imafc"},
       {{"defined(__riscv_mul) && __riscv_xlen == 32 && !defined(__riscv_32e)"}}},
      {"any 32-bit chip", {"portable"}},
  };
  return families;
}

}  // namespace strop::mcu
