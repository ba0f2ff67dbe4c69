#pragma once

#include <vector>

#include "cpu/providers/native/int8/element_map.h"
#include "cpu/providers/native/int8/panels.h"
#include "cpu/providers/native/int8/tiling.h"

namespace strop::cpu::native {

/// Where a pass puts its results: in the layer's output, or in the next layer's patch.
struct ResultPlace {
  Factors form;
  PixelLayout layout;
  std::int64_t first_column = 0;
};

ResultPlace output_of(const ConvLayer& layer, const Sweep& sweep);

/// The least that holds the windows of a tile.
PixelLayout patch_for(const Sweep& sweep, TileSize size);

/// One sweep of a quantized layer, packed for tiles of up to one size.
class LayerPass {
 public:
  LayerPass(const Routines& routines, const PanelPacker& packer, const Sweep& sweep, TileSize size,
            const PixelLayout& patch, const ResultPlace& place);

  /// Starts with the patch. A multiple of `kAlignment`.
  std::int64_t scratch_bytes() const { return patch_bytes_ + totals_bytes_; }

  std::int64_t patch_row_bytes() const;
  Range all_panels() const { return {0, std::ssize(panels_) / stretches_}; }

  /// Copies what `tile` reads of the whole tensor `input`.
  void fill_patch(const std::byte* input, const SweepTile& tile, std::byte* scratch) const;

  /// Fills `rows` of the patch with padding.
  void pad_patch(Range rows, std::byte* scratch) const;

  /// Computes the first `pixels` of a tile from its patch. The first goes to `output`.
  void multiply(std::byte* scratch, std::int64_t pixels, Range panels, std::byte* output) const;

  /// The same into the whole tensor `output`, where `maps` then run on the results.
  void finish(std::byte* scratch, const SweepTile& tile, Range panels, std::byte* output,
              std::span<const ElementMap> maps) const;

 private:
  void cut_into_stretches(int lanes);

  const Routines& routines_;
  const Int8Microkernel& microkernel_;
  std::int64_t joined_;
  PatchCall fill_;
  Int8TileCall call_;
  std::vector<Int8Panel> panels_;
  std::int64_t stretches_ = 1;  ///< Entries of `panels_` for each panel.
  std::vector<TilePixel> pixels_;
  std::int64_t patch_bytes_;
  std::int64_t totals_bytes_ = 0;
};

}  // namespace strop::cpu::native
