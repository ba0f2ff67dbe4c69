#include "arithmetic/layer_norm_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/int8_rows.h"
#include "ir/geometry/loop_nest.h"
#include "ir/ops/normalization.h"

namespace strop::cpu::native {
namespace {

static_assert(Int8LayerNormCall::kFractionBits == arithmetic::LayerNormRule::kFractionBits);

// The input's shape, with 1 along the axes that are not normalized.
Shape shape_of_row(const Node& node) {
  Shape shape(node.input(0).shape().size(), 1);
  for (const int axis : node.as<LayerNorm>().axes) shape[axis] = node.input(0).shape()[axis];
  return shape;
}

class Int8LayerNormKernel final : public Kernel {
 public:
  Int8LayerNormKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines), threads_(resources.threads), node_(*node) {
    const arithmetic::LayerNormRule rule = arithmetic::layer_norm_rule(*node);
    const Shape row = shape_of_row(*node);
    const LoopNest columns(row, {broadcast_strides(rule.parameter_shape, row)});
    const auto for_each_column = [&](const std::vector<std::int32_t>& parameters) {
      return resources.weights.pack<std::int32_t>(
          columns.rounds() + routines.lanes, [&](std::int32_t* packed) {
            for (std::int64_t column = 0; column < columns.rounds(); ++column) {
              packed[column] = parameters[columns.offsets<1>(column)[0]];
            }
          });
    };
    call_ = {.element_bytes = element_bytes(node->output()),
             .epsilon = rule.epsilon,
             .gains = for_each_column(rule.gains),
             .offsets = for_each_column(rule.offsets),
             .stage = rule.stage,
             .columns = columns.rounds(),
             .rows = node->output().type().elements() / columns.rounds()};
  }

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<std::byte>(node_.input(0));
    output_ = memory.write<std::byte>(node_.output());
  }

  void run() override {
    share_out(threads_, call_.rows, call_.columns, [&](Range rows) {
      const std::int64_t first = rows.begin * call_.columns * call_.element_bytes;
      Int8LayerNormCall call = call_;
      call.rows = rows.size();
      call.input = input_ + first;
      call.output = output_ + first;
      routines_.int8_layer_norm(call);
    });
  }

 private:
  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  Int8LayerNormCall call_ = {};
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;
};

}  // namespace

void consider_int8_layer_norm(const Request& request) {
  constexpr double kWorkPerElement = 30;
  const Node& node = request.node();
  if (!node.is<LayerNorm>() || !keeps_quantized_type(node)) return;
  const Axes& axes = node.as<LayerNorm>().axes;
  const Shape row = shape_of_row(node);
  const auto suits_each_row = [&](const Value* parameter) {
    return parameter->constant() != nullptr && broadcast_shapes(parameter->shape(), row) == row;
  };
  const bool is_last = !axes.empty() && axes.front() + std::ssize(axes) == node.input(0).rank();
  if (request.need(is_last, "it only normalizes the last axes") &&
      request.need(std::ranges::all_of(node.inputs().subspan(1), suits_each_row),
                   "its scale or bias differs from row to row")) {
    request.offer<Int8LayerNormKernel>(
        {&node}, estimate_ns({kWorkPerElement * elements_touched(node)}), &node);
  }
}

}  // namespace strop::cpu::native
