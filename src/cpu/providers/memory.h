#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ir/node.h"

namespace strop::cpu {

/// Every tensor and scratch block starts on this boundary, and this many bytes past its end may be
/// read, though they may hold anything.
constexpr std::int64_t kAlignment = Tensor::kAlignment;

/// Zeroed, aligned bytes. Large blocks ask for huge pages, which spare both faults and TLB misses.
class Block {
 public:
  Block() = default;
  explicit Block(std::int64_t bytes);

  std::byte* data() const { return data_.get(); }

 private:
  std::shared_ptr<std::byte> data_;
};

/// What a plan's kernels packed. It holds no addresses, so it can be stored and mapped again.
struct PackedWeights {
  std::vector<std::span<const std::byte>> pieces;  ///< One for each call of `pack`, in order.
  std::shared_ptr<const void> owner;
};

/// Holds packed weights side by side, in the order in which they will be read.
///
/// A plan makes each kernel twice. The first only packs, and is dropped. The second, which runs,
/// gets the same pieces from a pool that never calls `fill`; with a cache it is the only one. So:
/// - `fill` writes to its elements and to nothing else, and stores no address in them.
/// - The calls of `pack`, and what they write, follow from the graph, the offer, the `Settings` and
///   the routines alone: never from a clock or the environment.
/// - Work that grows with the weights belongs inside `fill`. Reading them elsewhere is safe, but is
///   done at each start.
class WeightPool {
 public:
  /// A pool that packs.
  WeightPool() = default;

  /// A pool that hands out these pieces again.
  explicit WeightPool(PackedWeights packed) : packed_(std::move(packed)), is_loading_(true) {}

  /// Zeroed and aligned; it lasts as long as the pool.
  template <typename T>
  T* allocate(std::int64_t count) {
    return reinterpret_cast<T*>(allocate_bytes(count * static_cast<std::int64_t>(sizeof(T))));
  }

  /// Has `fill` write to `count` zeroed elements. If the pool already holds the same bytes, as when
  /// layers share their weights, it returns those and keeps no second copy. `fill` must not use the
  /// pool.
  template <typename T, typename Fill>
  const T* pack(std::int64_t count, Fill fill) {
    if (is_loading_) return reinterpret_cast<const T*>(next_piece(count * sizeof(T)));
    T* packed = allocate<T>(count);
    fill(packed);
    const auto piece = keep_once(std::as_writable_bytes(std::span(packed, count)));
    return reinterpret_cast<const T*>(packed_.pieces.emplace_back(piece).data());
  }

  /// Ends a pool that packs.
  PackedWeights packed() &&;

  /// For a constant that a kernel reads where the graph has it. It counts once.
  void count_in_place(const Tensor& constant);

  /// For weights that a library keeps in memory of its own.
  void count_outside(std::int64_t bytes) { bytes_ += bytes; }

  std::int64_t bytes() const { return allocated_bytes_ + bytes_; }

 private:
  std::byte* allocate_bytes(std::int64_t bytes);
  std::span<const std::byte> keep_once(std::span<std::byte> newest);
  const std::byte* next_piece(size_t bytes);
  void count_once(std::span<const std::byte> bytes);

  PackedWeights packed_;
  bool is_loading_ = false;
  size_t pieces_loaded_ = 0;
  std::vector<Block> blocks_;
  std::unordered_multimap<size_t, std::span<const std::byte>> by_fingerprint_;
  std::unordered_set<const std::byte*> counted_;
  std::byte* next_ = nullptr;
  std::int64_t room_ = 0;
  std::int64_t allocated_bytes_ = 0;
  std::int64_t bytes_ = 0;  ///< Those that lie outside `blocks_`.
};

/// Where each value lies.
class Memory {
 public:
  void place(const Value& value, std::byte* address) { addresses_[&value] = address; }

  /// Also for constants, which are copied if need be to keep the promise of `kAlignment`.
  template <typename T = void>
  const T* read(const Value& value) {
    return static_cast<const T*>(find(value));
  }

  template <typename T = void>
  T* write(const Value& value) const {
    return reinterpret_cast<T*>(addresses_.at(&value));
  }

 private:
  const void* find(const Value& value);

  std::unordered_map<const Value*, std::byte*> addresses_;
  std::unordered_map<const Value*, Tensor> constants_;
};

}  // namespace strop::cpu
