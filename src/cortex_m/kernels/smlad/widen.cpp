#include "cortex_m/kernels/smlad/widen.h"

#include "cortex_m/c/assembly.h"

namespace strop::cortex_m {
namespace {

constexpr std::int64_t kUnrolledWords = 4;
constexpr std::array<std::string_view, 3> kSources = {"r1", "r2", "r3"};
constexpr std::array<std::string_view, 6> kWords = {"r4", "r5", "r6", "r7", "r8", "r12"};

Assembly widen_code(std::int64_t pixels, std::int64_t run_bytes) {
  const Registers both = Registers(kWords).first(2 * pixels);
  const Registers even = both.first(pixels);
  const Registers odd = both.last(pixels);
  Assembly code;
  const auto widen_words = [&](std::int64_t count) {
    for (std::int64_t word = 0; word < count; ++word) {
      for (int p = 0; p < pixels; ++p) code("ldr {}, [{}], #4", odd[p], kSources[p]);
      for (int p = 0; p < pixels; ++p) code("sxtb16 {}, {}", even[p], odd[p]);
      for (int p = 0; p < pixels; ++p) code("sxtb16 {0}, {0}, ror #8", odd[p]);
      code.store_next("r0", both);
    }
  };

  const std::string_view saved = pixels == 1 ? "r4, r5" : "r4-r8";
  code("push {{{}, lr}}", saved);
  std::int64_t words = run_bytes / 4;
  if (words >= 2 * kUnrolledWords) {
    code.move_constant("lr", words / kUnrolledWords);
    const std::string loop = code.label();
    widen_words(kUnrolledWords);
    code("subs lr, lr, #1");
    code("bne {}", loop);
    words %= kUnrolledWords;
  }
  widen_words(words);
  for (std::int64_t byte = 0; byte < run_bytes % 4; byte += 2) {
    for (int p = 0; p < pixels; ++p) {
      code("ldrsb {}, [{}, #{}]", even[p], kSources[p], byte);
      if (byte + 1 == run_bytes % 4) continue;
      code("ldrsb {}, [{}, #{}]", odd[p], kSources[p], byte + 1);
      code("pkhbt {0}, {0}, {1}, lsl #16", even[p], odd[p]);
    }
    code.store_next("r0", even);
  }
  code("pop {{{}, pc}}", saved);
  return code;
}

}  // namespace

std::vector<BytePair> widened_pairs(std::int64_t run_bytes) {
  std::vector<BytePair> pairs;
  std::int64_t byte = 0;
  for (; byte + 4 <= run_bytes; byte += 4) {
    pairs.push_back({byte, byte + 2});
    pairs.push_back({byte + 1, byte + 3});
  }
  for (; byte < run_bytes; byte += 2)
    pairs.push_back({byte, byte + 1 < run_bytes ? byte + 1 : kNoByte});
  return pairs;
}

std::string define_widen(CUnit& unit, std::int64_t pixels, std::int64_t run_bytes) {
  std::string parameters = "void *to";
  for (int pixel = 0; pixel < pixels; ++pixel)
    parameters += fmt::format(", const int8_t *from{}", pixel);
  return widen_code(pixels, run_bytes)
      .define(unit, fmt::format("widen_{}x{}", pixels, run_bytes),
              "Widens bytes to pairs of halfwords, and interleaves the pixels.", parameters);
}

std::int64_t widen_cycles(std::int64_t pixels, std::int64_t run_bytes) {
  return 16 + 4 * pixels + (run_bytes + run_bytes % 4) * (5 * pixels + 3) / 4;
}

std::int64_t widen_flash_bytes(std::int64_t pixels, std::int64_t run_bytes) {
  return widen_code(pixels, run_bytes).bytes();
}

}  // namespace strop::cortex_m
