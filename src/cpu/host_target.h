#pragma once

#include <memory>

#include "cpu/options.h"
#include "target/target.h"

namespace strop::cpu {

/// Fails on an unknown provider or implementation, and lists the real ones.
std::unique_ptr<Target> make_target(const HostOptions& options);

}  // namespace strop::cpu
