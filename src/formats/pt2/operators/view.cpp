#include <limits>
#include "formats/common/inputs.h"
#include "formats/lowering/indexing.h"
#include "formats/lowering/positions.h"
#include "formats/pt2/operators/operators.h"
#include "formats/pt2/strides.h"
#include "support/arithmetic.h"

namespace strop::formats::pt2 {
namespace {

Term view(Call& call) { return call.self().reshape(call.integers("size")); }
Term reshape(Call& call) { return call.self().reshape(call.integers("shape")); }

Term view_as(Call& call) { return call.self().reshape(call.shape_of("other")); }
Term expand_as(Call& call) { return call.self().broadcast(call.shape_of("other")); }

Term flatten(Call& call) {
  return call.self().flatten(call.integer("start_dim", 0), call.integer("end_dim", -1));
}

Term unflatten(Call& call) {
  return call.self().unflatten(call.integer("dim"), call.integers("sizes"));
}

Term squeeze(Call& call) {
  const Term x = call.self();
  Axes axes =
      call.has("dim") && x.rank() > 0 ? x.resolve_all(call.integers("dim")) : x.axes_from(0);
  std::erase_if(axes, [&](int axis) { return x.size(axis) != 1; });
  return x.squeeze(axes);
}

Term unsqueeze(Call& call) { return call.self().unsqueeze(call.integer("dim")); }

Term expand(Call& call) {
  call.ignore({"implicit"});
  const Term x = call.self();
  Shape shape = call.integers("size");
  for (std::int64_t axis = -std::ssize(shape); axis < 0; ++axis) {
    if (shape.end()[axis] == -1) shape.end()[axis] = x.size(axis);
  }
  return x.broadcast(shape);
}

Term permute_axes(Call& call) { return call.self().permute_axes(call.integers("dims")); }
Term reverse_axes(Call& call) { return call.self().reverse_axes(); }

Term transpose(Call& call) {
  return call.self().swap_axes(call.integer("dim0"), call.integer("dim1"));
}

Term swap_axes(Call& call) {
  return call.self().swap_axes(call.integer("axis0"), call.integer("axis1"));
}

Term transpose_matrices(Call& call) {
  const Term x = call.self();
  return x.rank() < 2 ? x : x.swap_axes(-2, -1);
}

Term move_axis(Call& call) {
  return call.self().move_axis(call.integer("source"), call.integer("destination"));
}

Term slice_bound(Call& call, std::string_view name, std::int64_t fallback) {
  return call.has(name) ? call.operand(name, DType::Int64)
                        : call.emitter().integers({}, {fallback});
}

Term slice(Call& call) {
  constexpr std::int64_t kToTheEnd = std::numeric_limits<std::int64_t>::max();
  const Term x = call.self();
  const int axis = x.resolve(call.integer("dim", 0));
  const std::int64_t step = call.integer("step", 1);
  if (!call.is_run_time_number("start") && !call.is_run_time_number("end")) {
    return slice_between(x, axis, call.integer("start", 0), call.integer("end", kToTheEnd), step);
  }

  const Term start = slice_bound(call, "start", 0);
  const Term end = slice_bound(call, "end", kToTheEnd);
  const Shape declared = call.result_meta().declared_shape();
  // The export may have proved the size where sums alone do not show it, as for `narrow`.
  if (axis < std::ssize(declared) && declared[axis] != kDynamicSize &&
      !fixed_distance(start, end, &call.evaluator())) {
    return slice_from_either_end(x, axis, start, declared[axis], step);
  }
  return slice_between(x, axis, start, end, step, &call.evaluator());
}

Term narrow(Call& call) {
  const Term x = call.self();
  const std::int64_t axis = call.integer("dim");
  if (call.is_run_time_number("start") || call.is_tensor("start")) {
    return slice_from_either_end(x, axis, call.operand("start", DType::Int64),
                                 call.integer("length"));
  }
  const std::int64_t start = call.integer("start");
  return x.slice(axis, start < 0 ? start + x.size(axis) : start, call.integer("length"));
}

Term select(Call& call) {
  const Term x = call.self();
  const int axis = x.resolve(call.integer("dim"));
  if (call.is_run_time_number("index")) return x.apply(Gather{axis}, {call.tensor("index")});
  return x.at(axis, call.integer("index"));
}

Terms split_evenly(Call& call) {
  return split_every(call.self(), call.integer("dim", 0), call.integer("split_size"));
}

Terms split_with_sizes(Call& call) {
  return split_into(call.self(), call.integer("dim", 0), call.integers("split_sizes"));
}

Terms chunk(Call& call) {
  const Term x = call.self();
  const std::int64_t axis = call.integer("dim", 0);
  require(call.integer("chunks") > 0, "it asks for no chunks");
  return split_every(x, axis, ceil_div(x.size(axis), call.integer("chunks")));
}

Terms unbind(Call& call) {
  const Term x = call.self();
  const int axis = x.resolve(call.integer("dim", 0));
  Terms parts = split_every(x, axis, 1);
  for (Term& part : parts) part = part.squeeze({axis});
  return parts;
}

Term unfold(Call& call) {
  const Term x = call.self();
  const int axis = x.resolve(call.integer("dimension"));
  return sliding_windows(x, axis, call.integer("size"), call.integer("step"))
      .move_axis(axis + 1, -1);
}

Term as_strided(Call& call) {
  const TensorMeta& meta = call.self_meta();
  const Axes order = memory_order(meta);
  if (!is_dense(meta, order) || meta.offset != 0) refuse("its input is part of a larger tensor");

  const Term storage = call.self().transpose(order).flatten();
  const Shape sizes = call.integers("size");
  const std::vector<std::int64_t> positions = storage_positions(
      sizes, call.integers("stride"), call.integer("storage_offset", 0), storage.elements());
  return storage.gather(0, positions).reshape(sizes);
}

constexpr auto kViewOperators = std::to_array<AtenOperator>({
    {"_unsafe_view", view, Memory::View},
    {"alias", unchanged, Memory::View},
    {"as_strided", as_strided, Memory::View},
    {"broadcast_to", expand, Memory::View},
    {"chunk", chunk, Memory::View},
    {"detach", unchanged, Memory::View},
    {"expand", expand, Memory::View},
    {"expand_as", expand_as, Memory::View},
    {"flatten", flatten, Memory::ViewIfPossible},
    {"mT", transpose_matrices, Memory::View},
    {"moveaxis", move_axis, Memory::View},
    {"movedim", move_axis, Memory::View},
    {"narrow", narrow, Memory::View},
    {"numpy_T", reverse_axes, Memory::View},
    {"permute", permute_axes, Memory::View},
    {"reshape", reshape, Memory::ViewIfPossible},
    {"reshape_as", view_as, Memory::ViewIfPossible},
    {"select", select, Memory::View},
    {"slice", slice, Memory::View},
    {"split", split_evenly, Memory::View},
    {"split_with_sizes", split_with_sizes, Memory::View},
    {"squeeze", squeeze, Memory::View},
    {"swapaxes", swap_axes, Memory::View},
    {"swapdims", transpose, Memory::View},
    {"t", transpose_matrices, Memory::View},
    {"transpose", transpose, Memory::View},
    {"unbind", unbind, Memory::View},
    {"unflatten", unflatten, Memory::View},
    {"unfold", unfold, Memory::View},
    {"unsqueeze", unsqueeze, Memory::View},
    {"view", view, Memory::View},
    {"view_as", view_as, Memory::View},
});

}  // namespace

AtenFamily view_operators() { return kViewOperators; }

}  // namespace strop::formats::pt2
