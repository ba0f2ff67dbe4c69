#pragma once

#include <span>

#include "mcu/package/family.h"

namespace strop::mcu {

/// In the order in which a package's header tries them. Each core is in one. The last has no
/// conditions, and holds the portable C.
std::span<const Family> all_families();

}  // namespace strop::mcu
