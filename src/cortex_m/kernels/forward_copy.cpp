#include "cortex_m/kernels/forward_copy.h"

namespace strop::cortex_m {
namespace {

constexpr const char* kCopyVectors = R"(
    $inline void $name(void *to, const void *from, int bytes) {
      __asm__ volatile(
        "dlstp.8 lr, %2\n"
        "1: vldrb.8 q0, [%1], #16\n"
        "vstrb.8 q0, [%0], #16\n"
        "letp lr, 1b"
        : "+&r"(to), "+&r"(from) : "r"(bytes) : "lr", "q0", "memory"
      );
    })";

constexpr const char* kCopyWords = R"(
    static void $name(void *to, const void *from, int bytes) {
      typedef uint32_t __attribute__((may_alias, aligned(1))) Word;
      int8_t *target = (int8_t *)to;
      const int8_t *source = (const int8_t *)from, *const end = source + bytes;
      for (const int8_t *const blocks_end = end - bytes % 16; source != blocks_end; source += 16, target += 16) {
        const Word *const words = (const Word *)source;
        const uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
        ((Word *)target)[0] = a;
        ((Word *)target)[1] = b;
        ((Word *)target)[2] = c;
        ((Word *)target)[3] = d;
      }
      while (source != end) *target++ = *source++;
    })";

constexpr const char* kCopyByLibrary = R"(
    $inline void $name(void *to, const void *from, int bytes) { memmove(to, from, (size_t)bytes); })";

}  // namespace

std::string define_forward_copy(CUnit& unit, InstructionSet instruction_set) {
  if (instruction_set == InstructionSet::Helium) return unit.define("copy_forward", kCopyVectors);
  if (instruction_set == InstructionSet::Dsp) return unit.define("copy_forward", kCopyWords);
  unit.include("string.h");
  return unit.define("copy_forward", kCopyByLibrary);
}

std::int64_t forward_copy_cycles(std::int64_t bytes, InstructionSet instruction_set) {
  if (instruction_set == InstructionSet::Helium) return 6 + bytes / 4;
  return 20 + bytes * (instruction_set == InstructionSet::Dsp ? 1 : 4);
}

}  // namespace strop::cortex_m
