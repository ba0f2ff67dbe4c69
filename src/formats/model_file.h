#pragma once

#include <set>

#include "formats/read_options.h"
#include "formats/source_model.h"
#include "support/mapped_file.h"

namespace strop::formats {

/// Reads a model of any format, told by its contents. The graph may hold `Unsupported` nodes, and
/// its constants may keep `file` alive. The caller adds the file's name to errors.
SourceModel read_model(const MappedFile& file, const ReadOptions& options = {});

/// Names for `ReadOptions::outputs` that cut `layers` off a model that `read_model` has read.
std::vector<std::string> outputs_before(const MappedFile& file, const ReadOptions& options,
                                        const std::set<std::string>& layers);

/// For each format, its own names for the operators that are read.
std::map<std::string, std::vector<std::string>> operators_by_format();

}  // namespace strop::formats
