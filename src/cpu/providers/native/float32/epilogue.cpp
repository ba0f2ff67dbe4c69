#include "cpu/providers/native/float32/epilogue.h"

#include "cpu/providers/native/simd/elementwise.h"

namespace strop::cpu::native {
namespace {

// The other operand, if `node` adds a tensor of the same shape to `value`.
const Value* addend_of(const Node* node, const Value& value) {
  if (node == nullptr || !node->is<Binary>()) return nullptr;
  if (node->as<Binary>().kind != Binary::Kind::Add) return nullptr;
  const Value& other = node->input(&node->input(0) == &value ? 1 : 0);
  return other.type() == value.type() ? &other : nullptr;
}

}  // namespace

double Epilogue::work() const {
  const double per_element =
      (addend != nullptr ? 1 : 0) + (function ? function_work(*function) : 0);
  return per_element * static_cast<double>(result().type().elements());
}

std::vector<Epilogue> epilogues_of(const Node& layer, const Activation& bounds) {
  Epilogue epilogue = {{&layer}, bounds};
  std::vector<Epilogue> epilogues = {epilogue};

  const Node* next = layer.output().sole_consumer();
  if (const Value* addend = addend_of(next, layer.output())) {
    epilogue.nodes.push_back(next);
    epilogue.addend = addend;
    epilogue.sum_bounds = next->as<Binary>().activation;
    epilogues.push_back(epilogue);
    next = next->output().sole_consumer();
  }
  if (next != nullptr && next->is<Unary>() && can_map(next->as<Unary>().kind)) {
    epilogue.nodes.push_back(next);
    epilogue.function = next->as<Unary>();
    epilogues.push_back(epilogue);
  }
  return epilogues;
}

double cost_with_epilogue(const Work& work, const Epilogue& epilogue, const Nodes& nodes) {
  return estimate_ns({.multiply_adds = work.multiply_adds + epilogue.work(),
                      .bytes = work.bytes + bytes_touched(nodes)});
}

double function_work(const Unary& function) {
  using enum Unary::Kind;
  switch (function.kind) {
    case Erf:
    case Gelu: return 14;
    case Exp:
    case Tanh:
    case Sigmoid:
    case Silu:
    case GeluTanh:
    case Elu: return 10;
    default: return 3;
  }
}

}  // namespace strop::cpu::native
