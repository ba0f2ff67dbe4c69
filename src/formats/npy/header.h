#pragma once

#include <string>
#include <string_view>

#include "ir/shape.h"

namespace strop::formats {

/// What stands before the elements in a .npy file.
struct NpyHeader {
  std::string element_code;  ///< NumPy's: "<f4" is a little-endian float of 4 bytes.
  bool fortran_order = false;
  Shape shape;
};

/// Parses the header and removes it from `file`.
NpyHeader take_npy_header(std::string_view& file);

std::string encode_npy_header(std::string_view element_code, const Shape& shape);

}  // namespace strop::formats
