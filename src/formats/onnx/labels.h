#pragma once

// A graph holds no text, so the text labels of a classical model become indices.

#include <string_view>

#include "formats/onnx/model.h"
#include "ir/class_names.h"

namespace strop::formats::onnx {

constexpr std::string_view kMlDomain = "ai.onnx.ml";

/// Whether it has an operator of ONNX-ML.
bool is_classical(const OnnxGraph& graph);

/// Puts indices in place of each list of labels that is only picked from and handed on. Other text
/// stays, and is refused later. Gives the names behind each output that now holds indices, and
/// those of the columns of each `ZipMap`.
ClassNames number_labels(OnnxGraph& graph);

}  // namespace strop::formats::onnx
