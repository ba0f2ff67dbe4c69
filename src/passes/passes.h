#pragma once

// The single rewrites, each in the file of its name. All leave the graph free of dead nodes, and
// take time in proportion to its size. None writes to a constant, since constants may be shared.

#include <cstdint>

#include "ir/graph.h"

namespace strop::passes {

/// Computes what depends on constants alone, unless that would make the model much larger.
void fold_constants(Graph& graph);

/// The same, but quantized constants stay quantized.
void fold_constants_up_to_dequantize(Graph& graph);

/// Takes a bias that is computed at run time out of its float layer, as an addition.
void split_computed_biases(Graph& graph);

/// Of nodes that do the same to the same inputs, keeps the first.
void merge_duplicates(Graph& graph);

/// The same, but only among the nodes that depend on constants alone.
void merge_constant_duplicates(Graph& graph);

/// Drops operators that change nothing, and gives others their plainest spelling.
void simplify(Graph& graph);

/// Where each of a series of concatenations rewrites or extends the one before, joins the pieces
/// that are left in the end at once.
void join_overwrites(Graph& graph);

/// Gives 1-D convolutions and pools a height of 1, between reshapes.
void lift_1d_to_2d(Graph& graph);

/// A float `MatMul` by a constant matrix, with the bias that follows it.
void matmul_to_fully_connected(Graph& graph);

/// Finds hardsigmoid, hardswish, SiLU and GELU where they are spelled out.
void recognize_activations(Graph& graph);

/// Finds layer norm where it is spelled out, and gives it the scale and bias that follow.
void recognize_layer_norm(Graph& graph);

/// Turns the float LSTM and GRU cells that are spelled out into an `Lstm` or a `Gru`, and returns
/// whether there was any. Steps that share their weights become one node, unless a step's input
/// depends on an earlier step. Such single steps stay as they are without `takes_single_steps`.
/// Leaves constants to fold.
bool recognize_recurrent_cells(Graph& graph, bool takes_single_steps = true);

/// Makes a state of each piece of a state that packs several, and drops what is never read.
void split_states(Graph& graph);

/// Where a state is transposed before it is used, keeps it in the layout of that use.
void keep_states_in_layout(Graph& graph);

/// Drops PyTorch's guard against attention rows that are masked out whole, where none can be.
void drop_attention_guard(Graph& graph);

/// Turns a float layer whose weights are a windowed Fourier basis, or two that hold its real and
/// imaginary parts, into an `Fft` or `InverseFft`, and returns whether there was one. Leaves
/// operators that change nothing.
bool recognize_ffts(Graph& graph);

/// Moves the framing, window and zero padding around a transform into it.
void fuse_framing(Graph& graph);

/// Has an `Fft` give the power of its bins, where only that or their magnitude is used.
void fuse_power(Graph& graph);

/// Turns each wanted `Fft` or `InverseFft` into layers, and returns whether there was one. Leaves
/// 1-D convolutions, and constants to fold.
bool expand_ffts(Graph& graph, bool (*is_wanted)(const Node&));

/// Runs each operator in the layout that its data already has, so that transposes and reshapes
/// remain only where a layer or a result needs them. May leave constants to fold.
void propagate_layouts(Graph& graph);

/// Moves a `Pad` before a window, and a crop after one, into the window's padding.
void fuse_padding(Graph& graph);

/// Moves per-channel arithmetic with constants, such as batch norm, into the float layer before it.
void fold_scale_and_shift(Graph& graph);

/// Moves a `Clamp` into the operator before it.
void fuse_activations(Graph& graph);

/// Runs a 3-D convolution a few frames at a time, so that its gathered rows need little memory.
void split_gathered_batches(Graph& graph);

/// Where an int8 layer reads a channel that is the same number everywhere, whatever the input,
/// moves that channel's share into the bias and sets its weights to zero.
void fold_constant_channels(Graph& graph);

/// Drops the channels between int8 layers that no result depends on, but keeps enough of them to
/// leave a multiple of `multiple`, which kernels work through fastest.
void remove_dead_channels(Graph& graph, std::int64_t multiple = 4);

}  // namespace strop::passes
