#pragma once

#include <string_view>

namespace strop::fuzz {

/// Reads a model and runs the passes. A small one goes on to one of the host, Cortex-M C or TFLite,
/// chosen by its bytes.
void exercise_model(std::string_view bytes);

}  // namespace strop::fuzz
