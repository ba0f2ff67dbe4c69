// Runs an `Int8Block`.

#include <cstring>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/block.h"
#include "cpu/providers/native/int8/pass.h"
#include "cpu/providers/native/int8/tiled_kernel.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// Some rows of one image's results. The ranges are rows of the filter's patch.
struct Int8Band {
  Range kept;       // What the band before leaves of use, which moves to the top.
  Range fresh;      // The rest of what the windows read.
  Range computed;   // Of those, the ones that are not padding.
  SweepTile first;  // Of the block's first layer, and of its last.
  SweepTile last;
};

Int8Band band_at(const Int8Block& block, std::int64_t image, Range rows, std::int64_t rows_before) {
  const SweepAxis& down = block.filter.sweep.rows;
  const auto tile_of = [&](const BlockLayer& part, Range own) {
    return tile_at(part.sweep, image, own, {0, part.sweep.columns.windows});
  };
  if (!block.expand)
    return {.first = tile_of(block.filter, rows), .last = tile_of(block.last(), rows)};

  const std::int64_t kept =
      rows_before > 0 ? std::max<std::int64_t>(0, down.reach - down.stride) : 0;
  const Range fresh = {kept, down.span(rows.size())};
  const std::int64_t top = down.start + rows.begin * down.stride;
  const PatchAxis parts = split_at_edges({top + fresh.begin, top + fresh.end}, down.inputs);
  const Range computed = {fresh.begin + parts.before, fresh.end - parts.after};
  return {.kept = {rows_before * down.stride, rows_before * down.stride + kept},
          .fresh = fresh,
          .computed = computed,
          .first = tile_of(*block.expand, {top + computed.begin, top + computed.end}),
          .last = tile_of(block.last(), rows)};
}

std::vector<Int8Band> bands_of(const Int8Block& block, Range share, std::int64_t most_rows) {
  const std::int64_t height = block.filter.sweep.rows.windows;
  std::vector<Int8Band> bands;
  std::int64_t count = 0;
  for (std::int64_t row = share.begin; row < share.end; row += count) {
    const std::int64_t y = row % height;
    const std::int64_t rows_before = y > 0 ? count : 0;
    count = even_part(std::min(share.end - row, height - y), most_rows);
    bands.push_back(band_at(block, row / height, {y, y + count}, rows_before));
  }
  return bands;
}

class Int8BlockKernel final : public TiledKernel {
 public:
  Int8BlockKernel(const Routines& routines, const StepResources& resources, const Int8Block& block)
      : TiledKernel(routines, resources, block.first().layer.input(), *block.last().layer.node,
                    block.maps) {
    const std::int64_t rows = block.band_rows(threads_.count());
    for (const Range share : block.shares(threads_.count())) {
      shares_.push_back(bands_of(block, share, rows));
    }
    const auto add_pass = [&](const BlockLayer& part, TileSize size, const PixelLayout& patch,
                              const ResultPlace& place) {
      const PanelPacker packer(part.layer, part.method, routines.lanes, resources.weights);
      starts_.push_back(thread_bytes_);
      thread_bytes_ +=
          passes_.emplace_back(routines, packer, part.sweep, size, patch, place).scratch_bytes();
      part.layer.release_weights();
    };
    const auto& [expand, filter, project, maps] = block;
    const TileSize band = {rows, filter.sweep.columns.windows};
    const ResultPlace output = output_of(block.last().layer, block.last().sweep);
    patch_rows_ = {0, filter.sweep.rows.span(rows)};
    if (expand) {
      const TileSize size = {std::min(patch_rows_.size(), expand->sweep.rows.windows),
                             expand->sweep.columns.windows};
      add_pass(*expand, size, patch_for(expand->sweep, size),
               {filter.method.microkernel->factors, block.patch(), -filter.sweep.columns.start});
    }
    filter_ = passes_.size();
    if (!project) {
      add_pass(filter, band, block.patch(), output);
      return;
    }
    const PixelLayout filtered = patch_for(project->sweep, band);
    add_pass(filter, band, block.patch(), {project->method.microkernel->factors, filtered});
    add_pass(*project, band, filtered, output);
  }

  void run() override {
    threads_.for_each(std::ssize(shares_), [&](std::int64_t share, int thread) {
      std::byte* own = scratch_of(thread);
      if (filter_ > 0) passes_[filter_].pad_patch(patch_rows_, own + starts_[filter_]);
      for (const Int8Band& band : shares_[share]) run_band(band, own);
    });
  }

 private:
  void run_band(const Int8Band& band, std::byte* scratch) const {
    if (filter_ > 0) {
      expand_band(band, scratch);
    } else {
      passes_.front().fill_patch(input_, band.first, scratch);
    }
    const LayerPass& filter = passes_[filter_];
    const LayerPass& last = passes_.back();
    std::byte* last_patch = scratch + starts_.back();
    if (&filter != &last) {
      filter.multiply(scratch + starts_[filter_], band.last.pixels, filter.all_panels(),
                      last_patch);
    }
    last.finish(last_patch, band.last, last.all_panels(), output_, maps_);
  }

  // Nothing ever overwrites the padding to the left and right.
  void expand_band(const Int8Band& band, std::byte* scratch) const {
    const LayerPass& expand = passes_.front();
    const LayerPass& filter = passes_[filter_];
    std::byte* patch = scratch + starts_[filter_];
    const std::int64_t row_bytes = filter.patch_row_bytes();
    std::memmove(patch, patch + band.kept.begin * row_bytes, band.kept.size() * row_bytes);
    filter.pad_patch({band.fresh.begin, band.computed.begin}, patch);
    filter.pad_patch({band.computed.end, band.fresh.end}, patch);
    if (band.computed.size() == 0) return;
    expand.fill_patch(input_, band.first, scratch);
    expand.multiply(scratch, band.first.pixels, expand.all_panels(),
                    patch + band.computed.begin * row_bytes);
  }

  std::vector<LayerPass> passes_;
  std::vector<std::int64_t> starts_;  ///< Of each pass's part of a thread's scratch.
  size_t filter_ = 0;                 ///< Which pass is the depthwise one.
  Range patch_rows_;
  std::vector<std::vector<Int8Band>> shares_;
};

}  // namespace

void consider_int8_block(const Request& request) {
  for (const ConvLayer& filter : as_quantized_layers(&request.node())) {
    if (!filter.is_depthwise() || !int8_obstacle(filter).empty()) return;
    for (Int8Block& block : int8_blocks_around(request, filter)) {
      for (MapChain& maps : map_chains_after(*block.last().layer.node, request.settings())) {
        block.maps = std::move(maps);
        const Nodes nodes = block.nodes();
        const double bytes = bytes_touched(nodes);
        const int threads =
            threads_worth_using(estimate_ns({block.work(1), 1, bytes}), request.settings().threads);
        request.offer<Int8BlockKernel>(nodes, estimate_ns({block.work(threads), 1, bytes}), block);
      }
    }
  }
}

}  // namespace strop::cpu::native
