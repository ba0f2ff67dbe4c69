#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace strop::os {

size_t page_bytes();

/// Maps the first `size` bytes of an open file for reading. Null if that fails, with `errno` set.
const std::byte* map_file(int descriptor, size_t size);
void unmap_file(std::span<const std::byte> mapping);

/// Takes pages of a mapped file out of this process's memory until they are read again.
void drop_pages(std::span<const std::byte> pages);

/// Zeros on the heap. `bytes` is a multiple of `alignment`. Throws `std::bad_alloc`.
std::shared_ptr<std::byte> allocate_aligned(size_t bytes, size_t alignment);

constexpr size_t kHugePageBytes = 2 << 20;

/// Zeros that cost nothing until they are touched, in huge pages where the system gives those
/// unasked. They start on a page. Throws `std::bad_alloc`.
std::shared_ptr<std::byte> allocate_huge_pages(size_t bytes);

/// Asks for huge pages behind the heap's next 30 MiB, which spares a short process most of its page
/// faults. It tunes the allocator of the whole process, so only a program may call it, and no
/// library. With another C library than GNU's it does nothing.
void put_heap_on_huge_pages();

}  // namespace strop::os
