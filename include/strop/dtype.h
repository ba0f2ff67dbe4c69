#pragma once

namespace strop {

/// A tensor's element type. `Bool` takes one byte, 0 or 1.
enum class DType { Float32, Int8, UInt8, Int16, Int32, Int64, Bool };

}  // namespace strop
