#include "formats/lowering/indexing.h"
#include <algorithm>
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

Term slice(Call& call) {
  const Shape starts = call.integers_or_input("starts", 1).value_or(Shape{});
  const Shape ends = call.integers_or_input("ends", 2).value_or(Shape{});
  const Shape axes = call.integers_or_input("axes", 3).value_or(first_axes(std::ssize(starts)));
  const Shape steps = call.integers_or_input("steps", 4).value_or(Shape(starts.size(), 1));
  require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "its starts, ends, axes and steps differ in length");

  Term x = call.input();
  for (size_t i = 0; i < axes.size(); ++i) {
    // Unlike in Python, a start before the first element is that element, also going backwards.
    x = slice_between(x, axes[i], std::max(starts[i], -x.size(axes[i])), ends[i], steps[i]);
  }
  return x;
}

Term gather(Call& call) {
  const Term x = call.input(0);
  const Term indices = call.input(1);
  const int axis = x.resolve(call.integer("axis", 0));
  // This is how exporters spell `x[:, 3]`.
  if (indices.rank() == 0 && call.evaluator().find(indices.value()) != nullptr) {
    return x.at(axis, call.known_integer(1, "index"));
  }
  return x.apply(Gather{axis}, {indices});
}

Term gather_elements(Call& call) {
  return take_along(call.input(0), call.integer("axis", 0), call.input(1));
}

// The last axis of `tuples` holds a coordinate for each axis of x after the batch axes.
Term index_by_tuples(Term x, Term tuples, std::int64_t batch_axes) {
  require(batch_axes >= 0 && batch_axes < tuples.rank() && batch_axes + tuples.size(-1) <= x.rank(),
          "the indices {} do not fit {}", to_string(tuples.shape()), to_string(x.shape()));
  Terms coordinates;
  for (std::int64_t i = 0; i < tuples.size(-1); ++i) coordinates.push_back(tuples.at(-1, i));
  require(!coordinates.empty(), "its indices are empty");
  for (std::int64_t axis = batch_axes; axis-- > 0;) {
    const Term batch = counting_to(x.emitter(), x.size(axis)).along(axis, coordinates.back());
    coordinates.insert(coordinates.begin(), batch);
  }
  return index_axes(x, 0, coordinates);
}

Term gather_nd(Call& call) {
  return index_by_tuples(call.input(0), call.input(1), call.integer("batch_dims", 0));
}

Term scatter_updates(Call& call, Term picked) {
  call.expect("reduction", "none");
  const Tensor& positions = call.evaluator().get(picked.value(), "indices");
  return scatter(call.input(0), positions.to_integers(), call.input(2));
}

Term scatter_nd(Call& call) {
  const Term positions = positions_in(call.emitter(), call.input(0).shape());
  return scatter_updates(call, index_by_tuples(positions, call.input(1), 0));
}

Term scatter_elements(Call& call) {
  const Term positions = positions_in(call.emitter(), call.input(0).shape());
  return scatter_updates(call, take_along(positions, call.integer("axis", 0), call.input(1)));
}

constexpr auto kIndexingOperators = std::to_array<OnnxOperator>({
    {"Gather", gather},
    {"GatherElements", gather_elements},
    {"GatherND", gather_nd},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
    {"Slice", slice},
});

}  // namespace

OnnxFamily indexing_operators() { return kIndexingOperators; }

}  // namespace strop::formats::onnx
