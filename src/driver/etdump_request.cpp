#include "driver/etdump_request.h"

#include <cstdlib>

namespace strop::driver {

std::string requested_etdump() {
  for (const char* variable : {"STROP_ETDUMP", "ET_CPU_ETDUMP"}) {
    const char* path = std::getenv(variable);
    if (path != nullptr && *path != '\0') return path;
  }
  return {};
}

}  // namespace strop::driver
