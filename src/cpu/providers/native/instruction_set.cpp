#include "cpu/providers/native/instruction_set.h"

#include "support/os/environment.h"
#include "support/os/processor.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace strop::cpu::native {

// simd/routines.cpp defines this each time that it is compiled.
// clang-format off
namespace N_AVX3 { Routines routines_with(Features features); }
namespace N_AVX2 { Routines routines_with(Features features); }
namespace N_SSE4 { Routines routines_with(Features features); }
namespace N_NEON { Routines routines_with(Features features); }
// clang-format on

namespace {

Features if_present(bool is_present, Feature feature) { return is_present ? Features{feature} : 0; }

#if defined(__x86_64__)
// Of CPUID's leaf 7, for the features that Clang 19 has no name for.
struct Leaf {
  explicit Leaf(unsigned subleaf) { __get_cpuid_count(7, subleaf, &eax, &ebx, &ecx, &edx); }

  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
};

bool has_avx_vnni() { return (Leaf(1).eax >> 4U & 1U) != 0; }

bool may_use_amx() {
  return os::variable("STROP_AMX") == "1" && (Leaf(0).edx >> 25U & 1U) != 0 &&
         os::request_amx_tiles();
}

bool has_bfloat16_tiles() { return (Leaf(0).edx >> 22U & 1U) != 0; }

std::vector<InstructionSet> detect_instruction_sets() {
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  std::vector<InstructionSet> sets;
  if (has_avx512 && __builtin_cpu_supports("avx512vnni")) {
    const Features features = kByteProducts | if_present(__builtin_cpu_is("amd"), kQuickBfloat16) |
                              if_present(__builtin_cpu_supports("avx512vbmi"), kBytePermutes) |
                              if_present(__builtin_cpu_supports("avx512bf16"), kBfloat16Pairs);
    const Features tiles = kByteTiles | if_present(has_bfloat16_tiles(), kBfloat16Tiles);
    if (may_use_amx()) sets.push_back({"AMX", N_AVX3::routines_with(features | tiles)});
    sets.push_back({"AVX-512 VNNI", N_AVX3::routines_with(features)});
  }
  if (has_avx512) sets.push_back({"AVX-512", N_AVX3::routines_with(0)});
  if (has_avx2 && has_avx_vnni())
    sets.push_back({"AVX-VNNI", N_AVX2::routines_with(kByteProducts)});
  if (has_avx2) sets.push_back({"AVX2", N_AVX2::routines_with(0)});
  if (__builtin_cpu_supports("sse4.2")) sets.push_back({"SSE4", N_SSE4::routines_with(0)});
  return sets;
}
#elif defined(__aarch64__)
std::vector<InstructionSet> detect_instruction_sets() {
  const Features dot = if_present(os::has_arm_dot_product(), kByteProducts);
  const Features i8mm = if_present(os::has_arm_int8_matrices(), kByteMatrices);
  std::vector<InstructionSet> sets;
  if (i8mm != 0) sets.push_back({"NEON i8mm", N_NEON::routines_with(dot | i8mm)});
  if (dot != 0) sets.push_back({"NEON dot product", N_NEON::routines_with(dot)});
  sets.push_back({"NEON", N_NEON::routines_with(0)});
  return sets;
}
#else
std::vector<InstructionSet> detect_instruction_sets() { return {}; }
#endif

}  // namespace

const std::vector<InstructionSet>& available_instruction_sets() {
  static const std::vector<InstructionSet> sets = detect_instruction_sets();
  return sets;
}

const InstructionSet* best_instruction_set() {
  const std::vector<InstructionSet>& sets = available_instruction_sets();
  return sets.empty() ? nullptr : &sets.front();
}

}  // namespace strop::cpu::native
