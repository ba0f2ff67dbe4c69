// A filter's output errs by e'x, where e is the error of its weights and x a patch of the input. So
// its mean square is e'He, with H the mean of xx'. Given the Cholesky factor of H, the weights are
// rounded one at a time, and each makes up for what it can of the errors before it. That is Babai's
// nearest plane, and gives what GPTQ (Frantar and others, 2022) does.

#include "quantize/int4.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/ops/conv.h"
#include "quantize/roles.h"
#include "quantize/scales.h"
#include "reference/reference.h"
#include "support/arithmetic.h"
#include "support/progress.h"

namespace strop::quantize {
namespace {

constexpr double kLowestInt4 = -8;
constexpr double kHighestInt4 = 7;

// The work grows with the square of the weights that can make up for each other.
constexpr std::int64_t kMostWeightsTogether = 512;
constexpr std::int64_t kMostPatches = 4096;

std::int64_t groups_of(const Node& layer) {
  if (const auto* conv = layer.get_if<Conv>()) return conv->groups;
  return layer.is<ConvTranspose>() ? layer.as<ConvTranspose>().groups : 1;
}

std::int64_t filter_size_of(const Node& layer) {
  return layer.input(1).type().elements() / layer.input(1).shape()[0];
}

// The input position that output `position` reads through `tap`, or -1.
std::int64_t position_read(const Node& conv, int axis, std::int64_t position, std::int64_t tap) {
  const bool is_transposed = conv.is<ConvTranspose>();
  const WindowAxis& window =
      (is_transposed ? conv.as<ConvTranspose>().window : conv.as<Conv>().window)[axis];
  const std::int64_t shift = tap * window.dilation - window.pad_before;
  if (is_transposed && (position - shift) % window.stride != 0) return -1;
  const std::int64_t read =
      is_transposed ? (position - shift) / window.stride : position * window.stride + shift;
  return read >= 0 && read < conv.input(0).shape()[axis + 1] ? read : -1;
}

// What the filters of `group` read for one output pixel, or one row of a fully connected layer.
std::vector<float> patch_of(const Node& layer, std::span<const float> input, std::int64_t pixel,
                            std::int64_t group) {
  const Shape& filters = layer.input(1).shape();
  const std::int64_t depth = filters.back();
  std::vector<float> patch(filter_size_of(layer));
  if (filters.size() == 2) {
    std::ranges::copy(input.subspan(pixel * depth, depth), patch.begin());
    return patch;
  }
  const Shape& in = layer.input(0).shape();
  const Shape& out = layer.output().shape();
  const std::int64_t image = pixel / (out[1] * out[2]);
  for (std::int64_t tap = 0; tap < filters[1] * filters[2]; ++tap) {
    const std::int64_t y = position_read(layer, 0, pixel / out[2] % out[1], tap / filters[2]);
    const std::int64_t x = position_read(layer, 1, pixel % out[2], tap % filters[2]);
    if (y < 0 || x < 0) continue;
    const std::int64_t start = ((image * in[1] + y) * in[2] + x) * in[3] + group * depth;
    std::ranges::copy(input.subspan(start, depth), patch.begin() + tap * depth);
  }
  return patch;
}

// Some neighbouring weights of each filter, and what their inputs held.
class Block {
 public:
  Block(std::int64_t first, std::int64_t size) : first_(first), inputs_(size) {}

  void add_patch(std::span<const float> patch) {
    for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].push_back(patch[first_ + i]);
  }

  /// Call this once, between the last patch and the first `round`.
  void factorize() {
    const size_t size = inputs_.size();
    const auto product = [&](size_t i, size_t k) {
      return std::transform_reduce(inputs_[i].begin(), inputs_[i].end(), inputs_[k].begin(), 0.0);
    };
    std::vector<double> energies(size);
    for (size_t i = 0; i < size; ++i) energies[i] = product(i, i);
    // The weights with the strongest inputs are rounded first, so that most others can help them.
    order_.resize(size);
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](size_t i) { return energies[i]; });

    // Few patches show correlations that are not there, so they are trusted less.
    const auto patches = static_cast<double>(inputs_.front().size());
    const double mean = std::reduce(energies.begin(), energies.end()) / static_cast<double>(size);
    const double damping =
        mean > 0 ? mean * std::max(0.01, 0.1 * static_cast<double>(size) / patches) : 1;
    factor_.assign(size, {});
    for (size_t i = 0; i < size; ++i) {
      std::vector<double>& row = factor_[i];
      for (size_t k = 0; k <= i; ++k) {
        const double rest = product(order_[i], order_[k]) -
                            std::transform_reduce(row.begin(), row.end(), factor_[k].begin(), 0.0);
        row.push_back(k < i ? rest / factor_[k][k] : std::sqrt(std::max(rest, 0.0) + damping));
      }
    }
    inputs_ = {};
  }

  /// Fills in this block's part of `steps`, and returns the squared error that it adds to the
  /// output.
  double round(std::span<const float> filter, double scale, std::span<std::int8_t> steps) const {
    std::vector<double> owed(order_.size());
    double total = 0;
    for (size_t i = order_.size(); i-- > 0;) {
      const std::vector<double>& row = factor_[i];
      const double weight = filter[first_ + order_[i]];
      const double step =
          std::clamp(std::round((weight + owed[i] / row[i]) / scale), kLowestInt4, kHighestInt4);
      steps[first_ + order_[i]] = static_cast<std::int8_t>(step);
      const double error = weight - step * scale;
      for (size_t k = 0; k <= i; ++k) owed[k] += row[k] * error;
      total += owed[i] * owed[i];
    }
    return total;
  }

 private:
  size_t first_;
  std::vector<std::vector<float>> inputs_;  ///< For each weight, over the patches.
  std::vector<size_t> order_;
  std::vector<std::vector<double>> factor_;  ///< The rows of a lower triangle, in `order_`.
};

