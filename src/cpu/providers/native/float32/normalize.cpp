// Softmax and layer norm over the last axes.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/reductions.h"
#include "ir/ops/normalization.h"

namespace strop::cpu::native {
namespace {

class NormalizeKernel final : public Kernel {
 public:
  NormalizeKernel(const Routines& routines, const StepResources& resources, const Node* node,
                  std::int64_t columns)
      : routines_(routines), threads_(resources.threads), node_(*node), columns_(columns) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    const auto optional_row = [&](size_t index) {
      const Value* value = node_.optional_input(index);
      return value != nullptr ? memory.read<float>(*value) : nullptr;
    };
    call_ = {.data = {memory.read<float>(node_.input(0)), memory.write<float>(node_.output()),
                      node_.output().type().elements() / columns_, columns_},
             .scale = optional_row(1),
             .bias = optional_row(2)};
    is_softmax_ = node_.is<Softmax>();
    if (is_softmax_) {
      call_.data.scale = node_.as<Softmax>().beta;
    } else {
      call_.epsilon = node_.as<LayerNorm>().epsilon;
    }
  }

  void run() override {
    share_out(threads_, call_.data.rows, columns_, [&](Range rows) {
      LayerNormCall call = call_;
      call.data.input += rows.begin * columns_;
      call.data.output += rows.begin * columns_;
      call.data.rows = rows.size();
      return is_softmax_ ? routines_.softmax(call.data) : routines_.layer_norm(call);
    });
  }

 private:
  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  std::int64_t columns_;
  bool is_softmax_ = false;
  LayerNormCall call_ = {};
};

// Whether `parameter` has one float for each element of a row of these sizes.
bool spans_row(const Value& parameter, std::span<const std::int64_t> row) {
  const Shape sizes(row.begin(), row.end());
  return parameter.type().elements() == element_count(sizes) &&
         element_count(broadcast_shapes(parameter.shape(), sizes)) == element_count(sizes);
}

}  // namespace

void consider_normalize(const Request& request) {
  constexpr double kWorkPerElement = 10;
  const Node& node = request.node();
  const auto* softmax = node.get_if<Softmax>();
  if ((softmax == nullptr && !node.is<LayerNorm>()) || !node.input(0).type().is_float32()) return;
  if (softmax != nullptr &&
      !request.need(!softmax->log && softmax->beta > 0, "it has only the plain softmax")) {
    return;
  }
  const Axes axes = softmax != nullptr ? Axes{softmax->axis} : node.as<LayerNorm>().axes;
  if (!request.need(!axes.empty() && axes.front() + std::ssize(axes) == node.output().rank(),
                    "the axes are not the last")) {
    return;
  }
  const auto row = std::span(node.output().shape()).subspan(axes.front());
  for (const Value* parameter : node.inputs().subspan(1)) {
    if (!request.need(spans_row(*parameter, row), "its scale or bias has another shape")) return;
  }
  const double work = kWorkPerElement * elements_touched(node);
  request.offer<NormalizeKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node,
                                 element_count(row));
}

}  // namespace strop::cpu::native
