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
  return call.promoted_self();
}

Term arange(Call& call) {
  return call.emitter().constant(arithmetic_range(call.real("start", 0), call.real("end"),
                                                  call.real("step", 1), call.result_dtype()));
}

Term linspace(Call& call) {
  const double steps = call.real("steps");
  const double step = (call.real("end") - call.real("start")) / std::max(steps - 1, 1.0);
  const Term counts = call.emitter().constant(arithmetic_range(0, steps, 1, DType::Float32));
  return (counts * step + call.real("start")).cast(call.result_dtype());
}

// Each result's type is checked anyway.
Terms assert_metadata(Call& call) {
  call.ignore({"a", "size", "stride"});
  return {};
}

Terms assert_on_sizes(Call& call) {
  const std::string message = call.text("assert_msg", "");
  require(call.flag("self"), "the model does not take these shapes: {}", message);
  return {};
}

constexpr auto kCreationOperators = std::to_array<AtenOperator>({
    {"_assert_scalar", assert_on_sizes},
    {"_assert_tensor_metadata", assert_metadata},
    {"_to_copy", convert},
    {"arange", arange},
    {"clone", convert},
    {"contiguous", convert, Memory::ViewIfPossible},
    {"copy", copy},
    {"empty", filled_with<0>},
    {"empty_like", filled_with<0>},
    {"fill", fill},
    {"full", full},
    {"full_like", full},
    {"lift_fresh_copy", convert},
    {"linspace", linspace},
    {"new_empty", filled_with<0>},
    {"new_full", full},
    {"new_ones", filled_with<1>},
    {"new_zeros", filled_with<0>},
    {"ones", filled_with<1>},
    {"ones_like", filled_with<1>},
    {"scalar_tensor", convert},
    {"to", convert, Memory::ViewIfPossible},
    {"type_as", convert, Memory::ViewIfPossible},
    {"zero", filled_with<0>},
    {"zeros", filled_with<0>},
    {"zeros_like", filled_with<0>},
});

}  // namespace

AtenFamily creation_operators() { return kCreationOperators; }

}  // namespace strop::formats::pt2
