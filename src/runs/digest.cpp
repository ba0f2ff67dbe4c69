#include "runs/digest.h"

#include <xxhash.h>

namespace strop::runs {

std::uint64_t digest(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace strop::runs
