#include "cpu/providers/native/int8/panels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace strop::cpu::native {
namespace {

bool could_exceed_16_bits(std::int32_t quad) {
  constexpr int kLargestSum = INT16_MAX / UINT8_MAX;
  const auto weights = std::bit_cast<std::array<std::int8_t, 4>>(quad);
  return std::abs(weights[0] + weights[1]) > kLargestSum ||
         std::abs(weights[2] + weights[3]) > kLargestSum;
}

struct BoundedPanel {
  std::vector<std::int32_t> steps;
  std::vector<std::int32_t> weights;
};

// Makes a panel fit `Packing::Bounded`.
BoundedPanel split_large_steps(std::span<const std::int32_t> steps,
                               std::span<const std::int32_t> weights) {
  constexpr std::int32_t kEvenBytes = 0x00FF00FF;
  BoundedPanel bounded;
  for (size_t step = 0; step < steps.size(); ++step) {
    const size_t step_words = weights.size() / steps.size();
    const auto quads = weights.subspan(step * step_words, step_words);
    const auto take = [&](std::int32_t mask) {
      bounded.steps.push_back(steps[step]);
      for (const std::int32_t quad : quads) bounded.weights.push_back(quad & mask);
    };
    if (std::ranges::any_of(quads, could_exceed_16_bits)) {
      take(kEvenBytes);
      take(~kEvenBytes);
    } else {
      take(~0);
    }
  }
  return bounded;
}

// The `count` words of `source()`, which is called only if the pool has to make them.
template <typename Source>
std::span<const std::int32_t> keep_words(WeightPool& pool, size_t count, Source source) {
  if (count == 0) return {};
  const auto copy = [&](std::int32_t* kept) { std::ranges::copy(source(), kept); };
  return {pool.pack<std::int32_t>(static_cast<std::int64_t>(count), copy), count};
}

// Every column under `joined` neighbouring windows, with the taps that one of them has there.
std::vector<SweepAxis::Tap> taps_among_joined(const SweepAxis& axis, std::int64_t joined,
                                              std::int64_t window) {
  std::vector<SweepAxis::Tap> taps;
  for (std::int64_t offset = 0; offset < axis.span(joined); ++offset) taps.push_back({-1, offset});
  for (const auto [index, offset] : axis.taps) taps[window * axis.stride + offset].index = index;
  return taps;
}

}  // namespace

PanelPacker::PanelPacker(const ConvLayer& layer, const Int8Method& method, int lanes,
                         WeightPool& pool)
    : layer_(layer),
      method_(method),
      microkernel_(*method.microkernel),
      lanes_(lanes),
      pool_(pool),
      biases_(integer_biases(*layer.node)),
      requantizer_(*layer.node, layer.bounds, layer.depth(), biases_, lanes) {}

std::vector<Int8Panel> PanelPacker::pack(const Sweep& sweep, const PixelLayout& patch) const {
  const Steps steps = list_steps(sweep, patch);
  const auto offsets = keep_words(pool_, steps.offsets.size(), [&] { return steps.offsets; });
  const bool is_depthwise = microkernel_.is_depthwise();
  const std::int64_t channels = method_.joined * sweep.output_channels;
  const std::int64_t group_size =
      is_depthwise ? channels : channels / layer_.groups * method_.merged;

  std::vector<Int8Panel> panels;
  for (std::int64_t first = 0; first < channels; first += panels.back().channels) {
    const std::int64_t left = group_size - first % group_size;
    const std::int64_t count = std::min(left, std::int64_t{vectors_for(left)} * lanes_);
    Int8Panel& panel = panels.emplace_back(pack_panel({first, first + count}, steps));
    if (microkernel_.packing != Packing::Bounded) panel.steps = offsets;
    const std::int64_t input =
        is_depthwise ? first : first / group_size * method_.merged * layer_.input_channels;
    panel.input = static_cast<std::int32_t>(input * element_bytes(microkernel_.factors));
  }
  return panels;
}

