#pragma once

#include "ir/graph.h"

namespace strop::passes {

/// The rewrites that every target wants. Inputs and outputs keep their types; integer results keep
/// their bytes. Afterwards every window is 2-D. Running it again, as after quantizing, is fine.
void optimize(Graph& graph);

/// Drops the `Quantize` behind each float input and the `Dequantize` before each float output.
void use_quantized_io(Graph& graph);

/// Gives each quantized input and output a float32 face.
void use_float_io(Graph& graph);

/// Drops the layout change at each input and output that has one.
void use_channels_last_io(Graph& graph);

}  // namespace strop::passes
