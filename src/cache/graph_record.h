#pragma once

// How a `Writer` and a `Reader` take tensors and graphs.

#include "cache/record.h"
#include "ir/graph.h"

namespace strop::cache {

/// The elements are a blob, and come back as a view of it.
void encode(Writer& writer, const Tensor& tensor);
Tensor decode(Reader& reader, std::type_identity<Tensor> /*type*/);

void encode(Writer& writer, const Op& op);
Op decode(Reader& reader, std::type_identity<Op> /*type*/);

/// Values that nothing uses are left out, so the ids change. A graph that was read back gives the
/// same fields again.
void encode(Writer& writer, const Graph& graph);
Graph decode(Reader& reader, std::type_identity<Graph> /*type*/);

}  // namespace strop::cache
