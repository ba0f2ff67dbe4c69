#pragma once

#include <optional>
#include <vector>

#include "cpu/providers/native/conv_layer.h"
#include "cpu/providers/native/float32/epilogue.h"

namespace strop::cpu::native {

struct FinishedLayer {
  ConvLayer layer;
  Epilogue epilogue;
};

/// A depthwise layer with the dense layers around it, whose wide results then never leave the
/// cache.
struct DepthwiseBlock {
  std::optional<FinishedLayer> expand;   ///< Any ungrouped convolution.
  FinishedLayer filter;                  ///< The depthwise layer.
  std::optional<FinishedLayer> project;  ///< A pointwise layer.

  Nodes nodes() const;
};

/// Each block that can be made around `filter`, from itself alone to all three layers. The dense
/// ones get its method.
std::vector<DepthwiseBlock> blocks_around(const ConvLayer& filter);

}  // namespace strop::cpu::native
