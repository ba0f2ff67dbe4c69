#include "cpu/providers/native/int8/panels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace strop::cpu::native {
namespace {

std::vector<std::int64_t> integer_biases(const Node& node) {
  const Value* bias = node.optional_input(2);
  return bias != nullptr ? bias->constant()->to_integers()
                         : std::vector<std::int64_t>(node.output().shape().back());
}

bool could_exceed_16_bits(std::int32_t quad) {
  constexpr int kLargestSum = INT16_MAX / UINT8_MAX;
  const auto weights = std::bit_cast<std::array<std::int8_t, 4>>(quad);
  return std::abs(weights[0] + weights[1]) > kLargestSum ||
         std::abs(weights[2] + weights[3]) > kLargestSum;
}

// Makes `weights` fit `Packing::Bounded`, and returns the steps that then go with them.
std::vector<std::int32_t> split_large_steps(std::span<const std::int32_t> steps,
                                            std::vector<std::int32_t>& weights) {
  constexpr std::int32_t kEvenBytes = 0x00FF00FF;
  std::vector<std::int32_t> new_steps;
  std::vector<std::int32_t> new_weights;
  for (size_t step = 0; step < steps.size(); ++step) {
    const size_t step_words = weights.size() / steps.size();
    const auto quads = std::span(weights).subspan(step * step_words, step_words);
    const auto take = [&](std::int32_t mask) {
      new_steps.push_back(steps[step]);
      for (const std::int32_t quad : quads) new_weights.push_back(quad & mask);
    };
    if (std::ranges::any_of(quads, could_exceed_16_bits)) {
      take(kEvenBytes);
      take(~kEvenBytes);
    } else {
      take(~0);
    }
  }
  weights = std::move(new_weights);
  return new_steps;
}

}  // namespace

PanelPacker::PanelPacker(const ConvLayer& layer, const Int8Microkernel& microkernel, int lanes,
                         WeightPool& pool)
    : layer_(layer),
      microkernel_(microkernel),
      lanes_(lanes),
      pool_(pool),
      biases_(integer_biases(*layer.node)),
      requantizer_(*layer.node, layer.bounds, layer.depth(), biases_, lanes) {}

// The widest panel that `channels` leave no vector of empty. A depthwise step has only one width.
int PanelPacker::vectors_for(std::int64_t channels) const {
  int vectors = microkernel_.vectors;
  while (!microkernel_.is_depthwise() && (vectors - 1) * lanes_ >= channels) vectors /= 2;
  return vectors;
}

std::vector<Int8Panel> PanelPacker::pack(const Sweep& sweep, std::int64_t patch_stride) const {
  std::vector<std::int32_t> offsets;
  const Sources sources = list_steps(sweep, patch_stride, offsets);
  const std::span<const std::int32_t> steps = keep(offsets);
  std::vector<Int8Panel> panels;
  const bool is_depthwise = microkernel_.is_depthwise();
  const std::int64_t group_size = is_depthwise ? sweep.output_channels : layer_.output_channels;

  for (std::int64_t group = 0; group * group_size < sweep.output_channels; ++group) {
    for (std::int64_t done = 0; done < group_size; done += panels.back().channels) {
      const std::int64_t panel_size = std::int64_t{vectors_for(group_size - done)} * lanes_;
      Int8Panel panel = pack_panel(group * group_size + done,
                                   std::min(panel_size, group_size - done), sources, steps);
      const std::int64_t input = is_depthwise ? done : group * layer_.input_channels;
      panel.input = static_cast<std::int32_t>(input * element_bytes(microkernel_.factors));
      panels.push_back(panel);
    }
  }
  return panels;
}

std::span<const std::int32_t> PanelPacker::keep(std::span<const std::int32_t> words) const {
  if (words.empty()) return {};
  const auto copy = [&](std::int32_t* kept) { std::ranges::copy(words, kept); };
  return {pool_.pack<std::int32_t>(std::ssize(words), copy), words.size()};
}

