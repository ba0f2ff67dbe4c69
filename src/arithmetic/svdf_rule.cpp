#include "arithmetic/svdf_rule.h"

namespace strop::arithmetic {

SvdfRule svdf_rule(const Node& node) {
  std::vector<TensorType> types;
  for (const Value* input : node.inputs()) types.push_back(input->type());
  const auto scale_of = [&](size_t input) -> double {
    return node.input(input).quantization().scale();
  };
  const Value& memory = node.input(Svdf::kMemory);
  const Value& output = node.output(0);
  return {.sizes = svdf_sizes(types, node.as<Svdf>().rank),
          .input_zero_point = node.input(0).quantization().zero_point(),
          .to_memory = split_multiplier(scale_of(0) * scale_of(Svdf::kFeatureWeights) /
                                        scale_of(Svdf::kMemory)),
          .memory_range = range_of(memory.dtype()),
          .memory_zero_point = memory.quantization().zero_point(),
          .to_output = split_multiplier(scale_of(Svdf::kMemory) * scale_of(Svdf::kTimeWeights) /
                                        output.quantization().scale()),
          .stage = output_stage(output.type())};
}

}  // namespace strop::arithmetic
