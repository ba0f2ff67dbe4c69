#include "cpu/providers/native/int8/pass.h"

#include <algorithm>
#include <utility>

#include "cpu/providers/native/int8/operands.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {

ResultPlace output_of(const ConvLayer& layer, const Sweep& sweep) {
  const bool is_int16 = layer.node->output().dtype() == DType::Int16;
  return {is_int16 ? Factors::Shorts : Factors::SignedBytes, sweep.output};
}

PixelLayout patch_for(const Sweep& sweep, TileSize size) {
  return {sweep.input_channels, sweep.columns.span(size.columns) * sweep.input_channels};
}

LayerPass::LayerPass(const Routines& routines, const PanelPacker& packer, const Sweep& sweep,
                     TileSize size, const PixelLayout& patch, const ResultPlace& place)
    : routines_(routines),
      microkernel_(*packer.method().microkernel),
      joined_(packer.method().joined),
      fill_{.factors = microkernel_.factors,
            .offset = byte_offset(microkernel_.factors),
            .zero_point = packer.layer().input().quantization().zero_point(),
            .input_bytes = element_bytes(packer.layer().input()),
            .input_stride = sweep.columns.inputs * sweep.input_channels,
            .patch_stride = patch.row_step},
      call_{
          .rounding = packer.requantizer().rounding(),
          .stage = packer.requantizer().stage(),
          .results = place.form,
          .window_step = patch.at(0, joined_ * sweep.columns.stride) * element_bytes(fill_.factors),
          .row_pixels = size.columns / joined_,
          .row_stride = sweep.rows.stride},
      panels_(packer.pack(sweep, patch)),
      patch_bytes_(round_up(sweep.rows.span(size.rows) * patch_row_bytes() +
                                (microkernel_.fewest_pixels - 1) * call_.window_step +
                                kPatchSlackBytes,
                            kAlignment)) {
  const int result_bytes = element_bytes(place.form);
  for (Int8Panel& panel : panels_) panel.output *= result_bytes;
  for (std::int64_t y = 0; y < size.rows; ++y) {
    for (std::int64_t x = 0; x < size.columns; x += joined_) {
      const std::int64_t window = patch.at(y * sweep.rows.stride, x * sweep.columns.stride);
      const std::int64_t result = place.layout.at(y, place.first_column + x);
      pixels_.push_back({static_cast<std::int32_t>(window * element_bytes(fill_.factors)),
                         static_cast<std::int32_t>(result * result_bytes)});
    }
  }
  if (call_.rounding == Rounding::Wide) cut_into_stretches(routines.lanes);
}

void LayerPass::cut_into_stretches(int lanes) {
  const std::int64_t offsets_of_step = microkernel_.is_depthwise() ? microkernel_.step_products : 1;
  const std::int64_t steps = std::ssize(panels_.front().steps) / offsets_of_step;
  if (steps <= kMostWideSteps) return;
  stretches_ = ceil_div(steps, kMostWideSteps);
  totals_bytes_ = round_up(
      std::ssize(pixels_) * microkernel_.vectors * lanes * std::int64_t{sizeof(std::int64_t)},
      kAlignment);
  for (const Int8Panel& whole : std::exchange(panels_, {})) {
    for (std::int64_t index = 0; index < stretches_; ++index) {
      const Range own = Range{0, steps}.part(index, stretches_);
      Int8Panel& panel = panels_.emplace_back(whole);
      panel.steps = whole.steps.subspan(own.begin * offsets_of_step, own.size() * offsets_of_step);
      panel.weights =
          static_cast<const std::int32_t*>(whole.weights) + own.begin * whole.vectors * lanes;
      panel.continues = own.begin > 0;
      panel.is_continued = own.end < steps;
    }
  }
}

std::int64_t LayerPass::patch_row_bytes() const {
  return fill_.patch_stride * element_bytes(fill_.factors);
}

void LayerPass::fill_patch(const std::byte* input, const SweepTile& tile,
                           std::byte* scratch) const {
  PatchCall call = fill_;
  call.input = input + tile.input * call.input_bytes;
  call.patch = scratch;
  call.rows = tile.rows;
  call.columns = tile.columns;
  routines_.fill_patch(call);
}

void LayerPass::pad_patch(Range rows, std::byte* scratch) const {
  if (rows.size() == 0) return;
  std::byte* first = scratch + rows.begin * patch_row_bytes();
  const std::int64_t count = rows.size() * fill_.patch_stride;
  const std::int32_t padding = fill_.zero_point + fill_.offset;
  if (fill_.factors == Factors::Shorts) {
    std::fill_n(reinterpret_cast<std::int16_t*>(first), count, static_cast<std::int16_t>(padding));
  } else {
    std::fill_n(first, count, static_cast<std::byte>(padding));
  }
}

void LayerPass::multiply(std::byte* scratch, std::int64_t pixels, Range panels,
                         std::byte* output) const {
  Int8TileCall call = call_;
  call.panels = std::span(panels_).subspan(panels.begin * stretches_, panels.size() * stretches_);
  call.pixels = std::span(pixels_).first(pixels / joined_);
  call.patch = scratch;
  call.output = output;
  call.totals = reinterpret_cast<std::int64_t*>(scratch + patch_bytes_);
  microkernel_.run(call);
}

void LayerPass::finish(std::byte* scratch, const SweepTile& tile, Range panels, std::byte* output,
                       std::span<const ElementMap> maps) const {
  const int bytes = element_bytes(call_.results);
  multiply(scratch, tile.pixels, panels, output + tile.output * bytes);
  if (maps.empty()) return;

  // The results of neighbouring pixels mostly join up into one run.
  const Int8Panel& last = panels_[panels.end * stretches_ - 1];
  const std::int64_t first = panels_[panels.begin * stretches_].output / bytes;
  const std::int64_t channels = last.output / bytes + last.channels - first;
  const auto pixels = std::span(pixels_).first(tile.pixels / joined_);
  const bool is_one_run = pixels.back().output / bytes == (std::ssize(pixels) - 1) * channels;
  for (const TilePixel& pixel : pixels.first(is_one_run ? 1 : pixels.size())) {
    for (const ElementMap& map : maps) {
      map.apply(output, output, tile.output + first + pixel.output / bytes,
                is_one_run ? std::ssize(pixels) * channels : channels);
    }
  }
}

}  // namespace strop::cpu::native
