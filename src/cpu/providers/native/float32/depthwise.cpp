// A depthwise block goes down the image a band of rows at a time. For a few vectors of channels at
// a time, the band's input is computed or copied into planes, one for each vector, and filtered.
// Each plane is a ring of rows, so the rows that two bands share are computed once.

#include "cpu/providers/native/simd/depthwise.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/depthwise_block.h"
#include "cpu/providers/native/float32/layer_products.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/simd/elementwise.h"

namespace strop::cpu::native {
namespace {

// The input rows that some output rows read, padding left out.
Range rows_read(const ConvAxis& axis, Range outputs) {
  const WindowAxis& window = axis.window;
  const std::int64_t top = outputs.begin * window.stride - window.pad_before;
  const std::int64_t span = (outputs.size() - 1) * window.stride + window.extent(axis.taps);
  return Range{top, top + span}.within({0, axis.input});
}

// Sizes are in floats.
struct Banding {
  Banding(const Routines& routines, const DepthwiseBlock& block, int threads) {
    const ConvLayer& filter = block.filter.layer;
    const ConvAxis& columns = filter.columns;
    row_floats =
        (columns.padded_size() + (kMaxDepthwiseStrip - 1) * columns.window.stride) * routines.lanes;
    band_rows = choose_band(filter, routines.lanes);
    is_one_band = band_rows == filter.rows.output;
    const WindowAxis& window = filter.rows.window;
    ring_rows = std::min(filter.rows.input,
                         (band_rows - 1) * window.stride + window.extent(filter.rows.taps));
    // Sharing out rows computes those at the seams twice, so share channels where that is possible.
    const std::int64_t parts = ceil_div(threads, filter.batch);
    const bool shares_channels = !block.project && (is_one_band || filter.rows.output < 4 * parts);
    channel_parts = shares_channels ? parts : 1;
    row_parts = shares_channels ? 1 : std::min(parts, filter.rows.output);
  }

  static std::int64_t choose_band(const ConvLayer& filter, int lanes) {
    constexpr std::int64_t kSmallPlaneFloats = 4 << 10;
    constexpr std::int64_t kCachedFloats = 48 << 10;
    const std::int64_t height = filter.rows.output;
    const std::int64_t width = filter.columns.padded_size();
    if (filter.rows.input * width * lanes <= kSmallPlaneFloats) return height;
    const std::int64_t per_row =
        (filter.rows.window.stride * width + filter.columns.output) * filter.groups;
    return std::clamp<std::int64_t>(kCachedFloats / per_row, 1, height);
  }

  std::int64_t plane_floats() const { return ring_rows * row_floats; }

  std::int64_t row_floats;
  std::int64_t band_rows;
  std::int64_t ring_rows;
  bool is_one_band;  // Then no rows are kept, and all channels take turns in the same planes.
  std::int64_t row_parts;
  std::int64_t channel_parts;
};

// Its panels are also the groups of channels that are filtered together.
PanelLayout expansion_layout(const Routines& routines, const DepthwiseBlock& block,
                             const Banding& banding) {
  const ConvLayer& filter = block.filter.layer;
  if (!block.expand) return {routines, 1, 1, filter.groups};
  const ConvLayer& expand = block.expand->layer;
  const std::int64_t rows = banding.band_rows * filter.rows.window.stride * filter.columns.input;
  return {routines, rows, expand.depth(), filter.groups, expand.method, expand.window_segments()};
}

PanelLayout projection_layout(const Routines& routines, const ConvLayer& project,
                              const Banding& banding) {
  return {routines, banding.band_rows * project.columns.output, project.input_channels,
          project.output_channels, project.method};
}

// Whether the filter can write the very words that the projection multiplies.
bool filters_to_bfloat16(const Routines& routines, const DepthwiseBlock& block) {
  return block.project && !block.filter.epilogue.function &&
         reads_bfloat16_in_place(routines, block.project->layer);
}

// For each vector of channels, the bias and then the taps.
const float* pack_filter(const ConvLayer& layer, int lanes, WeightPool& pool) {
  const std::int64_t taps = layer.depth();
  const float* weights = layer.weights();
  const float* bias = layer.bias();
  return pool.pack<float>(round_up(layer.groups, lanes) * (taps + 1), [&](float* packed) {
    for (std::int64_t channel = 0; channel < layer.groups; ++channel) {
      float* lane = packed + channel / lanes * lanes * (taps + 1) + channel % lanes;
      if (bias != nullptr) *lane = bias[channel];
      for (std::int64_t tap = 0; tap < taps; ++tap) {
        lane[(tap + 1) * lanes] = weights[channel * taps + tap];
      }
    }
  });
}

class DepthwiseKernel final : public Kernel {
 public:
  DepthwiseKernel(const Routines& routines, const StepResources& resources, DepthwiseBlock block)
      : routines_(routines),
        threads_(resources.threads),
        block_(std::move(block)),
        filter_(block_.filter.layer),
        lanes_(routines.lanes),
        banding_(routines, block_, threads_.count()),
        panels_(expansion_layout(routines, block_, banding_)) {
    if (block_.expand) {
      const ConvLayer& layer = block_.expand->layer;
      windows_ = padded_.emplace(layer).windows(0);
      expand_weights_ = pack_layer(routines, layer, panels_, resources.weights);
      const std::int64_t pixels = banding_.ring_rows * filter_.columns.input;
      converted_floats_ = converted_floats(panels_, pixels);
      offset_count_ = round_up(2 * pixels, kAlignment / sizeof(float));
    }
    filter_weights_ = pack_filter(filter_, lanes_, resources.weights);
    if (block_.project) {
      const ConvLayer& layer = block_.project->layer;
      projection_ = projection_layout(routines, layer, banding_);
      project_weights_ = pack_layer(routines, layer, *projection_, resources.weights);
      band_source_.is_converted = filters_to_bfloat16(routines, block_);
      band_source_.grid.pixel_step = words_of(filter_.groups);
      converted_floats_ = std::max(converted_floats_,
                                   conversion_scratch_floats(*projection_, layer.output_pixels()));
    }
    for (std::int64_t row = 0; row < filter_.rows.input; ++row) {
      ring_.push_back(static_cast<std::int32_t>(row % banding_.ring_rows * banding_.row_floats));
    }
  }

