#pragma once

// `--state`: models that pass their state in and out get a `State`, as if they kept it inside.

#include <map>
#include <string>

#include "formats/signature.h"
#include "ir/graph.h"

namespace strop::driver {

/// From the name of an input to that of the output that is fed back to it.
using StatePairs = std::map<std::string, std::string>;

/// Makes each pair a state that starts at zero, and is no longer an input or an output. Fails on a
/// name that `graph` lacks, and on ends that differ in shape or element type.
void make_states(Graph& graph, const StatePairs& pairs, const formats::Signature& signature);

/// The `outputs` of a cut, and those that `states` feed back. None stand for the whole model.
std::vector<std::string> with_states(std::vector<std::string> outputs, const StatePairs& states);

}  // namespace strop::driver
