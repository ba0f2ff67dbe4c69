#include "support/os/memory.h"

#include <malloc.h>

#include <cstring>
#include <new>

#include "support/os/windows/win32.h"

namespace strop::os {

size_t page_bytes() {
  SYSTEM_INFO system = {};
  GetSystemInfo(&system);
  return system.dwPageSize;
}

const std::byte* map_file(int descriptor, size_t size) {
  const Handle mapping =
      own(CreateFileMappingW(handle_of(descriptor), nullptr, PAGE_READONLY, 0, 0, nullptr));
  void* view = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size) : nullptr;
  with_errno(view != nullptr);
  return static_cast<const std::byte*>(view);
}

void unmap_file(std::span<const std::byte> mapping) { UnmapViewOfFile(mapping.data()); }

// Unlocking pages that are not locked takes them out of the working set.
void drop_pages(std::span<const std::byte> pages) {
  VirtualUnlock(const_cast<std::byte*>(pages.data()), pages.size());
}

std::shared_ptr<std::byte> allocate_aligned(size_t bytes, size_t alignment) {
  void* start = _aligned_malloc(bytes, alignment);
  if (start == nullptr) throw std::bad_alloc();
  std::memset(start, 0, bytes);
  return {static_cast<std::byte*>(start), [](std::byte* block) { _aligned_free(block); }};
}

// Large pages need a privilege that users do not have.
std::shared_ptr<std::byte> allocate_huge_pages(size_t bytes) {
  void* start = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(start),
          [](std::byte* pages) { VirtualFree(pages, 0, MEM_RELEASE); }};
}

void put_heap_on_huge_pages() {}

}  // namespace strop::os
