#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/npy/header.h"
#include "ir/tensor.h"

namespace strop::formats {

/// Any byte order and Fortran order are undone. float16 and float64 become float32, and uint16,
/// uint32 and uint64 become int64.
Tensor decode_elements(const NpyHeader& header, std::string_view elements);

/// The same for a whole file's bytes.
Tensor decode_npy(std::string_view file);

/// The strings of a file that holds one axis of them. None for a file of any other elements.
std::optional<std::vector<std::string>> decode_texts(std::string_view file);

/// Errors name the path.
Tensor read_npy(const std::filesystem::path& path);

std::string encode_npy(const Tensor& tensor);

}  // namespace strop::formats
