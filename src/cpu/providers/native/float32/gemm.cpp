// Any layer as matrix products whose rows are its windows: one product for each group and, if it is
// transposed, for each phase.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/padded_input.h"
#include "cpu/providers/native/float32/polyphase.h"
#include "cpu/providers/native/implementations.h"

namespace strop::cpu::native {
namespace {

// The layer whose input, with its padding, the products read.
Layer as_read(Layer layer) {
  if (layer.is_transposed) {
    layer.rows = padded_for_phases(layer.rows);
    layer.columns = padded_for_phases(layer.columns);
  }
  return layer;
}

class GemmKernel final : public Kernel {
 public:
  GemmKernel(const Routines& routines, Resources& resources, const Layer& layer, Epilogue epilogue)
      : routines_(routines),
        resources_(resources),
        epilogue_(std::move(epilogue)),
        input_(as_read(layer)) {
    for (std::int64_t group = 0; group < layer.groups; ++group) {
      if (!layer.is_transposed) {
        add_group(layer, group);
        continue;
      }
      for (const Phase& rows : phases_of(layer.rows)) {
        for (const Phase& columns : phases_of(layer.columns)) add_phase(layer, group, rows, columns);
      }
    }
  }

  std::int64_t scratch_bytes() const override { return input_.scratch_bytes(); }

  void bind(Memory& memory, std::byte* scratch) override {
    input_.bind(memory, scratch);
    output_ = memory.write<float>(epilogue_.result());
    if (epilogue_.addend != nullptr) addend_ = memory.read<float>(*epilogue_.addend);
  }

  void run() override {
    input_.fill(resources_.threads);
    for (const Part& part : parts_) {
      multiply({routines_, part.layout, part.packed, part.source, input_.data()}, part.rows,
               {output_, part.output, epilogue_, addend_}, resources_.threads);
    }
  }

 private:
  struct Part {
    std::int64_t rows;
    PanelLayout layout;
    float* packed;
    RowSource source;
    PixelGrid output;
  };

  Part& add_part(const Layer& layer, std::int64_t group, std::int64_t rows, std::int64_t depth) {
    const PanelLayout layout(routines_, rows, depth, layer.output_channels);
    float* packed = resources_.weights.allocate<float>(layout.floats());
    const std::int64_t first_channel = group * layer.output_channels;
    if (layer.bias() != nullptr) pack_bias(layout, layer.bias() + first_channel, packed);
    parts_.push_back({rows, layout, packed, input_.windows(group),
                      {.pixel_step = layer.output_pixel_floats(), .origin = first_channel}});
    return parts_.back();
  }

  static const float* weights_of(const Layer& layer, std::int64_t group) {
    return layer.weights() + group * layer.output_channels * layer.depth();
  }

  void add_group(const Layer& layer, std::int64_t group) {
    const Part& part = add_part(layer, group, layer.output_pixels(), layer.depth());
    pack_columns(routines_, part.layout, weights_of(layer, group), layer.depth(),
                 {0, layer.depth()}, part.packed);
  }

  void add_phase(const Layer& layer, std::int64_t group, const Phase& rows, const Phase& columns) {
    const std::int64_t taps = std::ssize(rows.taps) * std::ssize(columns.taps);
    Part& part = add_part(layer, group, layer.batch * rows.outputs * columns.outputs,
                          taps * layer.input_channels);
    const std::int64_t pixel = layer.output_pixel_floats();
    const std::int64_t row = layer.columns.output * pixel;
    part.output = {.pixel_step = layer.columns.window.stride * pixel,
                   .width = columns.outputs,
                   .row_step = layer.rows.window.stride * row,
                   .height = rows.outputs,
                   .image_step = layer.rows.output * row,
                   .origin = part.output.origin + rows.first_output * row +
                             columns.first_output * pixel};

    const Layer read = as_read(layer);
    PixelGrid& grid = part.source.grid;
    grid.width = columns.outputs;
    grid.height = rows.outputs;
    part.source.segments.clear();
    Range depths;
    for (const Phase::Tap& y : rows.taps) {
      for (const Phase::Tap& x : columns.taps) {
        part.source.segments.push_back(
            static_cast<std::int32_t>((y.input + read.rows.padding_before()) * grid.row_step +
                                      (x.input + read.columns.padding_before()) * grid.pixel_step));
        depths = {depths.end, depths.end + layer.input_channels};
        const std::int64_t tap = y.index * layer.columns.taps + x.index;
        pack_columns(routines_, part.layout, weights_of(layer, group) + tap * layer.input_channels,
                     layer.depth(), depths, part.packed);
      }
    }
  }

  const Routines& routines_;
  Resources& resources_;
  Epilogue epilogue_;
  PaddedInput input_;
  std::vector<Part> parts_;
  float* output_ = nullptr;
  const float* addend_ = nullptr;
};

bool every_phase_has_taps(const LayerAxis& axis) {
  return std::ranges::none_of(phases_of(axis), [](const Phase& phase) { return phase.taps.empty(); });
}

Work gemm_work(const Routines& routines, const Layer& layer) {
  const std::int64_t phases =
      layer.is_transposed ? layer.rows.window.stride * layer.columns.window.stride : 1;
  const std::int64_t rows = ceil_div(layer.output_pixels(), phases);
  const PanelLayout layout(routines, rows, ceil_div(layer.depth(), phases), layer.output_channels);
  return {.multiply_adds = static_cast<double>(layer.groups * phases) * layout.work(rows),
          .bytes = 2 * static_cast<double>(PaddedInput(as_read(layer)).scratch_bytes())};
}

}  // namespace

void consider_gemm(const Request& request) {
  const std::optional<Layer> found = as_layer(&request.node());
  if (!found || found->is_depthwise()) return;
  if (!request.need(found->obstacle().empty(), found->obstacle())) return;
  if (found->is_transposed &&
      !request.need(every_phase_has_taps(found->rows) && every_phase_has_taps(found->columns),
                    "some outputs are reached by no tap")) {
    return;
  }
  for (const Layer& layer : with_and_without_pad(*found)) {
    const Work work = gemm_work(request.routines(), layer);
    for (const Epilogue& epilogue : epilogues_of(*layer.node, layer.bounds)) {
      const Nodes nodes = layer.leading(epilogue.nodes);
      const double cost = estimate_ns({.multiply_adds = work.multiply_adds + epilogue.work(),
                                       .bytes = work.bytes + bytes_touched(nodes)});
      request.offer<GemmKernel>(nodes, cost, layer, epilogue);
    }
  }
}

}  // namespace strop::cpu::native
