#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>

namespace strop::cache {

/// Stands for some bytes. No accident gives two the same one, but it is no defence against forgery.
struct Digest {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  auto operator<=>(const Digest&) const = default;
};

Digest digest_of(std::span<const std::byte> bytes);

}  // namespace strop::cache
