#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

using Reduction = Term (*)(Term x, const Axes& axes, bool keep_dims);

template <Reduction Apply>
Term reduction(Call& call) {
  const Term x = call.input();
  const Shape axes = call.integers_or_input("axes", 1).value_or(Shape{});
  const bool takes_all = !call.flag("noop_with_empty_axes") && axes.empty();
  return Apply(x, takes_all ? x.axes_from(0) : x.resolve_all(axes), call.flag("keepdims", true));
}

template <Reduce::Kind Kind>
Term plain(Term x, const Axes& axes, bool keep_dims) {
  if (x.dtype() != DType::Bool) return x.reduce(Kind, axes, keep_dims);
  return x.cast(DType::UInt8).reduce(Kind, axes, keep_dims).cast(DType::Bool);
}

template <int Order>
Term norm(Term x, const Axes& axes, bool keep_dims) {
  return vector_norm(x, Order, axes, keep_dims);
}

Term log_sum(Term x, const Axes& axes, bool keep_dims) {
  return x.reduce(Reduce::Kind::Sum, axes, keep_dims).apply(Unary::Kind::Log);
}

Term sum_of_squares(Term x, const Axes& axes, bool keep_dims) {
  return (x * x).reduce(Reduce::Kind::Sum, axes, keep_dims);
}

template <ArgReduce::Kind Kind>
Term position_of_extreme(Call& call) {
  const Term x = call.input();
  const int axis = x.resolve(call.integer("axis", 0));
  const bool prefers_last = call.flag("select_last_index");
  Term position = (prefers_last ? reverse(x, axis) : x).apply(ArgReduce{Kind, axis});
  if (prefers_last) position = position.scalar(static_cast<double>(x.size(axis) - 1)) - position;
  return call.flag("keepdims", true) ? position.unsqueeze(axis) : position;
}

template <Term (*Accumulate)(Term, std::int64_t), int Neutral>
Term cumulative(Call& call) {
  const std::int64_t axis = call.known_integer(1, "axis");
  const auto in_order = [&](Term x) { return call.flag("reverse") ? reverse(x, axis) : x; };
  const Term terms = in_order(call.input());
  const bool is_exclusive = call.flag("exclusive");
  return in_order(Accumulate(is_exclusive ? delay(terms, axis, 1, Neutral) : terms, axis));
}

constexpr auto kReductionOperators = std::to_array<OnnxOperator>({
    {"ArgMax", position_of_extreme<ArgReduce::Kind::Max>},
    {"ArgMin", position_of_extreme<ArgReduce::Kind::Min>},
    {"CumProd", cumulative<cumulative_product, 1>},
    {"CumSum", cumulative<cumulative_sum, 0>},
    {"ReduceL1", reduction<norm<1>>},
    {"ReduceL2", reduction<norm<2>>},
    {"ReduceLogSum", reduction<log_sum>},
    {"ReduceLogSumExp", reduction<log_sum_exp>},
    {"ReduceMax", reduction<plain<Reduce::Kind::Max>>},
    {"ReduceMean", reduction<plain<Reduce::Kind::Mean>>},
    {"ReduceMin", reduction<plain<Reduce::Kind::Min>>},
    {"ReduceProd", reduction<plain<Reduce::Kind::Product>>},
    {"ReduceSum", reduction<plain<Reduce::Kind::Sum>>},
    {"ReduceSumSquare", reduction<sum_of_squares>},
});

}  // namespace

OnnxFamily reduction_operators() { return kReductionOperators; }

}  // namespace strop::formats::onnx
