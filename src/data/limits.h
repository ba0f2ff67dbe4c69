#pragma once

// What data may hold. docs/limits.md lists these for users.

#include <cstdint>

#include "ir/limits.h"

namespace strop::data {

constexpr std::int64_t kMaxPixels = 64 << 20;
constexpr std::int64_t kMaxSoundSamples = 128 << 20;  ///< Of all channels together.
constexpr std::int64_t kMaxTableBytes = 256 * limits::kMiB;
constexpr std::int64_t kMaxTableCells = 64 << 20;
constexpr std::int64_t kMaxArchiveEntries = 1'000;
constexpr std::int64_t kMaxUnpackedBytes = limits::kGiB;  ///< Of one array in an archive.
constexpr std::int64_t kMaxFolderEntries = 200'000;
constexpr int kMaxFolderDepth = 16;

/// Of all samples for one input, so that they fit in one tensor of floats.
constexpr std::int64_t kMaxElements = limits::kMaxTensorBytes / 4;

}  // namespace strop::data
