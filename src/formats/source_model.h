#pragma once

#include <map>
#include <string>

#include "formats/signature.h"
#include "ir/graph.h"
#include "support/mapped_file.h"

namespace strop::formats {

/// What a reader makes of a file.
struct SourceModel {
  Graph graph;
  Signature signature;
  bool has_loops = false;  ///< In the file. The graph has them unrolled.

  /// The other files that were read, by their paths from the model's folder.
  std::map<std::string, MappedFile> data_files;
};

}  // namespace strop::formats
