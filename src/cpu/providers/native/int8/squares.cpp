// A 3x3 int8 layer in Winograd's squares. A block of them at a time is transformed, and then goes
// through each panel.

#include <algorithm>
#include <limits>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/square_weights.h"
#include "cpu/providers/native/int8/tiled_kernel.h"
#include "cpu/providers/native/int8/tiling.h"
#include "cpu/providers/native/simd/int8_winograd.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

constexpr std::int64_t kShortsInLine = kAlignment / sizeof(std::int16_t);

// An odd number of cache lines keeps rows in different sets of the cache.
std::int64_t in_odd_lines(std::int64_t shorts) {
  return (ceil_div(shorts, kShortsInLine) | 1) * kShortsInLine;
}

// Squares are counted row by row, through all images. Threads share out blocks of them, or if there
// are too few of those, the panels of each.
struct SquareGrid {
  SquareGrid(const ConvLayer& layer, int threads)
      : down(ceil_div(layer.rows.output, kSquareOutputs)),
        across(ceil_div(layer.columns.output, kSquareOutputs)),
        count(layer.batch * down * across) {
    constexpr std::int64_t kSquaresInBlock = 32;  // Each block reads all the weights.
    constexpr std::int64_t kFewestToShare = 8;
    const std::int64_t wanted = std::max<std::int64_t>(count / kSquaresInBlock, 1);
    blocks = count >= kFewestToShare * threads ? round_up(wanted, threads) : wanted;
  }

  std::int64_t largest_block() const { return ceil_div(count, blocks); }

  std::int64_t down;
  std::int64_t across;
  std::int64_t count;
  std::int64_t blocks;
};

class SquaresKernel final : public TiledKernel {
 public:
  SquaresKernel(const Routines& routines, const StepResources& resources, const ConvLayer& layer,
                const MapChain& maps)
      : TiledKernel(routines, resources, layer.input(), *layer.node, maps),
        routines_(routines),
        sweep_(sweep_of(layer)),
        grid_(layer, threads_.count()),
        zero_point_(static_cast<std::int8_t>(layer.input().quantization().zero_point())),
        padding_(sweep_.columns.inputs * sweep_.input_channels + kAlignment, zero_point_),
        square_stride_(round_up(sweep_.input_channels, routines.lanes)),
        point_stride_(in_odd_lines(grid_.largest_block() * square_stride_ + routines.lanes)),
        strip_stride_(in_odd_lines(inputs_under(std::min(grid_.across, grid_.largest_block())) *
                                       sweep_.input_channels +
                                   kShortsInLine)) {
    const Requantizer requantizer(*layer.node, layer.bounds, layer.depth(),
                                  integer_biases(*layer.node), routines.lanes);
    results_ = {requantizer.rounding(), requantizer.stage(), Factors::SignedBytes};
    panels_ = pack_square_panels(routines, layer, requantizer, resources.weights);
    layer.release_weights();
    for (std::int64_t square = 0; square < grid_.count; ++square) {
      places_.push_back(place_of(square));
    }
    const std::int64_t panel_words = std::int64_t{panels_.front().vectors} * routines.lanes;
    const std::int64_t products = kSquarePoints * grid_.largest_block() * panel_words;
    thread_bytes_ = round_up(
        scratch_shorts() * sizeof(std::int16_t) + products * sizeof(std::int32_t), kAlignment);
  }

  void run() override {
    const Range panels = {0, std::ssize(panels_)};
    const std::int64_t blocks = grid_.blocks;
    const std::int64_t parts =
        std::clamp<std::int64_t>(threads_.count() / blocks, 1, panels.size());
    threads_.for_each(blocks * parts, [&](std::int64_t task, int thread) {
      run_block(Range{0, grid_.count}.part(task % blocks, blocks),
                panels.part(task / blocks, parts),
                reinterpret_cast<std::int16_t*>(scratch_of(thread)));
    });
  }

 private:
  static std::int64_t inputs_under(std::int64_t squares) {
    return (squares - 1) * kSquareOutputs + kSquareSide;
  }

  // A thread's scratch holds the points and the strip, which are shorts, and then the products.
  std::int64_t scratch_shorts() const {
    return kSquarePoints * point_stride_ + kSquareSide * strip_stride_;
  }

