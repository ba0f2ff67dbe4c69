#pragma once

#include "cpu/providers/provider.h"

namespace strop::cpu {

/// Runs any supported node, slowly, with the reference's own code.
std::shared_ptr<const Provider> make_reference_provider();

}  // namespace strop::cpu