  std::int64_t scratch_bytes() const override {
    return threads_bytes() + (padded_ ? padded_->scratch_bytes() : 0);
  }

  void bind(Memory& memory, std::byte* scratch) override {
    scratch_ = reinterpret_cast<float*>(scratch);
    if (padded_) {
      padded_->bind(memory, scratch + threads_bytes());
    } else {
      input_ = memory.read<float>(filter_.input());
    }
    const Epilogue& last = block_.project ? block_.project->epilogue : block_.filter.epilogue;
    output_ = memory.write<float>(last.result());
    if (last.addend != nullptr) addend_ = memory.read<float>(*last.addend);
  }

  void run() override {
    if (padded_) padded_->fill(threads_);
    const std::int64_t parts = banding_.row_parts * banding_.channel_parts;
    threads_.for_each(filter_.batch * parts, [&](std::int64_t task, int thread) {
      const Range rows = {0, filter_.rows.output};
      const Range panels = {0, panels_.panels()};
      run_part(task / parts, rows.part(task % banding_.row_parts, banding_.row_parts),
               panels.part(task % banding_.channel_parts, banding_.channel_parts),
               scratch_ + thread * thread_floats());
    });
  }

 private:
  std::int64_t plane_count() const {
    return banding_.is_one_band ? panels_.stride_of(0) / lanes_ : ceil_div(filter_.groups, lanes_);
  }
  std::int64_t words_of(std::int64_t channels) const {
    return band_source_.is_converted ? channels / 2 : channels;
  }
  std::int64_t output_row_floats() const { return filter_.columns.output * filter_.groups; }
  std::int64_t thread_floats() const {
    const std::int64_t band = block_.project ? banding_.band_rows * output_row_floats() : 0;
    const std::int64_t planes = plane_count() * banding_.plane_floats();
    return round_up(converted_floats_ + offset_count_ + planes + band, kAlignment / sizeof(float));
  }
  std::int64_t threads_bytes() const {
    return threads_.count() * thread_floats() * std::int64_t{sizeof(float)};
  }

