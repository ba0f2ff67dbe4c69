#pragma once

#include "ir/graph.h"

namespace strop::passes {

/// The rewrites that every target wants. Inputs and outputs keep their types; integer results keep
/// their bytes. Afterwards every window is 2-D. Running it again, as after quantizing, is fine.
void optimize(Graph& graph);

/// The larger operators that the passes may put in the place of layers.
struct Wants {
  /// Without them, Fourier transforms end up as layers, which can be quantized and written as
  /// TFLite.
  bool ffts = true;

  /// Without them, LSTM and GRU cells that are spelled out stay so.
  bool cells = true;

  /// Even then, several steps that can be one operator become one.
  bool loops = false;
};

/// `optimize`, for a consumer that is better off with layers.
void optimize_for(Graph& graph, Wants wants);

/// Turns a float model that simulates quantization (PyTorch's PT2E, ONNX's QDQ) into int8 operators
/// with the same scales, and returns whether `graph` was one. A graph that already has integer
/// layers is left alone: its float regions are meant to be float.
///
/// Integer arithmetic rounds differently from its simulation, by up to a step per operator. So call
/// this right after reading, and verify targets against its result.
bool fuse_quantization(Graph& graph);

/// For back ends: fails if a convolution or a pool is still 1-D.
void require_2d_windows(const Graph& graph);

/// Drops the `Quantize` behind each float input and the `Dequantize` before each float output.
void use_quantized_io(Graph& graph);

/// Gives each quantized input and output a float32 face.
void use_float_io(Graph& graph);

/// For each input and output: the permutation that transposes its old form into its new one, or
/// nothing if it is unchanged.
struct DroppedLayouts {
  std::vector<Axes> inputs;
  std::vector<Axes> outputs;
};

/// Drops the layout change at each input and output that has one, in a graph that was optimized.
DroppedLayouts use_channels_last_io(Graph& graph);

/// For a consumer without groups: turns each wanted convolution, transposed or not, into one per
/// group and a concatenation.
void split_groups(Graph& graph, bool (*is_wanted)(const Node&));

}  // namespace strop::passes
