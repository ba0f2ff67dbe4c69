#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "formats/tflite/read/operation.h"

namespace strop::formats::tflite {

/// How to translate each operator, by the name that TFLite gives it.
using Translations = std::map<std::string_view, std::function<void(const Operation&)>>;

Translations buffer_translations();
Translations control_flow_translations();
Translations elementwise_translations();
Translations front_end_translations();
Translations layer_translations();
Translations list_translations();
Translations lstm_translations();
Translations movement_translations();
Translations reduction_translations();
Translations selection_translations();
Translations shape_translations();
Translations signal_translations();
Translations slice_translations();
Translations spatial_translations();
Translations state_translations();
Translations svdf_translations();

/// Dynamic-range models store weights as integers and compute in float. LiteRT rounds the
/// activations on the fly as well, which only adds error.
Value& weights_for(const Operation& op, const Value& data, size_t index);

/// Translates the operators of the scope's subgraph, whose inputs must be bound: all of them, or
/// those that `is_kept` marks.
void read_operators(Scope& scope, Graph& graph, const std::vector<bool>& is_kept = {});

}  // namespace strop::formats::tflite
