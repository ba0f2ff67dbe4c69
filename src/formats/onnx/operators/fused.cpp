// The float operators into which onnxruntime's optimizer fuses several of ONNX's.

#include "formats/lowering/formulas.h"
#include "formats/lowering/products.h"
#include "formats/onnx/operators/operators.h"

namespace strop::formats::onnx {
namespace {

// Applies the `activation` attribute, whose parameters each operator stores in its own way.
Term activate(Call& call, Term x, std::span<const float> parameters) {
  const std::string name = call.text("activation", "");
  const auto parameter = [&](size_t index) {
    require(index < parameters.size(), "it lacks a parameter of its {}", name);
    return parameters[index];
  };
  if (name.empty()) return x;
  if (name == "Relu") return relu(x);
  if (name == "Tanh") return x.apply(Unary::Kind::Tanh);
  if (name == "Sigmoid") return x.apply(Unary::Kind::Sigmoid);
  if (name == "HardSwish") return x.apply(Unary::Kind::HardSwish);
  if (name == "Softplus") return x.apply(Unary::Kind::Softplus);
  if (name == "Softsign") return softsign(x);
  if (name == "LeakyRelu") return x.apply(Unary{Unary::Kind::LeakyRelu, parameter(0)});
  if (name == "Elu") return scaled_elu(x, parameter(0), 1);
  if (name == "Selu") return scaled_elu(x, parameter(0), parameter(1));
  if (name == "Clip") return x.clamp(parameter(0), parameter(1));
  if (name == "HardSigmoid") return (x * parameter(0) + parameter(1)).clamp(0, 1);
  refuse("activation='{}' is not supported", name);
}

Term plus_input(Call& call, Term x, size_t index) {
  return call.has_input(index) ? x + call.input(index) : x;
}

Term fused_convolution(Call& call) {
  const Term sums = convolve_as_told(call, call.input(0), call.input(1), call.optional_input(2));
  return activate(
      call, plus_input(call, sums, 3),
      call.has("activation_params") ? call.reals("activation_params") : std::vector<float>{});
}

Term fused_gemm(Call& call) {
  std::vector<float> parameters;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (call.has(name)) parameters.push_back(call.real(name));
  }
  return activate(call, gemm(call), parameters);
}

Term fused_product(Call& call) {
  const auto operand = [&](size_t index, std::string_view of_batch, std::string_view of_matrix) {
    const Term x = call.flag(of_batch) ? call.input(index).move_axis(0, -2) : call.input(index);
    return call.flag(of_matrix) && x.rank() > 1 ? x.swap_axes(-2, -1) : x;
  };
  const Term rows = operand(0, "transBatchA", "transA");
  return matmul(rows, operand(1, "transBatchB", "transB")) * call.real("alpha", 1);
}

template <Unary::Kind Kind>
Term biased(Call& call) {
  return plus_input(call, call.input(), 1).apply(Kind);
}

Term quick_gelu(Call& call) {
  const Term x = call.input();
  return x * (x * call.real("alpha", 1.702F)).apply(Unary::Kind::Sigmoid);
}

Terms normalize_sum(Call& call) {
  const Term sum = plus_input(call, call.input(0) + call.input(1), 4);
  const Axes last = {sum.resolve(-1)};
  const float epsilon = call.real("epsilon", 1e-12F);
  return {layer_norm(sum, last, {call.input(2), call.optional_input(3)}, epsilon),
          sum.reduce(Reduce::Kind::Mean, last),
          (variance(sum, last, 0, true) + epsilon).apply(Unary::Kind::Rsqrt), sum};
}

constexpr auto kFusedOperators = std::to_array<OnnxOperator>({
    {"com.microsoft.BiasGelu", biased<Unary::Kind::Gelu>},
    {"com.microsoft.FastGelu", biased<Unary::Kind::GeluTanh>},
    {"com.microsoft.FusedConv", fused_convolution},
    {"com.microsoft.FusedGemm", fused_gemm},
    {"com.microsoft.FusedMatMul", fused_product},
    {"com.microsoft.Gelu", unary<Unary::Kind::Gelu>},
    {"com.microsoft.QuickGelu", quick_gelu},
    {"com.microsoft.SkipLayerNormalization", normalize_sum},
});

}  // namespace

OnnxFamily fused_operators() { return kFusedOperators; }

}  // namespace strop::formats::onnx
