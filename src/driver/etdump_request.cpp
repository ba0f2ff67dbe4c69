#include "driver/etdump_request.h"

#include "support/os/environment.h"

namespace strop::driver {

std::string requested_etdump() {
  for (const char* variable : {"STROP_ETDUMP", "ET_CPU_ETDUMP"}) {
    std::string path = os::variable(variable).value_or("");
    if (!path.empty()) return path;
  }
  return {};
}

}  // namespace strop::driver