  struct Corner {
    std::int64_t image;
    std::int64_t y;
    std::int64_t x;
  };

  Corner corner_of(std::int64_t square) const {
    const std::int64_t row = square / grid_.across;
    return {row / grid_.down, row % grid_.down * kSquareOutputs,
            square % grid_.across * kSquareOutputs};
  }

  SquarePlace place_of(std::int64_t square) const {
    const auto [image, y, x] = corner_of(square);
    const auto at_most_a_side = [](std::int64_t left) {
      return static_cast<std::int16_t>(std::min<std::int64_t>(left, kSquareOutputs));
    };
    return {static_cast<std::int32_t>(image * sweep_.output_image_step + sweep_.output.at(y, x)),
            at_most_a_side(sweep_.rows.windows - y), at_most_a_side(sweep_.columns.windows - x)};
  }

  // Calls `body` for each part of `squares` that lies in one row.
  template <typename Body>
  void for_each_run(Range squares, Body body) const {
    for (Range run = {squares.begin, squares.begin}; run.end < squares.end;) {
      run = {run.end, std::min(squares.end, round_up(run.end + 1, grid_.across))};
      body(run);
    }
  }

  void run_block(Range squares, Range panels, std::int16_t* points) const {
    for_each_run(squares, [&](Range run) {
      transform(run, points + (run.begin - squares.begin) * square_stride_,
                points + kSquarePoints * point_stride_);
    });
    Int8TileCall results = results_;
    results.output = output_;
    const auto own_panels = std::span(panels_).subspan(panels.begin, panels.size());
    for (const Int8Panel& panel : own_panels) {
      routines_.multiply_squares({results, panel, ceil_div(sweep_.input_channels, 2), points,
                                  point_stride_, square_stride_,
                                  std::span(places_).subspan(squares.begin, squares.size()),
                                  static_cast<std::int32_t>(sweep_.output.pixel_step),
                                  static_cast<std::int32_t>(sweep_.output.row_step),
                                  reinterpret_cast<std::int32_t*>(points + scratch_shorts())});
    }
    if (maps_.empty()) return;
    const Int8Panel& last = own_panels.back();
    const Range channels = {own_panels.front().output, last.output + last.channels};
    for_each_run(squares, [&](Range run) { apply_maps(run, channels); });
  }

  void transform(Range run, std::int16_t* points, std::int16_t* strip) const {
    const auto [image, y, x] = corner_of(run.begin);
    const std::int64_t channels = sweep_.input_channels;
    const std::int64_t left = sweep_.columns.start + x;
    const auto [before, inside, after] =
        split_at_edges({left, left + inputs_under(run.size())}, sweep_.columns.inputs);
    SquareInputsCall call = {.columns = {before * channels, inside * channels, after * channels},
                             .zero_point = zero_point_,
                             .channels = channels,
                             .squares = run.size(),
                             .strip = strip,
                             .strip_stride = strip_stride_,
                             .points = points,
                             .point_stride = point_stride_,
                             .square_stride = square_stride_};
    std::int64_t row = sweep_.rows.start + y;
    for (const std::int8_t*& start : call.rows) {
      const bool is_inside = inside > 0 && row >= 0 && row < sweep_.rows.inputs;
      const std::int64_t pixel =
          (image * sweep_.rows.inputs + row++) * sweep_.columns.inputs + left + before;
      start = is_inside ? reinterpret_cast<const std::int8_t*>(input_) + pixel * channels
                        : padding_.data();
    }
    routines_.transform_square_inputs(call);
  }

  void apply_maps(Range run, Range channels) const {
    const SquarePlace& first = places_[run.begin];
    const std::int64_t pixels = (run.size() - 1) * kSquareOutputs + places_[run.end - 1].columns;
    const bool is_one_run = channels.size() == sweep_.output_channels;
    for (std::int64_t y = 0; y < first.rows; ++y) {
      for (std::int64_t x = 0; x < (is_one_run ? 1 : pixels); ++x) {
        for (const ElementMap& map : maps_) {
          map.apply(output_, output_, first.output + sweep_.output.at(y, x) + channels.begin,
                    channels.size() * (is_one_run ? pixels : 1));
        }
      }
    }
  }