// A step takes the window's elements for as long as they lie side by side. What else it reads is
// multiplied by zero.
PanelPacker::Sources PanelPacker::list_steps(const Sweep& sweep, std::int64_t patch_stride,
                                             std::vector<std::int32_t>& steps) const {
  const size_t width = microkernel_.is_depthwise() ? 1 : microkernel_.step_products;
  Sources sources;
  std::int64_t previous = 0;
  for (const SweepAxis::Tap& row : sweep.rows.taps) {
    for (const SweepAxis::Tap& column : sweep.columns.taps) {
      const std::int64_t pixel = row.offset * patch_stride + column.offset * sweep.input_channels;
      const std::int64_t tap = row.index * layer_.columns.taps + column.index;
      for (std::int64_t channel = 0; channel < layer_.input_channels; ++channel) {
        const std::int64_t element = pixel + channel;
        if (element != previous + 1 || sources.size() == steps.size() * width) {
          sources.resize(steps.size() * width, kUnused);
          steps.push_back(static_cast<std::int32_t>(element * element_bytes(microkernel_.factors)));
        }
        sources.push_back(static_cast<std::int32_t>(tap * layer_.input_channels + channel));
        previous = element;
      }
    }
  }
  while (steps.size() * width % microkernel_.step_products != 0) steps.push_back(steps.back());
  sources.resize(steps.size() * width, kUnused);
  return sources;
}

Int8Panel PanelPacker::pack_panel(std::int64_t first, std::int64_t count, const Sources& sources,
                                  std::span<const std::int32_t> steps) const {
  const int vectors = vectors_for(count);
  const std::int64_t step_words = std::int64_t{vectors} * lanes_;
  auto* constants = pool_.allocate<std::int32_t>(kPanelConstants * step_words);
  std::vector<std::int32_t> weights(sources.size() * element_bytes(microkernel_.factors) /
                                    sizeof(std::int32_t) * step_words);
  const std::int64_t padding =
      layer_.input().quantization().zero_point() + byte_offset(microkernel_.factors);

  for (int word = 0; word < step_words; ++word) {
    const int position = channel_in_panel(vectors, word / lanes_, word % lanes_);
    if (position >= count) continue;
    const std::int64_t channel = (first + position) % std::ssize(biases_);
    std::int64_t bias = arithmetic::wrap32(biases_[channel]);
    if (element_bytes(microkernel_.factors) == 1) {
      bias -= padding * pack_filter<std::int8_t>(channel, sources, step_words, word, weights);
    } else {
      pack_filter<std::int16_t>(channel, sources, step_words, word, weights);
    }
    requantizer_.pack(channel, bias, word, constants);
  }
  if (microkernel_.packing == Packing::Bounded) steps = keep(split_large_steps(steps, weights));
  return {.steps = steps,
          .weights = keep(weights).data(),
          .constants = constants,
          .output = static_cast<std::int32_t>(first),
          .channels = static_cast<std::int32_t>(count),
          .vectors = vectors};
}

template <typename Weight>
std::int64_t PanelPacker::pack_filter(std::int64_t channel, const Sources& sources,
                                      std::int64_t step_words, int word,
                                      std::span<std::int32_t> packed) const {
  constexpr size_t kPerWord = sizeof(std::int32_t) / sizeof(Weight);
  const Value& weights = layer_.node->input(1);
  const auto filter = weights.constant()->values<std::int8_t>().subspan(channel * layer_.depth());
  const std::int32_t zero_point = weights.quantization().zero_point(channel);
  const size_t together =
      microkernel_.packing == Packing::ByChannel ? microkernel_.step_products / kPerWord : 1;
  std::int64_t sum = 0;
  for (size_t step = 0; step < sources.size() / kPerWord; step += together) {
    std::int32_t* words = &packed[step * step_words + word * together];
    for (size_t part = 0; part < together; ++part) {
      Weight products[kPerWord] = {};
      for (size_t i = 0; i < kPerWord; ++i) {
        const std::int32_t source = sources[(step + part) * kPerWord + i];
        if (source != kUnused) products[i] = static_cast<Weight>(filter[source] - zero_point);
        sum += products[i];
      }
      std::memcpy(words + part, products, sizeof(products));
    }
  }
  return sum;
}

}  // namespace strop::cpu::native
