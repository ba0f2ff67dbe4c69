#include "cpu/providers/native/int8/square_weights.h"

#include <algorithm>

#include "cpu/providers/native/int8/method.h"
#include "cpu/providers/native/simd/int8_winograd.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

constexpr int kFilterSide = 3;

// `positive` and `negative` are the magnitudes that a filter's weights of each sign add up to.
bool square_sum_fits(const ConvLayer& layer, std::int64_t positive, std::int64_t negative) {
  const std::int64_t zero_point = layer.input().quantization().zero_point();
  const std::int64_t up = INT8_MAX - zero_point;
  const std::int64_t down = zero_point - INT8_MIN;
  return std::max(positive * up + negative * down, positive * down + negative * up) <=
         kLargestSquareSum;
}

// Writes the 36 weights that the taps, `tap_stride` apart, of one input channel turn into.
void write_points(const std::int8_t* taps, std::int64_t tap_stride, std::int16_t* points,
                  std::int64_t point_stride) {
  std::array<int, kSquareSide> columns[kFilterSide];
  for (int x = 0; x < kFilterSide; ++x) {
    const auto tap = [&](int y) { return taps[(y * kFilterSide + x) * tap_stride]; };
    columns[x] = weights_at_points(tap(0), tap(1), tap(2));
  }
  for (int y = 0; y < kSquareSide; ++y) {
    for (const int weight : weights_at_points(columns[0][y], columns[1][y], columns[2][y])) {
      *points = static_cast<std::int16_t>(weight);
      points += point_stride;
    }
  }
}

}  // namespace

bool square_sums_surely_fit(const ConvLayer& layer) {
  return square_sum_fits(layer, 0, layer.depth() * -INT8_MIN);
}

bool square_sums_fit(const ConvLayer& layer) {
  for (std::int64_t channel = 0; channel < layer.output_channels; ++channel) {
    std::int64_t positive = 0;
    std::int64_t sum = 0;
    for (const std::int8_t weight : int8_filter_of(layer, channel)) {
      positive += std::max<int>(weight, 0);
      sum += weight;
    }
    if (!square_sum_fits(layer, positive, positive - sum)) return false;
  }
  return true;
}

std::vector<Int8Panel> pack_square_panels(const Routines& routines, const ConvLayer& layer,
                                          const Requantizer& requantizer, WeightPool& pool) {
  const std::vector<std::int64_t> biases = integer_biases(*layer.node);
  const std::int64_t inputs = layer.input_channels;
  const std::int8_t* filters = int8_filter_of(layer, 0).data();
  const int lanes = routines.lanes;
  std::vector<Int8Panel> panels;
  for (std::int64_t first = 0; first < layer.output_channels; first += panels.back().channels) {
    const std::int64_t left = layer.output_channels - first;
    const int vectors = panel_vectors(left, widest_square_panel(routines.registers), lanes);
    const std::int64_t words = std::int64_t{vectors} * lanes;
    const auto for_each_word = [&](auto body) {
      for (int word = 0; word < words; ++word) {
        const int own = channel_in_panel(vectors, word / lanes, word % lanes);
        if (own < left) body(word, first + own);
      }
    };
    const auto write_constants = [&](std::int32_t* constants) {
      for_each_word([&](int word, std::int64_t channel) {
        requantizer.pack(channel, biases[channel], word, constants);
      });
    };
    const std::int64_t point_stride = round_up(inputs, 2) * words;
    const auto write_weights = [&](std::int16_t* packed) {
      for (std::int64_t input = 0; input < inputs; ++input) {
        for_each_word([&](int word, std::int64_t channel) {
          write_points(filters + channel * layer.depth() + input, inputs,
                       packed + 2 * (input / 2 * words + word) + input % 2, point_stride);
        });
      }
    };
    panels.push_back(
        {.weights = pool.pack<std::int16_t>(kSquarePoints * point_stride, write_weights),
         .constants = pool.pack<std::int32_t>(kPanelConstants * words, write_constants),
         .output = static_cast<std::int32_t>(first),
         .channels = static_cast<std::int32_t>(std::min(left, words)),
         .vectors = vectors});
  }
  return panels;
}

}  // namespace strop::cpu::native
