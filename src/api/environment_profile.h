#pragma once

#include <memory>
#include <string>

#include "strop/tracer.h"

namespace strop {

/// A tracer whose events go to the ETDump file that the environment names, or null if it names
/// none. The file holds every such tracer of the process, and is written when one is destroyed and
/// at exit.
std::unique_ptr<Tracer> profile_if_requested(const std::string& model);

}  // namespace strop
