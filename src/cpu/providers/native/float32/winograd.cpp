// A block of tiles at a time is transformed, multiplied point by point, and transformed back, so
// that the transformed data stays in the cache.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/product.h"
#include "cpu/providers/native/float32/run_mapper.h"
#include "cpu/providers/native/float32/winograd_scheme.h"
#include "cpu/providers/native/implementations.h"

namespace strop::cpu::native {
namespace {

constexpr std::int64_t kMaxTilePoints = 36;
constexpr std::int64_t kCacheLineFloats = 16;

// Threads share out blocks of tiles, or if there are too few of those, the panels of each.
struct Blocking {
  Blocking(const Routines& routines, const WinogradScheme& scheme, int threads)
      : blocks(count_blocks(scheme, threads)),
        tiles(ceil_div(scheme.tiles(), blocks)),
        layout(routines, tiles, scheme.depth(), scheme.columns()),
        parts(blocks % threads == 0 ? 1 : std::min<std::int64_t>(threads, layout.panels())) {}

  static std::int64_t count_blocks(const WinogradScheme& scheme, int threads) {
    constexpr std::int64_t kCachedFloats = 64 << 10;
    // Each block reads all the weights, which must not take longer than multiplying by them.
    constexpr std::int64_t kFewestTiles = 24;
    constexpr std::int64_t kMostTiles = 96;
    const std::int64_t per_tile = scheme.points() * (scheme.depth() + scheme.columns());
    const std::int64_t tiles = std::clamp(kCachedFloats / per_tile, kFewestTiles, kMostTiles);
    const std::int64_t count = std::max<std::int64_t>(scheme.tiles() / tiles, 1);
    return count < threads ? count : round_up(count, threads);
  }

  std::int64_t blocks;
  std::int64_t tiles;  // In the largest block.
  PanelLayout layout;
  std::int64_t parts;
};

// A matrix for each point. Odd strides keep the points in different sets of the cache.
struct PointMatrices {
  PointMatrices(std::int64_t rows, std::int64_t columns)
      : row_stride((ceil_div(columns, kCacheLineFloats) | 1) * kCacheLineFloats),
        point_stride((rows | 1) * row_stride) {}

  std::int64_t row_stride;
  std::int64_t point_stride;
};

class WinogradKernel final : public Kernel {
 public:
  WinogradKernel(const Routines& routines, const StepResources& resources,
                 const WinogradScheme& scheme, Epilogue epilogue)
      : routines_(routines),
        threads_(resources.threads),
        scheme_(scheme),
        epilogue_(std::move(epilogue)),
        blocking_(routines, scheme, threads_.count()),
        data_(blocking_.tiles, scheme.depth() + overhang(routines, scheme)),
        products_(blocking_.tiles, scheme.columns()),
        source_({.pixel_step = data_.row_stride}),
        zeros_(resources.weights.allocate<float>(scheme.layer().input_channels)),
        bias_(resources.weights.allocate<float>(scheme.layer().output_channels)),
        packed_(resources.weights.pack<float>(
            scheme.points() * blocking_.layout.floats(),
            [&](float* packed) { scheme.transform_weights(routines, blocking_.layout, packed); })) {
    const ConvLayer& layer = scheme.layer();
    if (layer.bias() != nullptr) std::copy_n(layer.bias(), layer.output_channels, bias_);
    layer.release_weights();
  }

  std::int64_t scratch_bytes() const override {
    return threads_.count() * thread_floats() * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<float>(scheme_.layer().input());
    output_ = memory.write<float>(epilogue_.result());
    if (epilogue_.addend != nullptr) addend_ = memory.read<float>(*epilogue_.addend);
    scratch_ = reinterpret_cast<float*>(scratch);
  }

  void run() override {
    const std::int64_t parts = blocking_.parts;
    threads_.for_each(blocking_.blocks * parts, [&](std::int64_t task, int thread) {
      const Range tiles = Range{0, scheme_.tiles()}.part(task % blocking_.blocks, blocking_.blocks);
      const Range panels = Range{0, blocking_.layout.panels()}.part(task / blocking_.blocks, parts);
      float* data = scratch_ + thread * thread_floats();
      float* products = data + scheme_.points() * data_.point_stride;
      transform_inputs(tiles, data);
      multiply_points(tiles.size(), panels, data, products);
      transform_outputs(tiles, blocking_.layout.columns_of(panels), products);
    });
  }

 private:
  // The input transform writes whole vectors.
  static std::int64_t overhang(const Routines& routines, const WinogradScheme& scheme) {
    const std::int64_t channels = scheme.layer().input_channels;
    return round_up(channels, routines.lanes) - channels;
  }

  std::int64_t thread_floats() const {
    return scheme_.points() * (data_.point_stride + products_.point_stride);
  }

  void transform_inputs(Range tiles, float* data) const {
    const std::int64_t channels = scheme_.layer().input_channels;
    const float* pixels[kMaxTilePoints];
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile, data += data_.row_stride) {
      const WinogradScheme::Corner corner = scheme_.corner_of(tile);
      for (std::int64_t slice = 0; slice < scheme_.slices(); ++slice) {
        scheme_.list_inputs(corner, slice, input_, zeros_, pixels);
        routines_.winograd_input(
            {scheme_.tile(), pixels, channels, data + slice * channels, data_.point_stride});
      }
    }
  }

