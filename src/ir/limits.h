#pragma once

#include <cstddef>
#include <cstdint>

#include "support/error.h"

/// What a model may ask for. docs/limits.md lists these for users.
namespace strop::limits {

constexpr std::int64_t kMiB = std::int64_t{1} << 20;
constexpr std::int64_t kGiB = std::int64_t{1} << 30;

constexpr size_t kMaxRank = 8;
constexpr std::int64_t kMaxTensorBytes = 512 * kMiB;
constexpr size_t kMaxNodes = 200'000;
constexpr int kMaxJsonNesting = 64;

/// Strides, dilations, window sizes and paddings: small enough that their products fit 64 bits.
constexpr std::int64_t kMaxWindowValue = 1 << 24;

/// Reading a model and folding its constants may each take this many times the bytes that they
/// start from, beyond their own allowance. Pruned, 4-bit and tied weights stay well below it.
constexpr std::int64_t kMaxGrowthFactor = 64;
constexpr std::int64_t kReadingAllowance = 512 * kMiB;
constexpr std::int64_t kFoldingAllowance = 2 * kGiB;
constexpr std::int64_t kFoldingOperations = 4'000'000'000;

constexpr std::int64_t kMaxLiveBytes = 4 * kGiB;
constexpr std::int64_t kMaxWeightBytes = 16 * kGiB;  ///< A tensor counts for each of its users.
constexpr std::int64_t kMaxOperations = 10'000'000'000'000;

/// Ends the reading, where another `Error` in a lowering would only mark its operator unsupported.
class Exceeded : public Error {
 public:
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void exceed(fmt::format_string<Args...> format, Args&&... arguments) {
  throw Exceeded(fmt::vformat(format, fmt::make_format_args(arguments...)));
}

void check_rank(size_t rank);
void check_node_count(size_t count);

}  // namespace strop::limits
