// libFuzzer's entry points. `fuzz --reader=NAME` takes libFuzzer's own options after that.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <span>

#include "fuzz/fuzzer.h"
#include "strop/error.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace strop::fuzz {
namespace {

Fuzzer chosen_fuzzer;

bool blames_strop(std::string_view text) { return text.find("internal error: ") != text.npos; }

Fuzzer find_fuzzer(std::span<char*> arguments) {
  std::string names;
  for (const Fuzzer& fuzzer :
       {tflite_fuzzer(), pt2_fuzzer(), onnx_fuzzer(), npy_fuzzer(), npz_fuzzer(), csv_fuzzer(),
        wav_fuzzer(), image_fuzzer(), log_fuzzer(), run_fuzzer()}) {
    if (std::ranges::count(arguments, fmt::format("--reader={}", fuzzer.name)) > 0) return fuzzer;
    names += fmt::format(" {}", fuzzer.name);
  }
  fmt::print(stderr, "Give --reader= one of:{}\n", names);
  std::exit(2);
}

size_t store(std::string_view bytes, char* to, size_t max_size) { return bytes.copy(to, max_size); }

}  // namespace

void report_finding(std::string_view what) {
  fmt::print(stderr, "FINDING: {}\n", what);
  std::abort();
}

void check_message(std::string_view message) {
  if (blames_strop(message)) report_finding(message);
}

void mutate_bytes(std::string& bytes) {
  constexpr size_t kMostAdded = 64;
  const size_t size = bytes.size();
  bytes.resize(size + kMostAdded);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

#pragma GCC visibility push(default)

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  chosen_fuzzer = find_fuzzer({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  // Messages quote their input, and libFuzzer learns those words from seeing them searched for.
  if (blames_strop({data, size})) return -1;
  try {
    chosen_fuzzer.run({data, size});
  } catch (const Error& error) {
    check_message(error.what());
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  std::string input(data, size);
  Chance chance(seed);
  if (chance.one_in(8)) {
    mutate_bytes(input);
  } else {
    chosen_fuzzer.mutate(input, chance);
  }
  return input.empty() ? size : store(input, data, max_size);
}

// `mutate_bytes` can end up here too, with a part of an input.
extern "C" size_t LLVMFuzzerCustomCrossOver(const char* data, size_t size, const char* other,
                                            size_t other_size, char* result, size_t max_size,
                                            unsigned seed) {
  std::string input(data, size);
  Chance chance(seed);
  if (chosen_fuzzer.cross != nullptr) {
    chosen_fuzzer.cross(input, {other, other_size}, chance);
  } else {
    chosen_fuzzer.mutate(input, chance);
  }
  constexpr size_t kLongestCross = 8192;  // Or inputs keep doubling, and get slow.
  return input.size() <= std::min(max_size, kLongestCross) ? store(input, result, max_size) : 0;
}

#pragma GCC visibility pop

}  // namespace strop::fuzz