  void run_part(std::int64_t image, Range rows, Range panels, float* scratch) const {
    if (panels.size() == 0) return;
    float* converted = scratch;
    auto* offsets = reinterpret_cast<std::int32_t*>(scratch + converted_floats_);
    float* planes = scratch + converted_floats_ + offset_count_;
    clear_margins(planes);
    std::int64_t rows_filled = 0;
    for (std::int64_t row = rows.begin; row < rows.end; row += banding_.band_rows) {
      const Range band = rows.within({row, row + banding_.band_rows});
      const Range fresh = rows_read(filter_.rows, band).within({rows_filled, filter_.rows.input});
      rows_filled = std::max(rows_filled, fresh.end);
      const std::int64_t first_row = image * filter_.rows.output + band.begin;
      float* filtered = block_.project ? planes + plane_count() * banding_.plane_floats()
                                       : output_ + first_row * output_row_floats();
      std::optional<RowBlock> windows;
      if (block_.expand && fresh.size() > 0)
        windows.emplace(windows_of(image, fresh, converted, offsets));
      for (std::int64_t panel = panels.begin; panel < panels.end; ++panel) {
        const Range channels = panels_.columns_of(panel);
        float* own =
            planes + (banding_.is_one_band ? 0 : channels.begin / lanes_) * banding_.plane_floats();
        float* interior = own + filter_.columns.window.pad_before * lanes_;
        if (windows) {
          windows->multiply(
              {panel, panel + 1},
              {interior, {}, block_.expand->epilogue, nullptr, banding_.plane_floats()});
        } else {
          copy_to_planes(image, fresh, channels, interior);
        }
        filter_planes(own, band, channels, filtered);
      }
      const std::int64_t pixels = band.size() * filter_.columns.output;
      finish_filtered(filtered, pixels, panels_.columns_of(panels));
      if (block_.project) project(filtered, first_row * filter_.columns.output, pixels, converted);
    }
  }

  void clear_margins(float* planes) const {
    const std::int64_t left = filter_.columns.window.pad_before * lanes_;
    const std::int64_t right = left + filter_.columns.input * lanes_;
    for (std::int64_t row = 0; row < plane_count() * banding_.ring_rows; ++row) {
      float* start = planes + row * banding_.row_floats;
      std::fill(start, start + left, 0.0F);
      std::fill(start + right, start + banding_.row_floats, 0.0F);
    }
  }

  // The rows of the expansion that give some rows of the planes.
  RowBlock windows_of(std::int64_t image, Range rows, float* converted,
                      std::int32_t* offsets) const {
    const std::int64_t width = filter_.columns.input;
    const float* input = padded_->data() + image * windows_.grid.image_step;
    return {{routines_, panels_, expand_weights_, windows_, input, converted},
            {rows.begin * width, rows.end * width},
            {lanes_, width, banding_.row_floats, banding_.ring_rows},
            offsets};
  }

  void copy_to_planes(std::int64_t image, Range rows, Range channels, float* interior) const {
    const std::int64_t width = filter_.columns.input;
    const std::int64_t top = image * filter_.rows.input;
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      routines_.split_planes({input_ + (top + row) * width * filter_.groups + channels.begin,
                              filter_.groups, width, channels.size(), interior + ring_[row],
                              banding_.plane_floats()});
    }
  }

  void filter_planes(const float* planes, Range band, Range channels, float* filtered) const {
    DepthwiseCall call = {.plane = planes,
                          .plane_rows = ring_.data(),
                          .height = filter_.rows.input,
                          .row_taps = filter_.rows.taps,
                          .column_taps = filter_.columns.taps,
                          .row_window = filter_.rows.window,
                          .column_window = filter_.columns.window,
                          .bounds = filter_.bounds,
                          .first_row = band.begin,
                          .rows = band.size(),
                          .width = filter_.columns.output,
                          .pixel_stride = words_of(filter_.groups),
                          .stores_bfloat16 = band_source_.is_converted};
    for (std::int64_t channel = channels.begin; channel < channels.end; channel += lanes_) {
      call.weights = filter_weights_ + channel * (filter_.depth() + 1);
      call.output = filtered + words_of(channel);
      call.channels = std::min(lanes_, channels.end - channel);
      routines_.depthwise(call);
      call.plane += banding_.plane_floats();
    }
  }

  void finish_filtered(float* filtered, std::int64_t pixels, Range channels) const {
    const std::optional<Unary>& function = block_.filter.epilogue.function;
    if (!function) return;
    float* first = filtered + channels.begin;
    if (channels.size() == filter_.groups) {
      routines_.map({*function, first, first, pixels * filter_.groups});
    } else {
      routines_.map({*function, first, first, channels.size(), pixels, filter_.groups});
    }
  }

  void project(const float* filtered, std::int64_t first_pixel, std::int64_t pixels,
               float* converted) const {
    const std::int64_t channels = projection_->columns();
    multiply({routines_, *projection_, project_weights_, band_source_, filtered, converted},
             {0, pixels}, {0, projection_->panels()},
             {output_,
              {.pixel_step = channels, .origin = first_pixel * channels},
              block_.project->epilogue,
              addend_});
  }