// The channels of joined depthwise pixels each read their own element, so one list does for all.
PanelPacker::Steps PanelPacker::list_steps(const Sweep& sweep, const PixelLayout& patch) const {
  Steps steps;
  const auto add_sources = [&](std::span<const SweepAxis::Tap> columns, std::int64_t group) {
    steps.offsets.clear();
    steps.sources.push_back(list_sources(sweep, columns, group, patch, steps.offsets));
  };
  if (method_.joined == 1 || microkernel_.is_depthwise()) {
    for (std::int64_t group = 0; group < method_.merged; ++group) {
      add_sources(sweep.columns.taps, group);
    }
    return steps;
  }
  for (std::int64_t window = 0; window < method_.joined; ++window) {
    add_sources(taps_among_joined(sweep.columns, method_.joined, window), 0);
  }
  return steps;
}

// A step takes the window's elements for as long as they lie side by side. What else it reads is
// multiplied by zero. `group` counts among those that are merged.
PanelPacker::Sources PanelPacker::list_sources(const Sweep& sweep,
                                               std::span<const SweepAxis::Tap> columns,
                                               std::int64_t group, const PixelLayout& patch,
                                               std::vector<std::int32_t>& offsets) const {
  const size_t width = microkernel_.is_depthwise() ? 1 : microkernel_.step_products;
  Sources sources;
  const auto end_step = [&] {
    while (offsets.size() * width % microkernel_.step_products != 0)
      offsets.push_back(offsets.back());
    sources.resize(offsets.size() * width, kUnused);
  };
  std::int64_t previous = 0;
  for (const SweepAxis::Tap& row : sweep.rows.taps) {
    for (const SweepAxis::Tap& column : columns) {
      const std::int64_t pixel = patch.at(row.offset, column.offset);
      const std::int64_t tap = row.index * layer_.columns.taps + column.index;
      for (std::int64_t channel = 0; channel < method_.merged * layer_.input_channels; ++channel) {
        const std::int64_t element = pixel + channel;
        if (element != previous + 1 || sources.size() == offsets.size() * width) {
          sources.resize(offsets.size() * width, kUnused);
          offsets.push_back(
              static_cast<std::int32_t>(element * element_bytes(microkernel_.factors)));
        }
        const std::int64_t own = channel - group * layer_.input_channels;
        const bool is_used = column.index >= 0 && own >= 0 && own < layer_.input_channels;
        const auto source = static_cast<std::int32_t>(tap * layer_.input_channels + own);
        sources.push_back(is_used ? source : kUnused);
        previous = element;
      }
    }
    if (microkernel_.packing == Packing::DepthwiseRows) end_step();
  }
  end_step();
  return sources;
}

// A depthwise step has only one width.
int PanelPacker::vectors_for(std::int64_t channels) const {
  return microkernel_.is_depthwise() ? microkernel_.vectors
                                     : panel_vectors(channels, microkernel_.vectors, lanes_);
}

Int8Panel PanelPacker::pack_panel(Range channels, const Steps& steps) const {
  const int vectors = vectors_for(channels.size());
  const std::int64_t step_words = std::int64_t{vectors} * lanes_;
  std::vector<Lane> lanes;
  for (int word = 0; word < step_words; ++word) {
    const std::int64_t at =
        channels.begin + channel_in_panel(vectors, word / lanes_, word % lanes_);
    if (at >= channels.end) continue;
    lanes.push_back({word, at % std::ssize(biases_),
                     steps.sources[at / layer_.output_channels % steps.sources.size()]});
  }
  Int8Panel panel = {.constants = pack_constants(lanes, step_words),
                     .output = static_cast<std::int32_t>(channels.begin),
                     .channels = static_cast<std::int32_t>(channels.size()),
                     .vectors = vectors};
  const std::int64_t words = std::ssize(steps.sources.front()) *
                             element_bytes(microkernel_.factors) /
                             std::int64_t{sizeof(std::int32_t)} * step_words;
  if (words == 0) return panel;
  const auto write = [&](std::int32_t* packed) { write_weights(lanes, step_words, packed); };
  if (microkernel_.packing != Packing::Bounded) {
    panel.weights = pool_.pack<std::int32_t>(words, write);
    return panel;
  }

  // Even the number of steps depends on the weights.
  std::optional<BoundedPanel> made;
  const auto bounded = [&]() -> const BoundedPanel& {
    if (made) return *made;
    std::vector<std::int32_t> weights(words);
    write(weights.data());
    return made.emplace(split_large_steps(steps.offsets, weights));
  };
  const size_t count =
      *pool_.pack<size_t>(1, [&](size_t* kept) { *kept = bounded().steps.size(); });
  panel.steps = keep_words(pool_, count, [&] { return std::span(bounded().steps); });
  panel.weights =
      keep_words(pool_, count * step_words, [&] { return std::span(bounded().weights); }).data();
  return panel;
}

