#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/common/cut.h"
#include "formats/read_options.h"
#include "formats/source_model.h"
#include "support/mapped_file.h"

namespace strop::formats::pt2 {

/// Whether this looks like a file that PyTorch saved. `read` explains those that are pickles.
bool is_pytorch(std::string_view bytes);

/// Reads what `torch.export.save` wrote. Buffers that the model writes to become states.
SourceModel read(const MappedFile& file, ReadOptions options);

Dataflow read_dataflow(const MappedFile& file, const ReadOptions& options);

/// Sorted. Each name covers the operator's overloads and its in-place form.
std::vector<std::string> operator_names();

}  // namespace strop::formats::pt2
