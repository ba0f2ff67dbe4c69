#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace strop {

/// Maps `size` bytes of an open file for reading. Null if that fails, with `errno` set.
std::shared_ptr<const std::byte> map_for_reading(int descriptor, size_t size);

/// Says that `bytes` will not be read again soon. If they lie in such a mapping, their pages stop
/// counting as this process's memory; they stay readable. Any other bytes are left alone.
void release_mapped_pages(std::span<const std::byte> bytes);

}  // namespace strop
