#pragma once

#include <string_view>
#include <vector>

#include "formats/common/cut.h"
#include "formats/read_options.h"
#include "formats/source_model.h"
#include "formats/tflite/writer.h"
#include "support/mapped_file.h"

namespace strop::formats::tflite {

bool is_tflite(std::string_view bytes);

/// Reads the signature's subgraph, or the first if the file has no signature. Variables become
/// states, and what cannot be translated becomes `Unsupported` nodes. A dynamic input that is not
/// pinned has the shape that the file suggests.
SourceModel read(const MappedFile& file, ReadOptions options);

Dataflow read_dataflow(const MappedFile& file, const ReadOptions& options);

/// The operators of the first subgraph as they stand in the file, without nodes.
std::vector<WrittenOperator> list_operators(const MappedFile& file);

/// The operators that `read` translates, as TFLite spells them, sorted.
std::vector<std::string_view> operator_names();

}  // namespace strop::formats::tflite
