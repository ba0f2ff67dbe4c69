#include "cpu/providers/memory.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "support/arithmetic.h"
#include "support/error.h"
#include "support/os/memory.h"

namespace strop::cpu {
namespace {

constexpr std::int64_t kHugePageBytes = os::kHugePageBytes;

// The sanitizer guards only the ends of heap blocks, so give it one for each allocation.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kKeepBlocksApart = true;
#else
constexpr bool kKeepBlocksApart = false;
#endif

// Reads only samples, since a large model's weights would take long to hash.
size_t fingerprint_of(std::span<const std::byte> bytes) {
  constexpr size_t kSamples = 16;
  constexpr size_t kSampleBytes = 64;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const size_t distance = std::max(kSampleBytes, text.size() / kSamples);
  size_t fingerprint = text.size();
  for (size_t start = 0; start < text.size(); start += distance) {
    fingerprint =
        31 * fingerprint + std::hash<std::string_view>()(text.substr(start, kSampleBytes));
  }
  return fingerprint;
}

}  // namespace

Block::Block(std::int64_t bytes) {
  const std::int64_t padded = round_up(bytes, kAlignment) + kAlignment;
  const bool is_large = padded >= kHugePageBytes / 4 && !kKeepBlocksApart;
  data_ = is_large ? os::allocate_huge_pages(round_up(padded, kHugePageBytes))
                   : os::allocate_aligned(padded, kAlignment);
}

std::byte* WeightPool::allocate_bytes(std::int64_t bytes) {
  constexpr std::int64_t kFirstBlockBytes = 64 << 10;
  const std::int64_t padded = round_up(bytes, kAlignment);
  if (padded > room_ || next_ == nullptr) {
    // Growing eightfold keeps small models small; pages that are never written cost nothing.
    const std::int64_t planned =
        std::clamp(8 * allocated_bytes_, kFirstBlockBytes, 64 * kHugePageBytes);
    room_ = kKeepBlocksApart ? padded : std::max(padded, planned);
    next_ = blocks_.emplace_back(room_).data();
  }
  std::byte* start = next_;
  next_ += padded;
  room_ -= padded;
  allocated_bytes_ += bytes;
  return start;
}

std::span<const std::byte> WeightPool::keep_once(std::span<std::byte> newest) {
  const size_t fingerprint = fingerprint_of(newest);
  for (auto [entry, end] = by_fingerprint_.equal_range(fingerprint); entry != end; ++entry) {
    const std::span<const std::byte> kept = entry->second;
    if (kept.size() != newest.size() || std::memcmp(kept.data(), newest.data(), kept.size()) != 0) {
      continue;
    }
    allocated_bytes_ -= std::ssize(newest);
    if (!kKeepBlocksApart) {
      std::ranges::fill(newest, std::byte{0});
      room_ += next_ - newest.data();
      next_ = newest.data();
    }
    return kept;
  }
  by_fingerprint_.emplace(fingerprint, newest);
  return newest;
}

PackedWeights WeightPool::packed() && {
  return {std::move(packed_.pieces), std::make_shared<std::vector<Block>>(std::move(blocks_))};
}

const std::byte* WeightPool::next_piece(size_t bytes) {
  if (pieces_loaded_ == packed_.pieces.size() || packed_.pieces[pieces_loaded_].size() != bytes) {
    fail_internally("a kernel asks for other weights than it packed");
  }
  const std::span<const std::byte> piece = packed_.pieces[pieces_loaded_++];
  count_once(piece);
  return piece.data();
}

void WeightPool::count_once(std::span<const std::byte> bytes) {
  if (!bytes.empty() && counted_.insert(bytes.data()).second) bytes_ += std::ssize(bytes);
}

void WeightPool::count_in_place(const Tensor& constant) { count_once(constant.bytes()); }

const void* Memory::find(const Value& value) {
  const Tensor* constant = value.constant();
  if (constant == nullptr) return addresses_.at(&value);

  const auto [kept, is_new] = constants_.try_emplace(&value, *constant);
  if (is_new && constant->is_view()) {
    kept->second = Tensor::copy_of(constant->type(), constant->bytes());
  }
  return kept->second.bytes().data();
}

}  // namespace strop::cpu
