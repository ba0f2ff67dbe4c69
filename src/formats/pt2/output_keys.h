#pragma once

#include <string>
#include <vector>

#include "formats/pt2/json.h"

namespace strop::formats::pt2 {

/// For each value that the model returns, its place in the dictionaries that hold it, such as
/// "logits" or "aux.0". Empty for one that is in none.
std::vector<std::string> output_keys(Json graph_module);

}  // namespace strop::formats::pt2
