#pragma once

#include <string>
#include <vector>

namespace strop {

/// Fails now, before any work, if one of `outputs` cannot be written, is named twice, or is one of
/// the job's `inputs`. Empty paths are files that were not asked for.
void check_output_paths(const std::vector<std::string>& outputs,
                        const std::vector<std::string>& inputs);

}  // namespace strop