  const Routines& routines_;
  Sweep sweep_;
  SquareGrid grid_;
  std::int8_t zero_point_;
  std::vector<std::int8_t> padding_;  // Stands in for a row above or below the image.
  std::int64_t square_stride_;
  std::int64_t point_stride_;
  std::int64_t strip_stride_;
  Int8TileCall results_;
  std::vector<Int8Panel> panels_;
  std::vector<SquarePlace> places_;
};

bool is_plain_three_by_three(const ConvLayer& layer) {
  const auto is_plain = [](const ConvAxis& axis) {
    return axis.taps == 3 && axis.window.stride == 1 && axis.window.dilation == 1;
  };
  return !layer.is_transposed && layer.groups == 1 && is_plain(layer.rows) &&
         is_plain(layer.columns);
}

// That of this CPU's best micro-kernel for shorts.
double work_per_product(const Routines& routines) {
  double least = std::numeric_limits<double>::infinity();
  for (const Int8Microkernel& row : routines.int8_microkernels) {
    if (row.factors == Factors::Shorts && has_all(routines.features, row.needs)) {
      least = std::min(least, row.work);
    }
  }
  return least;
}

// The transformed weights are eight times as large as the layer's own. Only the difference counts
// here, since `bytes_touched` has the rest.
Work squares_work(const Request& request, const ConvLayer& layer) {
  constexpr double kWorkPerInput = 110;  // For each square and channel, as is the next.
  constexpr double kWorkPerOutput = 300;
  constexpr double kMainMemorySlowdown = 1.5;
  constexpr double kSlowdownWithHelpers = 1.15;  // It gains less from them than `int8_layer` does.
  const Routines& routines = request.routines();
  const auto squares = static_cast<double>(SquareGrid(layer, 1).count);
  const auto inputs =
      static_cast<double>(round_up(layer.input_channels, 2 * std::int64_t{routines.lanes}));
  const auto outputs = static_cast<double>(round_up(layer.output_channels, routines.lanes));
  const double weights =
      kSquarePoints * static_cast<double>(round_up(layer.input_channels, 2)) * outputs;
  const double products = work_per_product(routines) * weights *
                          slowdown_by_loads(layer.output_channels, routines.lanes);
  const double each = products + kWorkPerInput * inputs + kWorkPerOutput * outputs;
  return {
      .multiply_adds = squares * each * (request.settings().threads > 1 ? kSlowdownWithHelpers : 1),
      .bytes = kMainMemorySlowdown * (weights * sizeof(std::int16_t) -
                                      static_cast<double>(layer.node->input(1).type().bytes()))};
}

// Reading the weights delays every start, which only a likely winner is worth.
bool need_sums_to_fit(const Request& request, const ConvLayer& layer, const Work& work) {
  if (square_sums_surely_fit(layer)) return true;
  const Int8Method direct = choose_method(request, layer, sweeps_of(layer), Joining::Allowed);
  return request.need(
             estimate_ns(work) < estimate_ns({direct.work}),
             "int8_layer is estimated to be faster, so the range of its sums was not checked") &&
         request.need(square_sums_fit(layer), "its sums may need more than 26 bits");
}

}  // namespace

void consider_int8_winograd(const Request& request) {
  const Node& node = request.node();
  const std::vector<ConvLayer> layers = as_quantized_layers(&node);
  if (layers.empty()) return;
  const ConvLayer& alone = layers.front();
  if (!is_plain_three_by_three(alone) || !int8_obstacle(alone).empty()) return;
  const Work work = squares_work(request, alone);
  if (!request.need(multiplies_bytes(alone),
                    "it takes int8 inputs, and weights without a zero point") ||
      !request.need(!request.settings().spares_memory(), "its weights take more memory") ||
      !need_sums_to_fit(request, alone, work)) {
    return;
  }
  for (const ConvLayer& layer : layers) {
    for (const MapChain& maps : map_chains_after(node, request.settings())) {
      const Nodes nodes = concatenate(layer.leading({&node}), maps.nodes());
      const Work all = {work.multiply_adds + maps.work(), 1, work.bytes + bytes_touched(nodes)};
      request.offer<SquaresKernel>(nodes, estimate_ns(all), layer, maps);
    }
  }
}

}  // namespace strop::cpu::native
