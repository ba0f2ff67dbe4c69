// A layer with fewer output channels than a vector has lanes, such as a filter for sound or a head
// that gives one map. `gemm` would leave most lanes empty, so here they lie along the window.

#include "cpu/providers/native/simd/dot.h"

#include <bit>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/padded_input.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/simd/elementwise.h"

namespace strop::cpu::native {
namespace {

// The channels go through the window a strip at a time.
struct DotStrips {
  DotStrips(const Routines& routines, const ConvLayer& layer)
      : windows(PaddedInput(layer).windows(0)),
        depth(layer.depth() / std::ssize(windows.segments)),
        vectors(std::ssize(windows.segments) * ceil_div(depth, routines.lanes)),
        width(std::min(static_cast<int>(std::bit_ceil<std::uint64_t>(layer.output_channels)),
                       max_dot_columns(routines.registers))),
        count(ceil_div(layer.output_channels, width)),
        floats(vectors * width * routines.lanes) {}

  RowSource windows;
  std::int64_t depth;    // Of a segment.
  std::int64_t vectors;  // Of a window.
  int width;
  std::int64_t count;
  std::int64_t floats;  // Of one strip's weights.
};

class DotKernel final : public Kernel {
 public:
  DotKernel(const Routines& routines, const StepResources& resources, const ConvLayer& layer,
            Epilogue epilogue)
      : routines_(routines),
        threads_(resources.threads),
        layer_(layer),
        epilogue_(std::move(epilogue)),
        input_(layer),
        strips_(routines, layer),
        packed_(
            resources.weights.pack<float>(strips_.count * strips_.floats + layer.output_channels,
                                          [&](float* packed) { pack(packed); })) {}

  std::int64_t scratch_bytes() const override { return input_.scratch_bytes(); }

  void bind(Memory& memory, std::byte* scratch) override {
    input_.bind(memory, scratch);
    output_ = memory.write<float>(epilogue_.result());
    if (epilogue_.addend != nullptr) addend_ = memory.read<float>(*epilogue_.addend);
  }

  void run() override {
    input_.fill(threads_);
    const Range pixels = {0, layer_.output_pixels()};
    const std::int64_t cost = kBlock * strips_.count * strips_.vectors * strips_.width;
    share_out(threads_, ceil_div(pixels.end, kBlock), cost, [&](Range blocks) {
      for (std::int64_t block = blocks.begin; block < blocks.end; ++block) {
        run_block(pixels.within({block * kBlock, (block + 1) * kBlock}));
      }
    });
  }

 private:
  static constexpr std::int64_t kBlock = 96;  // Whole tiles of any height.
  static constexpr std::int64_t kMostSums = 4 * kBlock + kAlignment / sizeof(float);

  // The strips, and then the bias.
  void pack(float* packed) const {
    const std::int64_t lanes = routines_.lanes;
    const float* weights = layer_.weights();
    for (std::int64_t channel = 0; channel < layer_.output_channels; ++channel) {
      float* to =
          packed + channel / strips_.width * strips_.floats + channel % strips_.width * lanes;
      for (size_t segment = 0; segment < strips_.windows.segments.size(); ++segment) {
        for (std::int64_t i = 0; i < strips_.depth; i += lanes, to += strips_.width * lanes) {
          std::copy_n(weights + i, std::min(lanes, strips_.depth - i), to);
        }
        weights += strips_.depth;
      }
    }
    if (layer_.bias() == nullptr) return;
    std::copy_n(layer_.bias(), layer_.output_channels, packed + strips_.count * strips_.floats);
  }

  void run_block(Range pixels) const {
    const RowSource& windows = strips_.windows;
    const std::int64_t channels = layer_.output_channels;
    std::int32_t offsets[kBlock];
    windows.grid.list(pixels, offsets);
    std::fill(offsets + pixels.size(), offsets + kBlock, offsets[0]);
    float sums[kMostSums];
    for (std::int64_t strip = 0; strip < strips_.count; ++strip) {
      routines_.dot_products({static_cast<int>(pixels.size()), input_.data(), offsets,
                              windows.segments.data(), static_cast<int>(windows.segments.size()),
                              static_cast<int>(strips_.depth), packed_ + strip * strips_.floats,
                              strips_.width, sums});
      const std::int64_t first = strip * strips_.width;
      for (std::int64_t i = 0; i < strips_.width && first + i < channels; ++i) {
        finish_channel(pixels, first + i, sums + i);
      }
    }
    if (!epilogue_.function) return;
    float* results = output_ + pixels.begin * channels;
    routines_.map({*epilogue_.function, results, results, pixels.size() * channels});
  }

  void finish_channel(Range pixels, std::int64_t channel, const float* sums) const {
    const float bias = packed_[strips_.count * strips_.floats + channel];
    const Activation bounds = epilogue_.bounds;
    const Activation sum_bounds = epilogue_.sum_bounds;
    const auto bounded = [](float value, Activation range) {
      return std::min(std::max(value, range.min), range.max);
    };
    for (std::int64_t pixel = pixels.begin; pixel < pixels.end; ++pixel, sums += strips_.width) {
      const std::int64_t place = pixel * layer_.output_channels + channel;
      const float result = bounded(*sums + bias, bounds);
      output_[place] = addend_ != nullptr ? bounded(result + addend_[place], sum_bounds) : result;
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  ConvLayer layer_;
  Epilogue epilogue_;
  PaddedInput input_;
  DotStrips strips_;
  const float* packed_;
  float* output_ = nullptr;
  const float* addend_ = nullptr;
};

Work dot_work(const Routines& routines, const ConvLayer& layer) {
  constexpr double kSlotsPerSum = 8;
  constexpr double kSlotsPerLoad = 1.5;  // Many cross a cache line.
  const DotStrips strips(routines, layer);
  const int tile_rows = dot_tile_rows(routines.registers, strips.width);
  const double per_vector = std::max<double>(strips.width, kSlotsPerLoad) + 0.25;
  const double per_strip =
      static_cast<double>(strips.vectors) * per_vector + kSlotsPerSum * strips.width;
  const std::int64_t rows = round_up(layer.output_pixels(), tile_rows);
  return {.multiply_adds = static_cast<double>(routines.lanes * rows * strips.count) * per_strip,
          .bytes = 2 * static_cast<double>(PaddedInput(layer).scratch_bytes())};
}

}  // namespace

void consider_dot(const Request& request) {
  constexpr std::int64_t kLargeBytes = 64 << 10;
  const std::optional<ConvLayer> found = as_layer(&request.node());
  if (!found || found->is_transposed || found->groups != 1 ||
      found->output_channels >= request.routines().lanes) {
    return;
  }
  if (!request.need(found->obstacle().empty(), found->obstacle())) return;
  for (const ConvLayer& layer : with_and_without_pad(*found)) {
    const DotStrips strips(request.routines(), layer);
    const bool is_large = strips.count * strips.floats * std::int64_t{sizeof(float)} > kLargeBytes;
    if (!request.need(!is_large || !request.settings().spares_memory(), "it copies its weights"))
      return;
    const Work work = dot_work(request.routines(), layer);
    for (const Epilogue& epilogue : epilogues_of(*layer.node, layer.bounds)) {
      const Nodes nodes = layer.leading(epilogue.nodes);
      request.offer<DotKernel>(nodes, cost_with_epilogue(work, epilogue, nodes), layer, epilogue);
    }
  }
}

}  // namespace strop::cpu::native
