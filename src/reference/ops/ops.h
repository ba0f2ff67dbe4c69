#pragma once

// One function per operator. Each fails with the reason if it cannot do the node.

#include "reference/reference.h"

namespace strop::reference {

using Inputs = std::span<const void* const>;
using Outputs = std::span<void* const>;

Kernel prepare_arg_reduce(const Node& node);
Kernel prepare_auto_scale(const Node& node);
Kernel prepare_binary(const Node& node);
Kernel prepare_broadcast(const Node& node);
Kernel prepare_cast(const Node& node);
Kernel prepare_cast_unsigned(const Node& node);
Kernel prepare_clamp(const Node& node);
Kernel prepare_concat(const Node& node);
Kernel prepare_conv(const Node& node);
Kernel prepare_conv_transpose(const Node& node);
Kernel prepare_dequantize(const Node& node);
Kernel prepare_detect(const Node& node);
Kernel prepare_energy(const Node& node);
Kernel prepare_fft(const Node& node);
Kernel prepare_filter_bank(const Node& node);
Kernel prepare_fixed_fft(const Node& node);
Kernel prepare_fixed_log(const Node& node);
Kernel prepare_fixed_sqrt(const Node& node);
Kernel prepare_fixed_window(const Node& node);
Kernel prepare_fully_connected(const Node& node);
Kernel prepare_gather(const Node& node);
Kernel prepare_gru(const Node& node);
Kernel prepare_inverse_fft(const Node& node);
Kernel prepare_layer_norm(const Node& node);
Kernel prepare_lstm(const Node& node);
Kernel prepare_matmul(const Node& node);
Kernel prepare_non_max_suppression(const Node& node);
Kernel prepare_pad(const Node& node);
Kernel prepare_pcan(const Node& node);
Kernel prepare_pairwise_coupling(const Node& node);
Kernel prepare_pool(const Node& node);
Kernel prepare_quantize(const Node& node);
Kernel prepare_reduce(const Node& node);
Kernel prepare_reshape(const Node& node);
Kernel prepare_resize(const Node& node);
Kernel prepare_scan(const Node& node);
Kernel prepare_select(const Node& node);
Kernel prepare_slice(const Node& node);
Kernel prepare_softmax(const Node& node);
Kernel prepare_spectral_subtraction(const Node& node);
Kernel prepare_svdf(const Node& node);
Kernel prepare_top_k(const Node& node);
Kernel prepare_transpose(const Node& node);
Kernel prepare_tree_ensemble(const Node& node);
Kernel prepare_unary(const Node& node);

/// Any node that has a `arithmetic::unary_rule`.
Kernel prepare_rescaling(const Node& node);

}  // namespace strop::reference