// The blocks of each group of one layer.
class LayerRounding {
 public:
  LayerRounding(const Node& layer, std::int64_t calls) : layer_(layer), groups_(groups_of(layer)) {
    const std::int64_t size = filter_size_of(layer);
    const std::int64_t block_size = even_part(size, kMostWeightsTogether);
    for (std::vector<Block>& blocks : groups_) {
      for (std::int64_t first = 0; first < size; first += block_size) {
        blocks.emplace_back(first, std::min(block_size, size - first));
      }
    }
    // A stride that shares a factor with the pixels of an image would meet the same few in each.
    pixel_stride_ = ceil_div(calls * pixels(), kMostPatches);
    while (std::gcd(pixel_stride_, pixels()) != 1) ++pixel_stride_;
  }

  void add_call(const Tensor& input) {
    for (; next_pixel_ < pixels(); next_pixel_ += pixel_stride_) {
      for (std::int64_t group = 0; group < std::ssize(groups_); ++group) {
        std::vector<float> patch = patch_of(layer_, input.values<float>(), next_pixel_, group);
        std::ranges::replace_if(patch, [](float x) { return !std::isfinite(x); }, 0.0F);
        for (Block& block : groups_[group]) block.add_patch(patch);
      }
    }
    next_pixel_ -= pixels();
  }

  Tensor finish() {
    for (std::vector<Block>& blocks : groups_) std::ranges::for_each(blocks, &Block::factorize);
    const Tensor& weights = *layer_.input(1).constant();
    const std::int64_t channels = weights.shape()[0];
    const std::int64_t size = filter_size_of(layer_);
    Quantization quantization = {.zero_points = std::vector<std::int32_t>(channels),
                                 .is_int4 = true};
    std::vector<std::int8_t> steps(weights.type().elements());
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      quantization.scales.push_back(
          round_filter(groups_[channel * std::ssize(groups_) / channels],
                       weights.values<float>().subspan(channel * size, size),
                       std::span(steps).subspan(channel * size, size)));
    }
    groups_.clear();
    return Tensor::of(weights.shape(), steps, quantization);
  }

 private:
  std::int64_t pixels() const {
    return layer_.output().type().elements() / layer_.output().shape().back();
  }

  // Clipping the largest weights gives the others finer steps. Returns the scale that errs least.
  static float round_filter(std::span<const Block> blocks, std::span<const float> filter,
                            std::span<std::int8_t> steps) {
    const auto [lowest, highest] = std::ranges::minmax(filter);
    const double widest = std::max(lowest / kLowestInt4, highest / kHighestInt4);
    const auto error_at = [&](float scale) {
      double error = 0;
      for (const Block& block : blocks) error += block.round(filter, scale, steps);
      return error;
    };
    std::vector<std::pair<double, float>> tried;
    for (const double share : {1.0, 0.92, 0.84, 0.76, 0.68, 0.6}) {
      const float scale = std::max(static_cast<float>(share * widest), kMinScale);
      tried.emplace_back(error_at(scale), scale);
    }
    const float best = std::ranges::min(tried).second;
    error_at(best);
    return best;
  }

  const Node& layer_;
  std::vector<std::vector<Block>> groups_;
  std::int64_t pixel_stride_ = 1;
  std::int64_t next_pixel_ = 0;
};

}  // namespace

bool can_have_int4_weights(const Node& node) {
  constexpr std::int64_t kFewestFilters = 6;
  constexpr std::int64_t kShortestFilter = 16;
  if (!has_weights(node) || role_of(node) != Role::Layer) return false;
  const Tensor* weights = node.input(1).constant();
  if (weights == nullptr || (weights->type().rank() != 2 && weights->type().rank() != 4))
    return false;
  return weights->shape()[0] >= kFewestFilters * groups_of(node) &&
         filter_size_of(node) >= kShortestFilter &&
         std::ranges::all_of(weights->values<float>(), [](float x) { return std::isfinite(x); });
}

bool is_spared_by_int4(const Graph& graph, size_t call, size_t call_count) {
  constexpr size_t kOneIn = 4;
  return graph.states().empty() && call_count >= 2 * kOneIn && call % kOneIn == kOneIn - 1;
}

std::unordered_map<const Node*, Tensor> round_to_int4(const Graph& graph,
                                                      std::span<const Tensors> calls) {
  std::unordered_map<const Node*, LayerRounding> layers;
  for (const Node* node : graph.nodes()) {
    if (can_have_int4_weights(*node)) layers.try_emplace(node, *node, std::ssize(calls));
  }
  reference::Interpreter interpreter(graph);
  for (size_t call = 0; call < calls.size(); ++call) {
    show_progress("Gathering each layer's inputs", call, calls.size());
    if (is_spared_by_int4(graph, call, calls.size())) continue;
    interpreter.run(calls[call], [&](const Node& node, const Tensors& inputs, const Tensors&) {
      if (const auto found = layers.find(&node); found != layers.end()) {
        found->second.add_call(inputs.front());
      }
    });
  }

  std::unordered_map<const Node*, Tensor> rounded;
  for (auto& [node, layer] : layers) {
    show_progress("Rounding weights to int4", rounded.size(), layers.size());
    rounded.emplace(node, layer.finish());
  }
  return rounded;
}

}  // namespace strop::quantize
