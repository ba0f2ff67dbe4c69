#include "formats/lowering/float16.h"
#include "formats/lowering/indexing.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

// `zeros` takes a size, `zeros_like` a tensor, and `new_zeros` both.
Shape created_shape(Call& call) {
  call.ignore({"self"});
  return call.has("size") ? call.integers("size") : call.self().shape();
}

template <int Element>
Term filled_with(Call& call) {
  return call.emitter().scalar(Element, call.result_dtype()).broadcast(created_shape(call));
}

Term full(Call& call) {
  return call.operand("fill_value", call.result_dtype()).broadcast(created_shape(call));
}

Term fill(Call& call) {
  return call.operand("value", call.result_dtype()).broadcast(call.self().shape());
}

Term copy(Call& call) {
  return call.operand("src", call.result_dtype()).broadcast(call.self().shape());
}

Term convert(Call& call) {
  call.ignore({"other", "copy"});
  return between_float_types(call.promoted_self(), call.self_meta().type, call.result_meta().type);
}

Term scalar_tensor(Call& call) { return call.promoted_self(); }

Term arange(Call& call) {
  return call.emitter().range(call.real("start", 0), call.real("end"), call.real("step", 1),
                              call.result_dtype());
}

// PyTorch counts the second half back from the end, which decides how integers are cut off.
Term linspace(Call& call) {
  const std::int64_t count = call.integer("steps");
  const auto last = static_cast<double>(count - 1);
  const double start = call.real("start");
  const double end = call.real("end");
  const double step = (end - start) / std::max(last, 1.0);
  Doubles numbers = Doubles::of(arithmetic_range(0, last + 1, 1, DType::Int64));
  for (std::int64_t i = 0; i < count; ++i) {
    const double index = numbers.values[i];
    numbers.values[i] =
        i == 0 || i < count / 2 ? start + step * index : end - step * (last - index);
  }
  return call.emitter().reals(std::move(numbers), call.result_dtype());
}

// Each result's type is checked anyway.
Terms assert_metadata(Call& call) {
  call.ignore({"a", "size", "stride"});
  return {};
}

// A graph cannot stop on its data, and for data that passes the check changes nothing.
Terms assert_on_data(Call& call) {
  call.ignore({"self", "assert_msg"});
  return {};
}

Terms assert_on_sizes(Call& call) {
  const std::string message = call.text("assert_msg", "");
  if (call.is_run_time_number(call.self_name())) return {};  // As for other assertions on data.
  require(call.flag("self"), "the model does not take these shapes: {}", message);
  return {};
}

Term eye(Call& call) {
  const std::int64_t rows = call.integer("n");
  return one_hot(counting_to(call.emitter(), rows), 1, call.integer("m", rows))
      .cast(call.result_dtype());
}

Term one_hot_classes(Call& call) {
  const std::int64_t classes = call.integer("num_classes", -1);
  if (classes < 0) refuse("its shape depends on data. Give it num_classes");
  const Term indices = checked_indices(call.self(), classes, Gather::Negative::OutOfRange);
  return one_hot(indices, -1, classes).cast(DType::Int64);
}

Terms meshgrid(Call& call) {
  if (call.text("indexing", "ij") != "ij") refuse("only indexing='ij' is supported");
  Terms grids = call.tensors("tensors");
  Shape shape;
  for (const Term vector : grids) shape.push_back(vector.elements());
  for (size_t axis = 0; axis < grids.size(); ++axis) {
    Shape column(shape.size(), 1);
    column[axis] = shape[axis];
    grids[axis] = grids[axis].reshape(column).broadcast(shape);
  }
  return grids;
}

constexpr auto kCreationOperators = std::to_array<AtenOperator>({
    {"_assert_async", assert_on_data},
    {"_assert_scalar", assert_on_sizes},
    {"_assert_tensor_metadata", assert_metadata},
    {"_to_copy", convert},
    {"arange", arange},
    {"clone", unchanged},
    {"contiguous", unchanged, Memory::ViewIfPossible},
    {"copy", copy},
    {"empty", filled_with<0>},
    {"empty_like", filled_with<0>},
    {"eye", eye},
    {"fill", fill},
    {"full", full},
    {"full_like", full},
    {"lift_fresh_copy", convert},
    {"linspace", linspace},
    {"meshgrid", meshgrid},
    {"new_empty", filled_with<0>},
    {"new_full", full},
    {"new_ones", filled_with<1>},
    {"new_zeros", filled_with<0>},
    {"one_hot", one_hot_classes},
    {"ones", filled_with<1>},
    {"ones_like", filled_with<1>},
    {"scalar_tensor", scalar_tensor},
    {"to", convert, Memory::ViewIfPossible},
    {"type_as", convert, Memory::ViewIfPossible},
    {"zero", filled_with<0>},
    {"zeros", filled_with<0>},
    {"zeros_like", filled_with<0>},
});

}  // namespace

AtenFamily creation_operators() { return kCreationOperators; }

}  // namespace strop::formats::pt2
