#include "formats/lowering/indexing.h"
#include <algorithm>
#include "formats/lowering/positions.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

// A list that is an attribute in older opsets.
Term slice_bounds(Call& call, std::string_view name, size_t index) {
  if (call.has_input(index)) return call.input(index).flatten();
  const Shape bounds = call.integers(name, Shape{});
  return call.emitter().integers({std::ssize(bounds)}, bounds);
}

Term slice(Call& call) {
  const Term starts = slice_bounds(call, "starts", 1);
  const Term ends = slice_bounds(call, "ends", 2);
  const std::int64_t count = starts.elements();
  const Shape axes = call.integers_or_input("axes", 3).value_or(first_axes(count));
  const Shape steps = call.integers_or_input("steps", 4).value_or(Shape(count, 1));
  require(ends.elements() == count && std::ssize(axes) == count && std::ssize(steps) == count,
          "its starts, ends, axes and steps differ in length");

  Term x = call.quantized_input(0);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::optional<std::int64_t> first = fixed_element(starts, i, &call.evaluator());
    const std::optional<std::int64_t> last = fixed_element(ends, i, &call.evaluator());
    if (first && last) {
      // Unlike in Python, a start before the first element is that element, also going backwards.
      x = slice_between(x, axes[i], std::max(*first, -x.size(axes[i])), *last, steps[i]);
    } else {
      const Term start = starts.at(0, i);
      x = slice_between(x, axes[i], start, ends.at(0, i), steps[i], &call.evaluator());
    }
  }
  return x;
}

Term gather(Call& call) {
  const Term x = call.quantized_input(0);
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

std::optional<Binary::Kind> scatter_reduction(Call& call) {
  const std::string name = call.text("reduction", "none");
  if (name == "add") return Binary::Kind::Add;
  if (name == "mul") return Binary::Kind::Mul;
  if (name == "max") return Binary::Kind::Max;
  if (name == "min") return Binary::Kind::Min;
  call.expect("reduction", "none");
  return std::nullopt;
}

Term scatter_updates(Call& call, Term picked) {
  const Shape positions = call.evaluator().get(picked.value(), "indices").to_integers();
  const std::optional<Binary::Kind> reduction = scatter_reduction(call);
  return reduction ? scatter_into(call.input(0), positions, call.input(2), *reduction)
                   : scatter(call.input(0), positions, call.input(2));
}

Term scatter_nd(Call& call) {
  const Term positions = positions_in(call.emitter(), call.input(0).shape());
  return scatter_updates(call, index_by_tuples(positions, call.input(1), 0));
}

Term scatter_elements(Call& call) {
  const Term positions = positions_in(call.emitter(), call.input(0).shape());
  return scatter_updates(call, take_along(positions, call.integer("axis", 0), call.input(1)));
}

Term reverse_sequences(Call& call) {
  const Term x = call.input(0);
  const int time = x.resolve(call.integer("time_axis", 0));
  require(time < 2 && call.integer("batch_axis", 1) == 1 - time,
          "its time_axis and batch_axis must be 0 and 1");
  const Term lengths = call.input(1).unsqueeze(time);
  const Term steps = counting_to(call.emitter(), x.size(time)).unsqueeze(1 - time);
  const Term mirrored = lengths - 1 - steps;
  Terms coordinates(2, counting_to(call.emitter(), x.size(1 - time)).unsqueeze(time));
  coordinates[time] = where(steps < lengths, mirrored, steps);
  return index_axes(x, 0, coordinates);
}

// Writes each sample's new steps into its cache, from a position of its own on.
Term write_to_cache(Call& call) {
  const int axis = call.input(0).resolve(call.integer("axis", -2));
  require(axis > 0, "its axis is that of the batch");
  const Term cache = call.input(0).move_axis(axis, 1);
  const Term update = call.input(1).move_axis(axis, 1);
  const auto size = static_cast<double>(cache.size(1));
  const auto count = static_cast<double>(update.size(1));
  require(count <= size, "its update is longer than its cache");

  const Term steps = counting_to(call.emitter(), cache.size(1));
  Term starts = call.has_input(2) ? call.input(2).unsqueeze(1) : steps.scalar(0);
  const bool is_ring = call.text("mode", "linear") == "circular";
  if (!is_ring) {
    call.expect("mode", "linear");
    starts =
        checked_indices(starts, cache.size(1) - update.size(1) + 1, Gather::Negative::OutOfRange);
  }
  const Term ages = (steps - starts).apply(Binary::Kind::FloorMod, size);
  const Term is_new = ages < count;
  const Term sources = where(is_new, ages + size, steps);
  const Term samples = counting_to(call.emitter(), cache.size(0)).unsqueeze(1);
  return index_axes(concat({cache, update}, 1), 0, {samples, sources}).move_axis(1, axis);
}

constexpr auto kIndexingOperators = std::to_array<OnnxOperator>({
    {"Gather", gather},
    {"GatherElements", gather_elements},
    {"GatherND", gather_nd},
    {"ReverseSequence", reverse_sequences},
    {"Scatter", scatter_elements},
    {"ScatterElements", scatter_elements},
    {"ScatterND", scatter_nd},
    {"Slice", slice},
    {"TensorScatter", write_to_cache},
});

}  // namespace

OnnxFamily indexing_operators() { return kIndexingOperators; }

}  // namespace strop::formats::onnx
