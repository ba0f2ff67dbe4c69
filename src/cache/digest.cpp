#include "cache/digest.h"

#include <xxhash.h>

// This header redirects the call below to the one that picks the CPU's widest vectors.
#if defined(STROP_XXHASH_DISPATCH) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

namespace strop::cache {

Digest digest_of(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace strop::cache
