#pragma once

// Random nodes of a sound's front end. Each reads a new input of the graph, and returns its result.

#include <array>

#include "ir/graph.h"
#include "testing/random.h"

namespace strop::test {

/// Between them, these have each radix in the first pass and in a later one, with odd and even
/// counts of samples and of butterflies.
constexpr auto kFftLengths = std::to_array<std::int64_t>(
    {16, 18, 20, 21, 24, 25, 28, 32, 40, 45, 48, 49, 50, 64, 80, 98, 112, 120, 144, 400, 480, 512});

std::int64_t any_fft_length(Random& random);

Value& add_random_fft(Graph& graph, Random& random, std::int64_t length);
Value& add_random_inverse_fft(Graph& graph, Random& random, std::int64_t length);

/// A fully connected layer or a pointwise convolution, with short bands that are in no order.
Value& add_random_banded_layer(Graph& graph, Random& random, bool has_activation);
Value& add_random_int8_banded_layer(Graph& graph, Random& random);

/// A chain of all the stages of the integer front end, and a quantized SVDF layer.
void add_random_integer_sound_layers(Graph& graph, Random& random);

}  // namespace strop::test
