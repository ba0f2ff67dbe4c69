#include "cpu/providers/native/int8/tabled_function.h"

#include "arithmetic/requantization.h"
#include "cpu/providers/native/int8/operands.h"
#include "ir/ops/binary.h"
#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "ir/ops/unary.h"

namespace strop::cpu::native {
namespace {

bool holds_small_quantized_elements(const Value& value) {
  return size_of(value.dtype()) <= 2 && value.type().is_quantized() &&
         !value.quantization().is_per_channel();
}

bool is_function_of_an_element(const Node& node) {
  return (node.is<Unary>() || node.is<Clamp>() || node.is<Quantize>()) &&
         holds_small_quantized_elements(node.input(0)) &&
         holds_small_quantized_elements(node.output());
}

bool is_binary(const Node* node, Binary::Kind kind) {
  return node != nullptr && node->is<Binary>() && node->as<Binary>().kind == kind;
}

bool gates_its_input(const Node& function, const Node* product) {
  const Value* data = &function.input(0);
  return is_binary(product, Binary::Kind::Mul) && keeps_quantized_type(*product) &&
         (&product->input(0) == data || &product->input(1) == data);
}

// Empty unless `cast` turns bytes into the positions of all 256 entries of a table.
Nodes lookup_from(const Node& cast) {
  if (!cast.is<Cast>() || cast.input(0).dtype() != DType::Int8 ||
      cast.output().dtype() != DType::Int32)
    return {};
  const Node* sum = cast.output().sole_consumer();
  if (!is_binary(sum, Binary::Kind::Add) || !sum->as<Binary>().activation.is_none() ||
      sum->output().type().is_quantized() || sum->output().shape() != cast.output().shape()) {
    return {};
  }
  const Tensor* offset = sum->input(1).constant();
  const Node* gather = sum->output().sole_consumer();
  if (offset == nullptr || offset->type().elements() != 1 ||
      offset->to_integers()[0] != -INT8_MIN || gather == nullptr || !gather->is<Gather>()) {
    return {};
  }
  const Value& table = gather->input(0);
  const bool fits = table.constant() != nullptr && table.shape() == Shape{256} &&
                    holds_small_quantized_elements(table);
  return fits ? Nodes{&cast, sum, gather} : Nodes{};
}

arithmetic::UnaryRule rule_of_gate(const Node& function, const Node& product) {
  return [gate = arithmetic::unary_rule(function),
          zero_point = function.input(0).quantization().zero_point(),
          gate_zero_point = function.output().quantization().zero_point(),
          multiplier = arithmetic::product_multiplier(product),
          stage = arithmetic::output_stage(product.output().type(),
                                           product.as<Binary>().activation)](std::int32_t stored) {
    const std::int64_t steps = std::int64_t{stored - zero_point} * (gate(stored) - gate_zero_point);
    return stage(arithmetic::requantize(arithmetic::wrap32(steps), multiplier));
  };
}

}  // namespace

std::vector<Nodes> tabled_functions_from(const Node& first) {
  if (const Nodes lookup = lookup_from(first); !lookup.empty()) return {lookup};
  if (!is_function_of_an_element(first)) return {};
  const Node* next = first.output().sole_consumer();
  if (gates_its_input(first, next)) return {{&first}, {&first, next}};
  return {{&first}};
}

arithmetic::UnaryRule rule_of_tabled_function(const Nodes& series) {
  const Node& last = *series.back();
  if (last.is<Binary>()) return rule_of_gate(*series.front(), last);
  if (!last.is<Gather>()) return arithmetic::unary_rule(last);
  return [entries = last.input(0).constant()->to_integers()](std::int32_t stored) {
    return static_cast<std::int32_t>(entries[stored - INT8_MIN]);
  };
}

}  // namespace strop::cpu::native
