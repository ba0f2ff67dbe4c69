#pragma once

#include "formats/signature.h"
#include "ir/graph.h"

namespace strop::formats {

/// What a reader makes of a file.
struct SourceModel {
  Graph graph;
  Signature signature;
  bool has_loops = false;  ///< In the file. The graph has them unrolled.
};

}  // namespace strop::formats
