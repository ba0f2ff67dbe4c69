#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/read_options.h"
#include "ir/class_names.h"
#include "ir/graph.h"
#include "support/mapped_file.h"

namespace strop::formats::onnx {

bool is_onnx(std::string_view bytes);

/// Shape arithmetic, and each `If` whose condition follows from it, is worked out while reading.
/// Loops are unrolled.
Graph read(const MappedFile& file, const ReadOptions& options);

/// Those of the graph that `read` gives.
ClassNames read_class_names(const MappedFile& file, const ReadOptions& options);

/// Sorted.
std::vector<std::string> operator_names();

}  // namespace strop::formats::onnx
