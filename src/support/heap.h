#pragma once

namespace strop {

/// Asks for huge pages behind the heap's next 30 MiB, which spares a short process most of its page
/// faults. It tunes the allocator of the whole process, so only a program may call it, and no
/// library. With another C library than GNU's it does nothing.
void put_heap_on_huge_pages();

}  // namespace strop
