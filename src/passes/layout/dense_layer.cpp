#include "passes/layout/dense_layer.h"

#include <algorithm>

namespace strop::passes {
namespace {

void reorder_constant(Graph& graph, Node& layer, size_t index, int axis, const Indices& order) {
  const Value* constant = layer.optional_input(index);
  if (constant == nullptr || std::ranges::is_sorted(order)) return;
  layer.set_input(index, graph.add_constant(take(*constant->constant(), axis, order)));
}

// Returns the data, and its layout with the rows counted as sorted.
Placement take_rows(Graph& graph, Node& layer, const Placement& input, bool is_in_head) {
  const Builder builder(graph, layer);
  const Shape& shape = layer.input(0).shape();
  const Layout plain = Layout::plain(shape);
  const std::optional<Layout> rows = input.layout.with_sorted_rows();
  if (!rows || rows->dims().size() > kMaxFrameRank)
    return {&rearrange(builder, input, plain), plain};

  reorder_constant(graph, layer, 1, 1, input.layout.row_order());
  // A classifier's single row is passed as the model has it, the form that every back end expects.
  const Layout& frame = is_in_head && element_count(shape) == shape.back() ? plain : *rows;
  return {&builder.reshape(*input.stored, frame.dims()), frame};
}

}  // namespace

DensePlan adapt_dense_layer(Graph& graph, Node& layer, const Placement& input,
                            const std::optional<Wish>& wish, bool is_in_head) {
  const auto [data, frame] = take_rows(graph, layer, input, is_in_head);
  const Layout result = *frame.resized(layer.output().shape());

  // The outputs can be made in any order too, as for a vector that is to become an image.
  const std::optional<Layout> wished_rows = wish ? wish->layout.with_sorted_rows() : std::nullopt;
  if (!wished_rows || !wished_rows->has_order_of(result) || wish->layout.has_order_of(result)) {
    return {data, result};
  }
  const Indices order = wish->layout.row_order();
  for (const size_t index : {1, 2}) reorder_constant(graph, layer, index, 0, order);
  return {data, wish->layout};
}

}  // namespace strop::passes
