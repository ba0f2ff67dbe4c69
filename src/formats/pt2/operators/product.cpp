#include "formats/lowering/products.h"
#include "formats/pt2/operators/operators.h"

namespace strop::formats::pt2 {
namespace {

Term linear_layer(Call& call) {
  return linear(call.self(), call.tensor("weight"), call.optional_tensor("bias"));
}

Term multiply_by_other(Call& call) { return matmul(call.self(), call.tensor("other")); }
Term multiply_matrices(Call& call) { return matmul(call.self(), call.tensor("mat2")); }
Term multiply_by_vector(Call& call) { return matmul(call.self(), call.tensor("vec")); }
Term dot(Call& call) { return matmul(call.self(), call.tensor("tensor")); }
Term outer(Call& call) { return call.self().unsqueeze(1) * call.tensor("vec2"); }

// With a beta of zero, not even a NaN in the addend shows.
std::optional<Term> scaled_addend(Call& call) {
  const Term addend = call.self();
  const double beta = call.real("beta", 1);
  return beta != 0 ? std::optional(addend * beta) : std::nullopt;
}

Term addmm(Call& call) {
  const Term weights = call.tensor("mat2").swap_axes(0, 1) * call.real("alpha", 1);
  return linear(call.tensor("mat1"), weights, scaled_addend(call));
}

Term baddbmm(Call& call) {
  const Term product = matmul(call.tensor("batch1"), call.tensor("batch2")) * call.real("alpha", 1);
  const std::optional<Term> addend = scaled_addend(call);
  return addend ? product + *addend : product;
}

Term sum_of_products(Call& call) {
  call.ignore({"path"});
  return einsum(call.text("equation", ""), call.tensors("tensors"));
}

Term scaled_dot_product_attention(Call& call) {
  require_inference(call.real("dropout_p", 0) > 0);
  call.ignore({"enable_gqa"});  // The shapes tell.
  Attention attention = {call.optional_tensor("attn_mask"), call.flag("is_causal")};
  if (call.has("scale")) attention.scale = call.real("scale");
  return attend(call.tensor("query"), call.tensor("key"), call.tensor("value"), attention);
}

constexpr auto kProductOperators = std::to_array<AtenOperator>({
    {"addmm", addmm},
    {"baddbmm", baddbmm},
    {"bmm", multiply_matrices},
    {"dot", dot},
    {"einsum", sum_of_products},
    {"linear", linear_layer},
    {"matmul", multiply_by_other},
    {"mm", multiply_matrices},
    {"mv", multiply_by_vector},
    {"outer", outer},
    {"scaled_dot_product_attention", scaled_dot_product_attention},
    {"vdot", multiply_by_other},
});

}  // namespace

AtenFamily product_operators() { return kProductOperators; }

}  // namespace strop::formats::pt2
