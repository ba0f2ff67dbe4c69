#include "cpu/providers/native/instruction_set.h"

namespace strop::cpu::native {

// simd/routines.cpp defines these each time that it is compiled.
// clang-format off
namespace N_AVX3 { extern const Routines kRoutines, kRoutinesWithVnni; }
namespace N_AVX3 { extern const Routines kRoutinesWithBfloat16, kRoutinesWithSlowBfloat16; }
namespace N_AVX2 { extern const Routines kRoutines; }
namespace N_SSE4 { extern const Routines kRoutines; }
namespace N_NEON { extern const Routines kRoutines; }
// clang-format on

namespace {

#if defined(__x86_64__)
const Routines& vnni_routines() {
  if (!__builtin_cpu_supports("avx512bf16")) return N_AVX3::kRoutinesWithVnni;
  return __builtin_cpu_is("amd") ? N_AVX3::kRoutinesWithBfloat16
                                 : N_AVX3::kRoutinesWithSlowBfloat16;
}
#endif

std::vector<InstructionSet> detect_instruction_sets() {
  std::vector<InstructionSet> sets;
#if defined(__x86_64__)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi2");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (has_avx512 && __builtin_cpu_supports("avx512vnni")) {
    sets.push_back({"AVX-512 VNNI", vnni_routines()});
  }
  if (has_avx512) sets.push_back({"AVX-512", N_AVX3::kRoutines});
  if (has_avx2) sets.push_back({"AVX2", N_AVX2::kRoutines});
  if (__builtin_cpu_supports("sse4.2")) sets.push_back({"SSE4", N_SSE4::kRoutines});
#elif defined(__aarch64__)
  sets.push_back({"NEON", N_NEON::kRoutines});
#endif
  return sets;
}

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
