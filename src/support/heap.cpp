#include "support/heap.h"

#include <cstdint>
#include <cstdlib>

#include "support/os/memory.h"

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace strop {

void put_heap_on_huge_pages() {
#ifdef __GLIBC__
  constexpr int kBytes = 30 << 20;
  // The allocator reaches these two limits by itself, once it has freed a block of this size. Under
  // them, the block below lies in the heap, and stays there for later allocations when it is freed.
  mallopt(M_MMAP_THRESHOLD, kBytes + (1 << 20));
  mallopt(M_TRIM_THRESHOLD, 2 * kBytes);
  auto* block = static_cast<std::byte*>(std::malloc(kBytes));
  if (block == nullptr) return;
  const size_t into_page = reinterpret_cast<std::uintptr_t>(block) % os::page_bytes();
  madvise(block - into_page, kBytes, MADV_HUGEPAGE);
  std::free(block);
#endif
}

}  // namespace strop
