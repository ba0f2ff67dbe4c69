#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strop::formats::onnx {

/// Fails if the encoded model is too large, has too many nodes or nests its graphs too deep. This
/// comes before parsing, which makes hundreds of bytes of a node that takes two. Damage is left to
/// the parser.
void check_outline(std::string_view bytes);

/// Fields that ONNX added after the schema that Debian ships.
constexpr int kFunctionDefaultsField = 11;
constexpr int kFunctionOverloadField = 13;
constexpr int kNodeOverloadField = 8;

/// The strings or messages that the sound, encoded `message` holds as field `number`.
std::vector<std::string> records_of(std::string_view message, int number);

}  // namespace strop::formats::onnx
