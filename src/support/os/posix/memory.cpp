#include "support/os/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "support/arithmetic.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace strop::os {

size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

const std::byte* map_file(int descriptor, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  return address != MAP_FAILED ? static_cast<const std::byte*>(address) : nullptr;
}

void unmap_file(std::span<const std::byte> mapping) {
  munmap(const_cast<std::byte*>(mapping.data()), mapping.size());
}

void drop_pages(std::span<const std::byte> pages) {
  madvise(const_cast<std::byte*>(pages.data()), pages.size(), MADV_DONTNEED);
}

std::shared_ptr<std::byte> allocate_aligned(size_t bytes, size_t alignment) {
  void* start = std::aligned_alloc(alignment, bytes);
  if (start == nullptr) throw std::bad_alloc();
  std::memset(start, 0, bytes);
  return {static_cast<std::byte*>(start), std::free};
}

std::shared_ptr<std::byte> allocate_huge_pages(size_t bytes) {
  const size_t kept = round_up(bytes, page_bytes());
  size_t space = kept + kHugePageBytes;
  void* mapping = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* aligned = mapping;
  auto* start = static_cast<std::byte*>(std::align(kHugePageBytes, kept, aligned, space));

  // The slack on both sides would count against a limit on the address space.
  if (aligned != mapping) munmap(mapping, start - static_cast<std::byte*>(mapping));
  munmap(start + kept, space - kept);
#ifdef MADV_HUGEPAGE
  madvise(start, kept, MADV_HUGEPAGE);
#endif
  return {start, [=](std::byte*) { munmap(start, kept); }};
}

void put_heap_on_huge_pages() {
#ifdef __GLIBC__
  constexpr int kBytes = 30 << 20;
  // The allocator reaches these two limits by itself, once it has freed a block of this size. Under
  // them, the block below lies in the heap, and stays there for later allocations when it is freed.
  mallopt(M_MMAP_THRESHOLD, kBytes + (1 << 20));
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  auto* block = static_cast<std::byte*>(std::malloc(kBytes));
  if (block == nullptr) return;
  const size_t into_page = reinterpret_cast<std::uintptr_t>(block) % page_bytes();
  madvise(block - into_page, kBytes, MADV_HUGEPAGE);
  std::free(block);
#endif
}

}  // namespace strop::os
