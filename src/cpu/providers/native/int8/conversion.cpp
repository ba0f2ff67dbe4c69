#include "ir/ops/conversion.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/int8_elementwise.h"

namespace strop::cpu::native {
namespace {

class ConversionKernel final : public Kernel {
 public:
  ConversionKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : convert_(node->is<Quantize>() ? routines.quantize : routines.dequantize),
        threads_(resources.threads),
        from_(node->input(0)),
        to_(node->output()),
        integers_(node->is<Quantize>() ? to_ : from_) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<std::byte>(from_);
    output_ = memory.write<std::byte>(to_);
  }

  void run() override {
    share_out(threads_, to_.type().elements(), 1, [&](Range part) {
      convert_({input_ + part.begin * size_of(from_.dtype()),
                output_ + part.begin * size_of(to_.dtype()), part.size(), element_bytes(integers_),
                integers_.quantization().scale(), integers_.quantization().zero_point()});
    });
  }

 private:
  void (*convert_)(const ConversionCall&);
  ThreadPool& threads_;
  const Value& from_;
  const Value& to_;
  const Value& integers_;
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;
};

}  // namespace

void consider_int8_conversion(const Request& request) {
  constexpr double kWorkPerElement = 6;
  const Node& node = request.node();
  const bool quantizes =
      node.is<Quantize>() && node.input(0).type().is_float32() && is_quantized_data(node.output());
  const bool dequantizes = node.is<Dequantize>() && is_quantized_data(node.input(0));
  if (!quantizes && !dequantizes) return;
  const double work = kWorkPerElement * elements_touched(node);
  request.offer<ConversionKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
