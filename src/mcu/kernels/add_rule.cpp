#include "mcu/kernels/add_rule.h"

#include <algorithm>

#include "ir/ops/binary.h"
#include "mcu/kernels/arithmetic.h"

namespace strop::mcu {

bool adds_int8(const Node& node) {
  const auto* binary = node.get_if<Binary>();
  if (binary == nullptr) return false;
  const auto is_int8 = [](const Value* value) {
    return value->dtype() == DType::Int8 && value->type().is_quantized();
  };
  return (binary->kind == Binary::Kind::Add || binary->kind == Binary::Kind::Sub) &&
         is_int8(&node.output()) && std::ranges::all_of(node.inputs(), is_int8);
}

bool is_int8_sum(const Node& node) {
  return adds_int8(node) && std::ranges::all_of(node.inputs(), [&](const Value* input) {
           return input->type().elements() == node.output().type().elements();
         });
}

std::string expression_of(CUnit& unit, const LinearSum& linear) {
  const auto [lhs, rhs, offset, shift, min, max] = linear;
  // C cannot subtract the magnitude of the lowest `int32_t` in 32 bits.
  const Index last = offset == INT32_MIN ? Index(integer_literal(offset)) : Index(offset);
  const Index sum = Index("a") * lhs + Index("b") * rhs + last;
  return clamped_word(unit, fmt::format("({}) >> {}", sum.text(), shift), min, max);
}

Kernel sum_kernel(const Node& node, std::int64_t element_cycles, std::int64_t code_bytes) {
  Kernel kernel = elementwise_kernel(node, {"lhs", "rhs"});
  kernel.cycles = element_cycles * node.output().type().elements();
  kernel.flash_bytes = code_bytes;
  return kernel;
}

}  // namespace strop::mcu
