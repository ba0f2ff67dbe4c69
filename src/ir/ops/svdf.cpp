#include "ir/ops/svdf.h"

#include "support/error.h"

namespace strop {

SvdfSizes svdf_sizes(TensorTypes inputs, std::int64_t rank) {
  require_inputs(inputs, Svdf::kBias + 1, Svdf::kBias + 1);
  for (const TensorType& matrix : inputs.first(Svdf::kBias)) {
    require(matrix.rank() == 2 && matrix.elements() > 0, "expected a matrix, but got {}",
            to_string(matrix.shape));
  }
  const Shape& x = inputs[0].shape;
  const Shape& time = inputs[Svdf::kTimeWeights].shape;
  require(rank > 0 && time[0] % rank == 0, "its rank {} does not divide its {} filters", rank,
          time[0]);
  const SvdfSizes sizes = {x[0], x[1], time[0], time[1], time[0] / rank};
  const auto require_shape = [&](size_t input, std::string_view role, const Shape& needed) {
    require(inputs[input].shape == needed, "its {} must be {}, not {}", role, to_string(needed),
            to_string(inputs[input].shape));
  };
  require_shape(Svdf::kMemory, "state", {sizes.batch, sizes.filters * sizes.steps});
  require_shape(Svdf::kFeatureWeights, "feature weights", {sizes.filters, sizes.features});
  require_shape(Svdf::kBias, "bias", {sizes.units});
  return sizes;
}

std::vector<TensorType> Svdf::infer(TensorTypes inputs) const {
  const SvdfSizes sizes = svdf_sizes(inputs, rank);
  const TensorType& memory = inputs[kMemory];
  require(inputs[0].dtype == DType::Int8 && inputs[kFeatureWeights].dtype == DType::Int8 &&
              (memory.dtype == DType::Int8 || memory.dtype == DType::Int16) &&
              inputs[kTimeWeights].dtype == memory.dtype && inputs[kBias].dtype == DType::Int32,
          "in integers it needs an int8 input and feature weights, an int32 bias, and a state and "
          "time weights that are both int8 or both int16");
  for (const TensorType& type : inputs.first(kBias)) {
    require(type.is_quantized() && !type.quantization->is_per_channel(),
            "it needs one scale for each tensor, but got {}", to_string(type));
  }
  const auto is_symmetric = [](const TensorType& type) {
    return type.quantization->zero_point() == 0;
  };
  require(is_symmetric(inputs[kFeatureWeights]) && is_symmetric(inputs[kTimeWeights]) &&
              (memory.dtype == DType::Int8 || is_symmetric(memory)),
          "its weights or its int16 state have a zero point");
  return {{DType::Int8, {sizes.batch, sizes.units}, output}, memory};
}

std::int64_t Svdf::macs(TensorTypes inputs) const {
  return inputs[0].shape[0] *
         (inputs[kFeatureWeights].elements() + inputs[kTimeWeights].elements());
}

}  // namespace strop
