#include "arithmetic/svdf_rule.h"
#include "reference/ops/elements.h"

namespace strop::reference {

Kernel prepare_svdf(const Node& node) {
  using arithmetic::requantize;
  using arithmetic::wrap32;
  const arithmetic::SvdfRule rule = arithmetic::svdf_rule(node);
  const DType memory_dtype = node.input(Svdf::kMemory).dtype();
  const std::int64_t rank = node.as<Svdf>().rank;
  return [=](Inputs inputs, Outputs outputs) {
    const SvdfSizes& sizes = rule.sizes;
    const auto newest_feature = [&](std::int64_t row, std::int64_t filter) {
      std::int64_t sum = 0;
      for (std::int64_t i = 0; i < sizes.features; ++i) {
        sum += (load(DType::Int8, inputs[0], row * sizes.features + i) - rule.input_zero_point) *
               load(DType::Int8, inputs[Svdf::kFeatureWeights], filter * sizes.features + i);
      }
      return std::clamp<std::int64_t>(requantize(wrap32(sum), rule.to_memory),
                                      rule.memory_range.min, rule.memory_range.max) +
             rule.memory_zero_point;
    };
    // Moves a filter's memory on by one step, and weighs it.
    const auto advance = [&](std::int64_t row, std::int64_t filter) {
      std::int64_t sum = 0;
      for (std::int64_t step = 0; step < sizes.steps; ++step) {
        const std::int64_t at = (row * sizes.filters + filter) * sizes.steps + step;
        store(memory_dtype, outputs[1], at,
              step + 1 < sizes.steps ? load(memory_dtype, inputs[Svdf::kMemory], at + 1)
                                     : newest_feature(row, filter));
        sum += (load(memory_dtype, outputs[1], at) - rule.memory_zero_point) *
               load(memory_dtype, inputs[Svdf::kTimeWeights], filter * sizes.steps + step);
      }
      return sum;
    };
    for (std::int64_t row = 0; row < sizes.batch; ++row) {
      for (std::int64_t unit = 0; unit < sizes.units; ++unit) {
        std::int64_t sum = load(DType::Int32, inputs[Svdf::kBias], unit);
        for (std::int64_t i = 0; i < rank; ++i) sum += advance(row, unit * rank + i);
        store(DType::Int8, outputs[0], row * sizes.units + unit,
              rule.stage(requantize(wrap32(sum), rule.to_output)));
      }
    }
  };
}

}  // namespace strop::reference
