#pragma once

#include "ir/node.h"
#include "tflite_generated.h"

namespace strop::formats::tflite {

/// The version of `builtin` that first took the element type of `node`. A runtime that is too old
/// goes by it to refuse the file instead of misreading it.
int version_for(fb::Builtin builtin, const Node& node);

}  // namespace strop::formats::tflite
