#include "support/mapped_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <mutex>

namespace strop {
namespace {

// Dropping pages is harmless only where a file stands behind them.
struct LiveMappings {
  std::mutex mutex;
  std::map<const std::byte*, const std::byte*> start_by_end;
};

// Never destroyed, since a model in a static variable may outlive it.
LiveMappings& live_mappings() {
  static auto* const mappings = new LiveMappings;
  return *mappings;
}

}  // namespace

std::shared_ptr<const std::byte> map_for_reading(int descriptor, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) return nullptr;

  const auto* start = static_cast<const std::byte*>(address);
  const std::lock_guard adding(live_mappings().mutex);
  live_mappings().start_by_end[start + size] = start;
  return {start, [=](const std::byte*) {
            const std::lock_guard removing(live_mappings().mutex);
            live_mappings().start_by_end.erase(start + size);
            munmap(address, size);
          }};
}

void release_mapped_pages(std::span<const std::byte> bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  if (bytes.size() < page) return;

  LiveMappings& mappings = live_mappings();
  const std::lock_guard lock(mappings.mutex);
  const auto found = mappings.start_by_end.lower_bound(bytes.data() + bytes.size());
  if (found == mappings.start_by_end.end() || std::less()(bytes.data(), found->second)) return;

  const size_t into_page = reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  madvise(const_cast<std::byte*>(bytes.data() - into_page), into_page + bytes.size(),
          MADV_DONTNEED);
}

}  // namespace strop
