#include "allocations.h"

#include <atomic>
#include <cerrno>
#include <cstdlib>

namespace {

std::atomic<int> allocations = 0;

}  // namespace

#ifdef __SANITIZE_ADDRESS__

// The sanitizer owns the heap, and calls this on each allocation.
extern "C" __attribute__((visibility("default"))) void __sanitizer_malloc_hook(const volatile void*,
                                                                               size_t) {
  ++allocations;
}

#else

// glibc lets a program stand in front of its allocator.
#pragma GCC visibility push(default)
extern "C" {

void* __libc_malloc(size_t bytes);
void* __libc_calloc(size_t count, size_t bytes);
void* __libc_memalign(size_t alignment, size_t bytes);

void* malloc(size_t bytes) noexcept {
  ++allocations;
  return __libc_malloc(bytes);
}

void* calloc(size_t count, size_t bytes) noexcept {
  ++allocations;
  return __libc_calloc(count, bytes);
}

int posix_memalign(void** result, size_t alignment, size_t bytes) noexcept {
  ++allocations;
  *result = __libc_memalign(alignment, bytes);
  return *result != nullptr ? 0 : ENOMEM;
}
}
#pragma GCC visibility pop

#endif

namespace strop::test {

int count_allocations(const std::function<void()>& action) {
  const int before = allocations;
  action();
  return allocations - before;
}

}  // namespace strop::test
