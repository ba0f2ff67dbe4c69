#pragma once

// How each operator is spelled in XNNPACK. All of these throw `Unfit` for what it cannot do.

#include "cpu/providers/xnnpack/subgraph.h"
#include "ir/ops/activation.h"

namespace strop::cpu::xnnpack {

void define_node(Subgraph& subgraph, const Node& node);

/// Whether the node gives the reference's bytes for integers too.
bool only_moves_elements(const Node& node);

// weighted.cpp
void define_conv(Subgraph& subgraph, const Node& node);
void define_conv_transpose(Subgraph& subgraph, const Node& node);
void define_fully_connected(Subgraph& subgraph, const Node& node);
void define_matmul(Subgraph& subgraph, const Node& node);

// elementwise.cpp
void define_unary(Subgraph& subgraph, const Node& node);
void define_clamp(Subgraph& subgraph, const Node& node);
void define_binary(Subgraph& subgraph, const Node& node);
void define_conversion(Subgraph& subgraph, const Node& node);
void add_unary(Subgraph& subgraph, xnn_unary_operator kind, ValueId input, ValueId output,
               const xnn_unary_params& params = {});
void add_binary(Subgraph& subgraph, xnn_binary_operator kind, ValueId left, ValueId right,
                ValueId output, const Activation& activation = {});

// reductions.cpp
void define_pool(Subgraph& subgraph, const Node& node);
void define_reduce(Subgraph& subgraph, const Node& node);
void define_softmax(Subgraph& subgraph, const Node& node);
void define_layer_norm(Subgraph& subgraph, const Node& node);

// movement.cpp
void define_transpose(Subgraph& subgraph, const Node& node);
void define_slice(Subgraph& subgraph, const Node& node);
void define_concat(Subgraph& subgraph, const Node& node);
void define_pad(Subgraph& subgraph, const Node& node);
void define_resize(Subgraph& subgraph, const Node& node);

}  // namespace strop::cpu::xnnpack
