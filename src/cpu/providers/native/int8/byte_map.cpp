#include "cpu/providers/native/int8/byte_map.h"

#include "arithmetic/requantization.h"
#include "arithmetic/unary_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "ir/ops/binary.h"
#include "ir/ops/conversion.h"
#include "ir/ops/unary.h"

namespace strop::cpu::native {
namespace {

bool holds_quantized_bytes(const Value& value) {
  return bits_of(value.dtype()) == 8 && value.type().is_quantized() &&
         !value.quantization().is_per_channel();
}

bool is_function_of_a_byte(const Node& node) {
  return (node.is<Unary>() || node.is<Clamp>() || node.is<Quantize>()) &&
         holds_quantized_bytes(node.input(0)) && holds_quantized_bytes(node.output());
}

class ByteMapKernel final : public Kernel {
 public:
  ByteMapKernel(const Routines& routines, Resources& resources, const Node* node)
      : threads_(resources.threads), node_(*node), map_(routines, *node, node->input(0)) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    map_.bind(memory);
    input_ = memory.read<std::int8_t>(node_.input(0));
    output_ = memory.write<std::int8_t>(node_.output());
  }

  void run() override {
    share_out(threads_, node_.output().type().elements(), 1,
              [&](Range part) { map_.apply(input_, output_, part.begin, part.size()); });
  }

 private:
  ThreadPool& threads_;
  const Node& node_;
  ByteMap map_;
  const std::int8_t* input_ = nullptr;
  std::int8_t* output_ = nullptr;
};

}  // namespace

std::optional<Int8BinaryCall> int8_binary_rule(const Node& node) {
  using enum Int8BinaryCall::Kind;
  const auto* op = node.get_if<Binary>();
  if (op == nullptr || !maps_int8_to_int8(node) || !is_int8_data(node.input(1)))
    return std::nullopt;
  const bool multiplies = op->kind == Binary::Kind::Mul;
  if (!multiplies && op->kind != Binary::Kind::Add && op->kind != Binary::Kind::Sub)
    return std::nullopt;
  const arithmetic::AddParameters rule =
      multiplies ? arithmetic::AddParameters{.result = arithmetic::product_multiplier(node)}
                 : arithmetic::add_parameters(node);
  const auto operand = [&](size_t input, arithmetic::Multiplier to_common) {
    return Int8BinaryCall::Operand{.zero_point = node.input(input).quantization().zero_point(),
                                   .to_common = to_common};
  };
  return Int8BinaryCall{.kind = multiplies                      ? Mul
                                : op->kind == Binary::Kind::Add ? Add
                                                                : Sub,
                        .operands = {operand(0, rule.lhs), operand(1, rule.rhs)},
                        .left_shift = rule.left_shift,
                        .result = rule.result,
                        .stage = arithmetic::output_stage(node.output().type(), op->activation)};
}

bool ByteMap::can_run(const Node& node) {
  const auto is_whole = [&](const Value* input) {
    return input->type().elements() == node.output().type().elements();
  };
  return is_function_of_a_byte(node) ||
         (int8_binary_rule(node) && std::ranges::all_of(node.inputs(), is_whole));
}

double ByteMap::work_of(const Node& node) { return node.is<Binary>() ? 5 : 2; }

ByteMap::ByteMap(const Routines& routines, const Node& node, const Value& data)
    : routines_(routines), is_data_first_(&data == &node.input(0)) {
  if (const std::optional<Int8BinaryCall> rule = int8_binary_rule(node)) {
    // Below this, finding the sum takes longer than a thousand runs save.
    constexpr std::int64_t kElementsWorthFitting = 2048;
    rule_ = *rule;
    other_value_ = &node.input(is_data_first_ ? 1 : 0);
    if (rule_.kind != Int8BinaryCall::Kind::Mul &&
        data.type().elements() >= kElementsWorthFitting) {
      sum_ = arithmetic::fit_linear_sum(node);
    }
    return;
  }
  const arithmetic::UnaryRule rule = arithmetic::unary_rule(node);
  const IntegerRange range = range_of(data.dtype());
  for (std::int64_t stored = range.min; stored <= range.max; ++stored) {
    table_[static_cast<std::uint8_t>(stored)] =
        static_cast<std::uint8_t>(rule(static_cast<std::int32_t>(stored)));
  }
}

void ByteMap::bind(Memory& memory) {
  if (other_value_ != nullptr) other_ = memory.read<std::int8_t>(*other_value_);
}

void ByteMap::apply(const std::int8_t* data, std::int8_t* output, std::int64_t first,
                    std::int64_t count) const {
  if (other_ == nullptr) {
    return routines_.look_up({table_.data(), reinterpret_cast<const std::uint8_t*>(data + first),
                              reinterpret_cast<std::uint8_t*>(output + first), count});
  }
  const std::int8_t* lhs = (is_data_first_ ? data : other_) + first;
  const std::int8_t* rhs = (is_data_first_ ? other_ : data) + first;
  if (sum_) return routines_.add_linearly({*sum_, lhs, rhs, output + first, count});
  Int8BinaryCall call = rule_;
  call.operands[0].data = lhs;
  call.operands[1].data = rhs;
  call.output = output + first;
  call.columns = count;
  call.rows = 1;
  routines_.int8_binary(call);
}

Nodes byte_maps_after(const Node& layer) {
  constexpr size_t kMostMaps = 3;
  Nodes maps;
  for (const Node* next = layer.output().sole_consumer();
       next != nullptr && ByteMap::can_run(*next) && maps.size() < kMostMaps;
       next = next->output().sole_consumer()) {
    maps.push_back(next);
  }
  return maps;
}

void consider_int8_table(const Request& request) {
  if (is_function_of_a_byte(request.node())) offer_byte_map(request);
}

void offer_byte_map(const Request& request) {
  const Node& node = request.node();
  const double work = ByteMap::work_of(node) * elements_touched(node);
  request.offer<ByteMapKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
