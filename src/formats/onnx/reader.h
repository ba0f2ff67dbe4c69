#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/common/cut.h"
#include "formats/read_options.h"
#include "formats/source_model.h"
#include "support/mapped_file.h"

namespace strop::formats::onnx {

bool is_onnx(std::string_view bytes);

/// Shape arithmetic, and each `If` whose condition follows from it, is worked out while reading.
/// Loops are unrolled.
SourceModel read(const MappedFile& file, ReadOptions options);

Dataflow read_dataflow(const MappedFile& file, const ReadOptions& options);

/// Sorted.
std::vector<std::string> operator_names();

}  // namespace strop::formats::onnx
