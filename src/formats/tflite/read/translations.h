#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "formats/tflite/read/operation.h"

namespace strop::formats::tflite {

/// How to translate each operator, by the name that TFLite gives it.
using Translations = std::map<std::string_view, std::function<void(const Operation&)>>;

Translations elementwise_translations();
Translations layer_translations();
Translations lstm_translations();
Translations movement_translations();
Translations reduction_translations();
Translations selection_translations();
Translations shape_translations();
Translations signal_translations();
Translations slice_translations();
Translations spatial_translations();
Translations state_translations();

}  // namespace strop::formats::tflite
