#include "cpu/providers/xnnpack/subgraph.h"

#include <algorithm>

#include "cpu/providers/xnnpack/operators.h"
#include "support/error.h"

namespace strop::cpu::xnnpack {
namespace {

xnn_subgraph_t create_subgraph(const Nodes& nodes) {
  static const xnn_status initialized = xnn_initialize(nullptr);
  check(initialized);

  // Each use gets an id of its own, and no definition uses a value more than twice.
  size_t external_ids = 0;
  for (const Node* node : nodes) external_ids += 2 * node->inputs().size() + node->outputs().size();
  xnn_subgraph_t subgraph = nullptr;
  check(xnn_create_subgraph(external_ids, 0, &subgraph));
  return subgraph;
}

xnn_datatype quantized_datatype(const TensorType& type) {
  const bool per_channel = type.quantization->is_per_channel();
  if (type.dtype == DType::Int8) return per_channel ? xnn_datatype_qcint8 : xnn_datatype_qint8;
  need(type.dtype == DType::Int32, "it takes only float32 and quantized int8");
  return per_channel ? xnn_datatype_qcint32 : xnn_datatype_qint32;
}

}  // namespace

void need(bool condition, std::string_view reason) {
  if (!condition) throw Unfit{std::string(reason)};
}

void check(xnn_status status) {
  if (status == xnn_status_success) return;
  if (status == xnn_status_out_of_memory) throw std::bad_alloc();
  throw Unfit{status == xnn_status_unsupported_hardware
                  ? "XNNPACK has no kernel for it on this CPU"
                  : "XNNPACK does not accept its types, scales or attributes"};
}

Subgraph::Subgraph(const Nodes& nodes, bool is_trial)
    : subgraph_(create_subgraph(nodes), xnn_delete_subgraph), is_trial_(is_trial) {
  for (const Node* node : nodes) {
    current_ = node;
    define_node(*this, *node);
  }
}

ValueId Subgraph::input(const Value& value, const Shape& shape) {
  need(value.type().is_float32() || value.dtype() == DType::Int8,
       "it takes only float32 and quantized int8");
  const Tensor* tensor = value.constant();
  if (tensor == nullptr) return external(value, shape, XNN_VALUE_FLAG_EXTERNAL_INPUT);

  need(!value.type().is_quantized() || !value.quantization().is_per_channel(),
       "an operand has a scale per channel");
  // Kernels read a little past their operands, which a view does not allow.
  const TensorType type = tensor->type().with_shape(shape);
  return constant(tensor->is_view() ? Tensor::copy_of(type, tensor->bytes())
                                    : tensor->with_type(type));
}

ValueId Subgraph::output(const Value& value, const Shape& shape) {
  const ValueId id = external(value, shape, XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
  writers_[id] = current_;
  return id;
}

ValueId Subgraph::temporary(const Shape& shape) {
  const ValueId id = define({DType::Float32, shape}, nullptr, XNN_INVALID_VALUE_ID, 0);
  writers_[id] = current_;
  return id;
}

ValueId Subgraph::scalar(float value) { return constant(Tensor::of<float>({1}, {value})); }

// A definition only notes the address, and asking for the real one would make deferred weights.
ValueId Subgraph::weights(const Tensor& tensor) {
  static constexpr float kNeverRead = 0;
  return is_trial_ ? define(tensor.type(), &kNeverRead, XNN_INVALID_VALUE_ID, 0) : constant(tensor);
}

ValueId Subgraph::external(const Value& value, const Shape& shape, std::uint32_t flags) {
  const auto id = static_cast<ValueId>(externals_.size());
  externals_.push_back({id, &value});
  return define(value.type().with_shape(shape), nullptr, id, flags);
}

ValueId Subgraph::constant(const Tensor& tensor) {
  const Tensor& kept = constants_.emplace_back(tensor);
  return define(kept.type(), kept.bytes().data(), XNN_INVALID_VALUE_ID, 0);
}

ValueId Subgraph::define(const TensorType& type, const void* data, ValueId external_id,
                         std::uint32_t flags) {
  need(type.rank() <= XNN_MAX_TENSOR_DIMS, "a tensor has more than 6 axes");
  need(type.elements() > 0, "a tensor is empty");
  const std::vector<size_t> dims = to_sizes(type.rank() > 0 ? type.shape : Shape{1});
  ValueId id = XNN_INVALID_VALUE_ID;
  if (type.is_float32()) {
    check(xnn_define_tensor_value(get(), xnn_datatype_fp32, dims.size(), dims.data(), data,
                                  external_id, flags, &id));
    return id;
  }
  need(type.is_quantized(), "it takes only float32 and quantized int8");
  const Quantization& quantization = *type.quantization;
  if (quantization.is_per_channel()) {
    check(xnn_define_channelwise_quantized_tensor_value(
        get(), quantized_datatype(type), quantization.scales.data(), dims.size(), quantization.axis,
        dims.data(), data, external_id, flags, &id));
  } else {
    check(xnn_define_quantized_tensor_value(
        get(), quantized_datatype(type), quantization.zero_point(), quantization.scale(),
        dims.size(), dims.data(), data, external_id, flags, &id));
  }
  return id;
}

}  // namespace strop::cpu::xnnpack
