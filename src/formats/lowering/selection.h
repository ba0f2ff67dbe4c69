#pragma once

#include "formats/lowering/source_emitter.h"
#include "ir/ops/selection.h"

namespace strop::formats {

/// The elements that `op` finds in x, and their positions.
Terms top_elements(Term x, const TopK& op);

}  // namespace strop::formats