// A patch holds the zero point as some number, whose products the bias takes off again.
const std::int32_t* PanelPacker::pack_constants(std::span<const Lane> lanes,
                                                std::int64_t step_words) const {
  const std::int64_t patch_zero =
      layer_.input().quantization().zero_point() + byte_offset(microkernel_.factors);
  const auto sum_of_weights = [&](const Lane& lane) {
    const std::span<const std::int8_t> filter = int8_filter_of(layer_, lane.channel);
    const std::int32_t zero_point = layer_.node->input(1).quantization().zero_point(lane.channel);
    std::int64_t sum = 0;
    for (const std::int32_t source : lane.sources) {
      if (source != kUnused) sum += filter[source] - zero_point;
    }
    return sum;
  };
  return pool_.pack<std::int32_t>(kPanelConstants * step_words, [&](std::int32_t* constants) {
    for (const Lane& lane : lanes) {
      const std::uint64_t excess = patch_zero == 0 ? 0 : patch_zero * sum_of_weights(lane);
      requantizer_.pack(lane.channel, static_cast<std::int64_t>(biases_[lane.channel] - excess),
                        lane.word, constants);
    }
  });
}

void PanelPacker::write_weights(std::span<const Lane> lanes, std::int64_t step_words,
                                std::int32_t* packed) const {
  for (const Lane& lane : lanes) {
    if (microkernel_.factors == Factors::Shorts) {
      write_filter<std::int16_t>(lane, step_words, packed);
    } else {
      write_filter<std::int8_t>(lane, step_words, packed);
    }
  }
}

template <typename Weight>
void PanelPacker::write_filter(const Lane& lane, std::int64_t step_words,
                               std::int32_t* packed) const {
  constexpr size_t kPerWord = sizeof(std::int32_t) / sizeof(Weight);
  const std::int8_t* filter = int8_filter_of(layer_, lane.channel).data();
  const std::int32_t zero_point = layer_.node->input(1).quantization().zero_point(lane.channel);
  const size_t together =
      microkernel_.packing == Packing::ByChannel ? microkernel_.step_products / kPerWord : 1;
  const std::span<const std::int32_t> sources = lane.sources;
  for (size_t step = 0; step < sources.size() / kPerWord; step += together) {
    std::int32_t* words = packed + step * step_words + lane.word * together;
    for (size_t part = 0; part < together; ++part) {
      const std::int32_t* own = &sources[(step + part) * kPerWord];
      if constexpr (kPerWord == 4) {
        // Most words lie in the filter as they are, and bytes have no zero point.
        if (own[0] != kUnused && own[1] == own[0] + 1 && own[2] == own[0] + 2 &&
            own[3] == own[0] + 3) {
          std::memcpy(words + part, filter + own[0], kPerWord);
          continue;
        }
      }
      Weight products[kPerWord] = {};
      for (size_t i = 0; i < kPerWord; ++i) {
        if (own[i] != kUnused) products[i] = static_cast<Weight>(filter[own[i]] - zero_point);
      }
      std::memcpy(words + part, products, sizeof(products));
    }
  }
}

}  // namespace strop::cpu::native
