#pragma once

#include <map>
#include <string>
#include <vector>

namespace strop {

/// The names of a classifier's classes, by the name of the output. An integer output holds indices
/// into its list, and a float output has a column for each entry. The names are the user's text.
using ClassNames = std::map<std::string, std::vector<std::string>>;

}  // namespace strop
