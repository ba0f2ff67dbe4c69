#include "cpu/providers/native/int8/square_weights.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/providers/native/int8/method.h"
#include "cpu/providers/native/simd/int8_winograd.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

constexpr int kFilterTaps = 9;

// `positive` and `negative` are the magnitudes that a filter's weights of each sign add up to.
bool square_sum_fits(const ConvLayer& layer, std::int64_t positive, std::int64_t negative) {
  const std::int64_t zero_point = layer.input().quantization().zero_point();
  const std::int64_t up = INT8_MAX - zero_point;
  const std::int64_t down = zero_point - INT8_MIN;
  return std::max(positive * up + negative * down, positive * down + negative * up) <=
         kLargestSquareSum;
}

// Part of a panel's row: the weights of two input channels in each of four words.
using RowPart = std::int16_t __attribute__((vector_size(16)));
constexpr int kWordsInRowPart = sizeof(RowPart) / sizeof(std::int32_t);
using RowPartTaps = std::array<RowPart, kFilterTaps>;

// A filter's taps along one axis, at each point and times 24. The last is a quarter of that, or the
// weights would not fit.
std::array<RowPart, kSquareSide> weights_at_points(RowPart a, RowPart b, RowPart c) {
  return {6 * a, -4 * (a + b + c), -4 * (a - b + c), a + 2 * b + 4 * c, a - 2 * b + 4 * c, 6 * c};
}

void write_points(const RowPartTaps& taps, RowPart* points, size_t point_stride) {
  const auto left = weights_at_points(taps[0], taps[3], taps[6]);
  const auto middle = weights_at_points(taps[1], taps[4], taps[7]);
  const auto right = weights_at_points(taps[2], taps[5], taps[8]);
  for (size_t y = 0; y < kSquareSide; ++y) {
    const auto row = weights_at_points(left[y], middle[y], right[y]);
    for (size_t x = 0; x < kSquareSide; ++x) points[(y * kSquareSide + x) * point_stride] = row[x];
  }
}

// Where an output channel lies in its panel.
struct PanelColumn {
  int word;
  std::int64_t channel;
};

// For each point, a panel has a row of `words` for each pair of input channels. The points lie so
// far apart that they share a set of the cache, so one pair's rows are made side by side first.
void write_square_panel(const ConvLayer& layer, std::span<const PanelColumn> columns,
                        std::int64_t words, std::int32_t* packed) {
  const std::int8_t* filters = int8_filter_of(layer, 0).data();
  const std::int64_t inputs = layer.input_channels;
  const std::int64_t pairs = ceil_div(inputs, 2);
  std::vector<RowPartTaps> taps(words / kWordsInRowPart);
  std::vector<RowPart> rows(kSquarePoints * taps.size());
  for (std::int64_t pair = 0; pair < pairs; ++pair) {
    const bool has_second = 2 * pair + 1 < inputs;
    for (const auto [word, channel] : columns) {
      const int lane = 2 * (word % kWordsInRowPart);
      std::int64_t at = channel * kFilterTaps * inputs + 2 * pair;
      for (RowPart& tap : taps[word / kWordsInRowPart]) {
        tap[lane] = std::int16_t{filters[at]};
        tap[lane + 1] = has_second ? std::int16_t{filters[at + 1]} : std::int16_t{0};
        at += inputs;
      }
    }
    for (size_t i = 0; i < taps.size(); ++i) write_points(taps[i], &rows[i], taps.size());
    for (std::int64_t point = 0; point < kSquarePoints; ++point) {
      std::memcpy(packed + (point * pairs + pair) * words, &rows[point * taps.size()],
                  taps.size() * sizeof(RowPart));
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
  const int lanes = routines.lanes;
  std::vector<Int8Panel> panels;
  for (std::int64_t first = 0; first < layer.output_channels; first += panels.back().channels) {
    const std::int64_t left = layer.output_channels - first;
    const int vectors = panel_vectors(left, widest_square_panel(routines.registers), lanes);
    const std::int64_t words = std::int64_t{vectors} * lanes;
    std::vector<PanelColumn> columns;
    for (int word = 0; word < words; ++word) {
      const int own = channel_in_panel(vectors, word / lanes, word % lanes);
      if (own < left) columns.push_back({word, first + own});
    }
    const auto write_weights = [&](std::int32_t* packed) {
      write_square_panel(layer, columns, words, packed);
    };
    const auto write_constants = [&](std::int32_t* constants) {
      for (const auto [word, channel] : columns) {
        requantizer.pack(channel, biases[channel], word, constants);
      }
    };
    const std::int64_t rows = kSquarePoints * ceil_div(layer.input_channels, 2);
    panels.push_back(
        {.weights = pool.pack<std::int32_t>(rows * words, write_weights),
         .constants = pool.pack<std::int32_t>(kPanelConstants * words, write_constants),
         .output = static_cast<std::int32_t>(first),
         .channels = static_cast<std::int32_t>(std::min(left, words)),
         .vectors = vectors});
  }
  return panels;
}

}  // namespace strop::cpu::native
