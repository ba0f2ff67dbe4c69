#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/lowering/selection.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

// No axes means all of them.
Axes reduced_axes(Call& call, Term x) {
  const Shape axes = call.integers("dim", Shape{});
  return axes.empty() || x.rank() == 0 ? x.axes_from(0) : x.resolve_all(axes);
}

template <Reduce::Kind Kind>
Term reduce(Call& call) {
  const Term x = call.promoted_self();
  return x.reduce(Kind, reduced_axes(call, x), call.flag("keepdim"));
}

template <Reduce::Kind Kind>
Term reduce_truths(Call& call) {
  const Term truths = call.self().cast(DType::Bool).cast(DType::Float32);
  return truths.reduce(Kind, reduced_axes(call, truths), call.flag("keepdim"))
      .cast(call.result_dtype());
}

template <ArgReduce::Kind Kind>
Term position_of_extreme(Call& call) {
  const Term x = call.self();
  const Term searched = call.has("dim") ? x : x.flatten();
  const Term found = searched.apply(ArgReduce{Kind, searched.resolve(call.integer("dim", 0))});
  const Reduce same_axes = {.axes = reduced_axes(call, x), .keep_dims = call.flag("keepdim")};
  return found.reshape(same_axes.infer({&x.value().type(), 1}).shape);
}

// `max` compares two tensors, or reduces one; along an axis it gives the positions too.
template <Binary::Kind Pairwise, Reduce::Kind Overall, ArgReduce::Kind Position>
Terms extreme(Call& call) {
  if (call.has("other")) {
    return {call.promoted_self().apply(Pairwise, call.operand("other", call.result_dtype()))};
  }
  if (!call.has("dim")) return {reduce<Overall>(call)};
  return {reduce<Overall>(call), position_of_extreme<Position>(call)};
}

Terms in_order(Call& call, std::optional<std::int64_t> count, bool descends) {
  const Term x = call.self();
  if (x.rank() == 0) refuse("a tensor without axes is not supported");
  call.ignore({"sorted", "stable"});  // The result is always both.
  const int axis = x.resolve(call.integer("dim", -1));
  return top_elements(x, {axis, count.value_or(x.size(axis)),
                          descends ? TopK::Order::Descending : TopK::Order::Ascending});
}

Terms topk(Call& call) { return in_order(call, call.integer("k"), call.flag("largest", true)); }
Terms sort_along(Call& call) { return in_order(call, std::nullopt, call.flag("descending")); }
Term argsort(Call& call) { return sort_along(call)[1]; }

Term sample_variance(Call& call) {
  const Term x = call.self();
  const double correction = call.real("correction", call.flag("unbiased", true) ? 1 : 0);
  return variance(x, reduced_axes(call, x), correction, call.flag("keepdim"));
}

Term deviation(Call& call) { return sample_variance(call).apply(Unary::Kind::Sqrt); }

Terms variance_and_mean(Call& call) {
  return {sample_variance(call), reduce<Reduce::Kind::Mean>(call)};
}

Term norm(Call& call) {
  const Term x = call.promoted_self();
  const double order = call.real(call.has("p") ? "p" : "ord", 2);
  return vector_norm(x, order, reduced_axes(call, x), call.flag("keepdim"));
}

Term logsumexp(Call& call) {
  const Term x = call.promoted_self();
  return log_sum_exp(x, reduced_axes(call, x), call.flag("keepdim"));
}

Term cumsum(Call& call) { return cumulative_sum(call.promoted_self(), call.integer("dim")); }

Terms deviation_and_mean(Call& call) { return {deviation(call), reduce<Reduce::Kind::Mean>(call)}; }

Term cosine_similarity(Call& call) {
  const Term first = call.tensor("x1");
  const Term second = call.tensor("x2");
  const Shape shape = broadcast_shapes(first.shape(), second.shape());
  const Axes axes = {normalize_axis(call.integer("dim", 1), shape.size())};
  const auto direction = [&](Term x) {
    const Term length = vector_norm(x.broadcast(shape), 2, axes, true);
    return x / clamp_between(length, x.scalar(call.real("eps", 1e-8)), std::nullopt);
  };
  const Term along_first = direction(first);
  return (along_first * direction(second)).reduce(Reduce::Kind::Sum, axes, false);
}

Term difference(Call& call) {
  if (call.integer("n", 1) != 1) refuse("n={} is not supported", call.integer("n"));
  const Term x = call.self();
  const std::int64_t axis = call.integer("dim", -1);
  const Term later = slice_between(x, axis, 1, x.size(axis));
  return later - slice_between(x, axis, 0, -1);
}

constexpr auto kReductionOperators = std::to_array<AtenOperator>({
    {"all", reduce_truths<Reduce::Kind::Min>},
    {"amax", reduce<Reduce::Kind::Max>},
    {"amin", reduce<Reduce::Kind::Min>},
    {"any", reduce_truths<Reduce::Kind::Max>},
    {"argmax", position_of_extreme<ArgReduce::Kind::Max>},
    {"argmin", position_of_extreme<ArgReduce::Kind::Min>},
    {"argsort", argsort},
    {"cosine_similarity", cosine_similarity},
    {"cumsum", cumsum},
    {"diff", difference},
    {"linalg_vector_norm", norm},
    {"logsumexp", logsumexp},
    {"max", extreme<Binary::Kind::Max, Reduce::Kind::Max, ArgReduce::Kind::Max>},
    {"mean", reduce<Reduce::Kind::Mean>},
    {"min", extreme<Binary::Kind::Min, Reduce::Kind::Min, ArgReduce::Kind::Min>},
    {"norm", norm},
    {"prod", reduce<Reduce::Kind::Product>},
    {"sort", sort_along},
    {"std", deviation},
    {"std_mean", deviation_and_mean},
    {"sum", reduce<Reduce::Kind::Sum>},
    {"topk", topk},
    {"var", sample_variance},
    {"var_mean", variance_and_mean},
});

}  // namespace

AtenFamily reduction_operators() { return kReductionOperators; }

}  // namespace strop::formats::pt2
