#pragma once

#include <string>
#include <vector>

#include "target/measurement.h"

namespace strop::report {

/// At most three things to fix, in words, the most rewarding first.
std::vector<std::string> worth_fixing(const Measurement& result);

}  // namespace strop::report
