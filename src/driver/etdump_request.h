#pragma once

#include <string>

namespace strop::driver {

/// The file that `STROP_ETDUMP`, or else `ET_CPU_ETDUMP`, names. Empty if neither does.
std::string requested_etdump();

}  // namespace strop::driver