  const Routines& routines_;
  ThreadPool& threads_;
  DepthwiseBlock block_;
  const ConvLayer& filter_;
  std::int64_t lanes_;
  Banding banding_;
  PanelLayout panels_;
  std::optional<PanelLayout> projection_;
  std::optional<PaddedInput> padded_;
  RowSource windows_;
  RowSource band_source_;
  std::vector<std::int32_t> ring_;  // Where each input row lies in a plane.
  std::int64_t converted_floats_ = 0;
  std::int64_t offset_count_ = 0;
  const float* expand_weights_ = nullptr;
  const float* filter_weights_ = nullptr;
  const float* project_weights_ = nullptr;
  const float* input_ = nullptr;
  const float* addend_ = nullptr;
  float* output_ = nullptr;
  float* scratch_ = nullptr;
};

// A block keeps a packed copy of them, which a layer on its own need not.
bool has_large_weights(const DepthwiseBlock& block) {
  constexpr std::int64_t kLargeBytes = 64 << 10;
  const auto is_large = [](const std::optional<FinishedLayer>& dense) {
    return dense && dense->layer.node->input(1).type().bytes() > kLargeBytes;
  };
  return is_large(block.expand) || is_large(block.project);
}

double block_cost_ns(const Request& request, const DepthwiseBlock& block) {
  constexpr double kCopyWork = 4;
  constexpr double kFilterWorkPerOutput = 4;
  const Routines& routines = request.routines();
  const ConvLayer& filter = block.filter.layer;
  const Banding banding(routines, block, request.settings().threads);
  const auto channels = static_cast<double>(round_up(filter.groups, routines.lanes));

  // Every thread takes as long as the one with the most rows, and those in the middle read most.
  const std::int64_t part_rows = ceil_div(filter.rows.output, banding.row_parts);
  const std::int64_t parts = filter.batch * banding.row_parts;
  const std::int64_t read =
      std::max<std::int64_t>(rows_read(filter.rows, {0, part_rows}).size(), 1);
  const std::int64_t inputs = parts * read * filter.columns.input;
  const std::int64_t outputs = parts * part_rows * filter.columns.output;

  Work work = {.bytes = bytes_touched(block.nodes())};
  work.multiply_adds = block.filter.epilogue.work() +
                       static_cast<double>(outputs) * channels *
                           (static_cast<double>(filter.depth()) + kFilterWorkPerOutput);
  if (block.expand) {
    work.multiply_adds +=
        expansion_layout(routines, block, banding).work(inputs) + block.expand->epilogue.work();
    work.bytes += 2 * static_cast<double>(PaddedInput(block.expand->layer).scratch_bytes()) -
                  block.expand->layer.bytes_spared();
  } else {
    work.multiply_adds += kCopyWork * static_cast<double>(inputs) * channels;
  }
  if (block.project) {
    const PanelLayout layout = projection_layout(routines, block.project->layer, banding);
    work.multiply_adds += layout.work(outputs) + block.project->epilogue.work();
    if (filters_to_bfloat16(routines, block)) work.multiply_adds -= layout.conversion_work(outputs);
    work.bytes -= block.project->layer.bytes_spared();
  }
  // A projection over one row, as in a 1-D model, cannot be shared out.
  const std::int64_t tasks = parts * banding.channel_parts;
  work.multiply_adds *= std::max(1.0, request.settings().threads / static_cast<double>(tasks));
  return estimate_ns(work);
}

}  // namespace

template <GemmMethod How>
void consider_depthwise(const Request& request) {
  const std::optional<ConvLayer> filter = as_layer(&request.node(), How);
  if (!filter || !filter->is_depthwise() || !request.allows(How)) return;
  if (!request.need(filter->obstacle().empty(), filter->obstacle())) return;
  for (const DepthwiseBlock& block : blocks_around(*filter)) {
    if (How != GemmMethod::Plain && !block.expand && !block.project) continue;
    // With one row there is one band, so each thread's scratch holds whole tensors.
    const bool is_bulky = has_large_weights(block) || (block.project && filter->rows.output == 1);
    if (request.settings().spares_memory() && is_bulky) continue;
    request.offer<DepthwiseKernel>(block.nodes(), block_cost_ns(request, block), block);
  }
}

template void consider_depthwise<GemmMethod::Plain>(const Request&);
template void consider_depthwise<GemmMethod::Bfloat16>(const Request&);

}  // namespace strop::cpu::native
