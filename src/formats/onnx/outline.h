#pragma once

#include <string_view>

namespace strop::formats::onnx {

/// Fails if the encoded model is too large, has too many nodes or nests its graphs too deep. This
/// comes before parsing, which makes hundreds of bytes of a node that takes two. Damage is left to
/// the parser.
void check_outline(std::string_view bytes);

}  // namespace strop::formats::onnx
