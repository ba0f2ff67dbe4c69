#pragma once

#include "formats/tflite/legalize/rewrite.h"

namespace strop::formats::tflite {

Value* legalize_tree_ensemble(const Rewrite& rewrite);

}  // namespace strop::formats::tflite
