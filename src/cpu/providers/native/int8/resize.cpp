#include "arithmetic/resize_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/int8_elementwise.h"

namespace strop::cpu::native {
namespace {

static_assert(Blend::kFractionBits == arithmetic::kResizeFractionBits);

// For each row of the output if `axis` is 0, and for each column if it is 1.
std::vector<Blend> blends_along(const Node& node, int axis) {
  constexpr std::int64_t kOne = 1 << Blend::kFractionBits;
  const Resize::Axis& sampling = node.as<Resize>().axes[axis];
  const std::int64_t size = node.input(0).shape()[axis + 1];
  const std::int64_t stride = strides_of(node.input(0).shape())[axis + 1];
  std::vector<Blend> blends;
  for (std::int64_t index = 0; index < sampling.size; ++index) {
    const std::int64_t position = arithmetic::resize_position(sampling, index, size);
    const std::int64_t low = position / kOne;
    blends.push_back({low * stride, std::min(low + 1, size - 1) * stride,
                      static_cast<std::int32_t>(position % kOne)});
  }
  return blends;
}

class Int8ResizeKernel final : public Kernel {
 public:
  Int8ResizeKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        rows_(blends_along(*node, 0)),
        columns_(blends_along(*node, 1)) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<std::byte>(node_.input(0));
    output_ = memory.write<std::byte>(node_.output());
  }

  void run() override {
    const Shape& shape = node_.output().shape();
    const int bytes = element_bytes(node_.output());
    const std::int64_t image_bytes = node_.input(0).type().bytes() / shape[0];
    const std::int64_t row_elements = shape[2] * shape[3];
    share_out(threads_, shape[0] * shape[1], row_elements, [&](Range rows) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        routines_.int8_resize({bytes, shape[3], rows_[row % shape[1]], columns_,
                               input_ + row / shape[1] * image_bytes,
                               output_ + row * row_elements * bytes});
      }
    });
  }

 private:
  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  std::vector<Blend> rows_;
  std::vector<Blend> columns_;
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;
};

}  // namespace

void consider_int8_resize(const Request& request) {
  constexpr double kWorkPerElement = 20;
  const Node& node = request.node();
  if (!node.is<Resize>() || !keeps_quantized_type(node)) return;
  const double work = kWorkPerElement * static_cast<double>(node.output().type().elements());
  request.offer<Int8ResizeKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
