#pragma once

// Custom operators, which have a name in place of a builtin's code, and a map for their options.

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "formats/tflite/write/model_writer.h"

namespace strop::formats::tflite {

using CustomOptionValues = std::map<std::string, std::variant<bool, std::int64_t, float>>;

Spelling custom_spelling(std::string name, std::vector<std::int32_t> inputs,
                         const CustomOptionValues& options);

}  // namespace strop::formats::tflite
