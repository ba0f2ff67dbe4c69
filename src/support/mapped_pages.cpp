#include "support/mapped_pages.h"

#include <cstdint>
#include <map>
#include <mutex>

#include "support/os/memory.h"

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
  const std::byte* start = os::map_file(descriptor, size);
  if (start == nullptr) return nullptr;

  const std::lock_guard adding(live_mappings().mutex);
  live_mappings().start_by_end[start + size] = start;
  return {start, [=](const std::byte*) {
            const std::lock_guard removing(live_mappings().mutex);
            live_mappings().start_by_end.erase(start + size);
            os::unmap_file({start, size});
          }};
}

void release_mapped_pages(std::span<const std::byte> bytes) {
  const size_t page = os::page_bytes();
  if (bytes.size() < page) return;

  LiveMappings& mappings = live_mappings();
  const std::lock_guard lock(mappings.mutex);
  const auto found = mappings.start_by_end.lower_bound(bytes.data() + bytes.size());
  if (found == mappings.start_by_end.end() || std::less()(bytes.data(), found->second)) return;

  const size_t into_page = reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
  os::drop_pages({bytes.data() - into_page, into_page + bytes.size()});
}

}  // namespace strop