  void multiply_points(std::int64_t tiles, Range panels, const float* data, float* products) const {
    const PanelLayout& layout = blocking_.layout;
    const Epilogue none;
    for (std::int64_t point = 0; point < scheme_.points(); ++point) {
      multiply({routines_, layout, packed_ + point * layout.floats(), source_,
                data + point * data_.point_stride},
               {0, tiles}, panels,
               {products + point * products_.point_stride, {products_.row_stride}, none});
    }
  }

  void transform_outputs(Range tiles, Range columns, const float* products) const {
    const std::int64_t channels = scheme_.layer().output_channels;
    std::int32_t offsets[kMaxTilePoints];
    RunMapper mapper(routines_, epilogue_);
    const Range phases = {columns.begin / channels, ceil_div(columns.end, channels)};
    for (std::int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const WinogradScheme::Corner corner = scheme_.corner_of(tile);
      for (std::int64_t phase = phases.begin; phase < phases.end; ++phase) {
        const Range part = columns.within({phase * channels, (phase + 1) * channels});
        const std::int64_t first = part.begin - phase * channels;
        scheme_.list_outputs(corner, phase, offsets);
        routines_.winograd_output({scheme_.tile(), products + part.begin, products_.point_stride,
                                   part.size(), bias_ + first, output_ + first, offsets,
                                   epilogue_.bounds, addend_ != nullptr ? addend_ + first : nullptr,
                                   epilogue_.sum_bounds});
        if (!epilogue_.function) continue;
        for (const std::int32_t offset : std::span(offsets, scheme_.tile_outputs())) {
          if (offset >= 0) mapper.add(output_ + first + offset, part.size());
        }
      }
      products += products_.row_stride;
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  WinogradScheme scheme_;
  Epilogue epilogue_;
  Blocking blocking_;
  PointMatrices data_;
  PointMatrices products_;
  RowSource source_;
  const float* zeros_;
  float* bias_;
  const float* packed_;
  const float* input_ = nullptr;
  const float* addend_ = nullptr;
  float* output_ = nullptr;
  float* scratch_ = nullptr;
};

// The transformed weights are several times larger, and come from main memory.
Work winograd_work(const Request& request, const WinogradScheme& scheme) {
  constexpr double kWorkPerCall = 500;
  constexpr double kMainMemorySlowdown = 1.2;
  const double transform_work = scheme.tile().is_square ? 9 : 6;
  const Blocking blocking(request.routines(), scheme, request.settings().threads);
  const auto points = static_cast<double>(scheme.points());
  const std::int64_t lanes = request.routines().lanes;
  const ConvLayer& layer = scheme.layer();
  const auto transformed =
      static_cast<double>(blocking.parts * scheme.slices() * round_up(layer.input_channels, lanes) +
                          scheme.phases() * round_up(layer.output_channels, lanes));
  const double per_tile = transform_work * points * transformed +
                          kWorkPerCall * static_cast<double>(scheme.slices() + scheme.phases());
  const double per_block = points * (blocking.layout.work(blocking.tiles) + kWorkPerCall);
  const double weight_bytes =
      points * static_cast<double>(blocking.layout.floats() * sizeof(float));
  return {.multiply_adds = static_cast<double>(scheme.tiles()) * per_tile +
                           static_cast<double>(blocking.blocks) * per_block,
          .bytes = kMainMemorySlowdown *
                   (weight_bytes - static_cast<double>(layer.node->input(1).type().bytes()))};
}

void offer_scheme(const Request& request, const WinogradScheme& scheme) {
  const ConvLayer& layer = scheme.layer();
  const Work work = winograd_work(request, scheme);
  for (const Epilogue& epilogue : epilogues_of(*layer.node, layer.bounds)) {
    const Nodes nodes = layer.leading(epilogue.nodes);
    request.offer<WinogradKernel>(nodes, cost_with_epilogue(work, epilogue, nodes), scheme,
                                  epilogue);
  }
}

}  // namespace

void consider_winograd(const Request& request) {
  constexpr size_t kSchemesOffered = 2;
  const std::optional<ConvLayer> found = as_layer(&request.node());
  if (!found || found->groups != 1 || found->depth() == found->input_channels) return;
  if (!request.need(found->obstacle().empty(), found->obstacle()) ||
      !request.need(!request.settings().spares_memory(), "its weights take more memory")) {
    return;
  }
  for (const ConvLayer& layer : with_and_without_pad(*found)) {
    std::vector<WinogradScheme> schemes = WinogradScheme::all_for(layer);
    if (!request.need(!schemes.empty(),
                      "it takes 3x3 filters at stride 1, and 1-D ones longer than their stride")) {
      return;
    }
    std::ranges::stable_sort(schemes, {}, [&](const WinogradScheme& scheme) {
      return estimate_ns(winograd_work(request, scheme));
    });
    for (size_t i = 0; i < std::min(schemes.size(), kSchemesOffered); ++i) {
      offer_scheme(request, schemes[i]);
    }
  }
}

}  // namespace strop::cpu::native
