#pragma once

#include "strop/export.h"

namespace strop::cli {

/// The whole program. Exported for our own launchers; not part of the public API.
STROP_API int main(int argc, const char* const* argv);

}  // namespace strop::cli
