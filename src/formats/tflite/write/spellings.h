#pragma once

#include "formats/tflite/write/model_writer.h"

namespace strop::formats::tflite {

// Each gives the operator for a legalized node, and adds the constants that it needs.

Spelling spell_conv(ModelWriter& writer, const Node& node);
Spelling spell_conv_transpose(ModelWriter& writer, const Node& node);
Spelling spell_detector(ModelWriter& writer, const Node& node);
Spelling spell_suppression(ModelWriter& writer, const Node& node);
Spelling spell_top_k(ModelWriter& writer, const Node& node);
Spelling spell_fully_connected(ModelWriter& writer, const Node& node);
Spelling spell_pool(ModelWriter& writer, const Node& node);

/// For any node. Fails if TFLite has no such operator.
Spelling spell(ModelWriter& writer, const Node& node);

fb::Activation fused(const Activation& activation);

}  // namespace strop::formats::tflite
