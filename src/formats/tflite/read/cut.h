#pragma once

#include "formats/common/cut.h"
#include "formats/tflite/read/entry_point.h"

namespace strop::formats::tflite {

Dataflow dataflow_of(const File& file, const EntryPoint& entry);

/// Makes `options.outputs` the entry's outputs, and drops the inputs that they do not need. Returns
/// for each operator whether they need it.
std::vector<bool> cut_entry(const File& file, EntryPoint& entry, ReadOptions& options);

}  // namespace strop::formats::tflite
