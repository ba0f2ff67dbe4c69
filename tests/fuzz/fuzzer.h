#pragma once

#include <string>
#include <string_view>

#include "fuzz/chance.h"

namespace strop::fuzz {

/// One reader, and a way to change its inputs that keeps most of them readable.
struct Fuzzer {
  std::string_view name;

  /// May throw `Error`. Any other exception, and any internal error, is a finding.
  void (*run)(std::string_view input);

  void (*mutate)(std::string& input, Chance& chance);

  /// Adds parts of `other` to `input`. May be null.
  void (*cross)(std::string& input, std::string_view other, Chance& chance) = nullptr;
};

Fuzzer tflite_fuzzer();
Fuzzer pt2_fuzzer();
Fuzzer onnx_fuzzer();
Fuzzer npy_fuzzer();
Fuzzer npz_fuzzer();
Fuzzer csv_fuzzer();
Fuzzer wav_fuzzer();
Fuzzer image_fuzzer();
Fuzzer log_fuzzer();
Fuzzer run_fuzzer();

/// Ends the process, so that libFuzzer saves the input.
[[noreturn]] void report_finding(std::string_view what);

/// Reports a message that blames strop instead of the input.
void check_message(std::string_view message);

/// libFuzzer's own mutations, which know the values that the readers compare with.
void mutate_bytes(std::string& bytes);

}  // namespace strop::fuzz
