#pragma once

// Which layers the int8 micro-kernels can run, and how each runs best.

#include <span>
#include <string_view>

#include "cpu/providers/native/int8/sweep.h"
#include "cpu/providers/native/request.h"

namespace strop::cpu::native {

/// The layer alone, and also with the `Pad` in front of it where it can take that over. None if
/// `node` is null, or no layer on quantized data.
std::vector<ConvLayer> as_quantized_layers(const Node* node);

/// Why no micro-kernel can take one of those, or nothing.
std::string_view int8_obstacle(const ConvLayer& layer);

/// Whether inputs and weights fit bytes as they are stored.
bool multiplies_bytes(const ConvLayer& layer);

/// The weights of one output channel.
std::span<const std::int8_t> int8_filter_of(const ConvLayer& layer, std::int64_t channel);

/// Zeros for a layer without a bias.
std::vector<std::int64_t> integer_biases(const Node& layer);

/// A factor on the work of products. A panel of one vector loads a word for each, and waits for it.
double slowdown_by_loads(std::int64_t output_channels, int lanes);

struct Int8Method {
  const Int8Microkernel* microkernel = nullptr;

  /// So many neighbouring pixels count as one with as many times the channels, which fills the
  /// vectors better. It divides the length of a row.
  std::int64_t joined = 1;

  /// So many neighbouring groups count as one, with zero weights between them, for the same reason.
  /// It divides their number. A dense layer merges groups or joins pixels, never both.
  std::int64_t merged = 1;

  double work = 0;  ///< In the unit of `Work::multiply_adds`.
};

/// Whether pixels may be joined. For that their results must lie side by side, and in a depthwise
/// layer their inputs too.
enum class Joining : std::uint8_t { Never, Allowed };

Int8Method choose_method(const Request& request, const ConvLayer& layer,
                         std::span<const Sweep> sweeps, Joining joining);

}  // namespace strop::cpu::native
