#pragma once

// Finds every unsupported operator of a model, so that one message can list them all.

#include <span>
#include <vector>

#include "driver/model.h"
#include "formats/read_options.h"
#include "results/inspection.h"
#include "target/target.h"

namespace strop::driver {

/// What the reader could not translate, or the reference cannot run.
std::vector<UnsupportedOperator> unsupported_in(const Graph& graph);

/// The model's own unsupported operators or, if it has none, the nodes of `deployed` that `target`
/// cannot do.
std::vector<UnsupportedOperator> unsupported_on(const Target& target, const Model& model,
                                                const Graph& deployed);

/// Outputs at which the model can be cut so that all of it is supported, with its `states`. There
/// may be none.
std::vector<std::string> cut_before(std::span<const UnsupportedOperator> operators,
                                    const MappedFile& file, formats::ReadOptions options,
                                    const StatePairs& states);

/// Fails with the whole list, unless it is empty.
void refuse_unsupported(const Model& model, std::span<const UnsupportedOperator> operators);

}  // namespace strop::driver
