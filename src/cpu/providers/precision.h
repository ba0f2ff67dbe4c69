#pragma once

namespace strop::cpu {

/// What a float layer multiplies in. Its bias, its sums and its result are float32 either way.
enum class Precision { Float32, Bfloat16 };

}  // namespace strop::cpu
