#include "formats/pt2/program.h"

#include "formats/common/inputs.h"
#include "support/error.h"

namespace strop::formats::pt2 {

StoredType scalar_type(std::int64_t code) {
  using enum StoredType::Encoding;
  switch (code) {
    case 1: return {"uint8", DType::UInt8};
    case 2: return {"int8", DType::Int8};
    case 3: return {"int16", DType::Int16};
    case 4: return {"int32", DType::Int32};
    case 5: return {"int64", DType::Int64};
    case 6: return {"float16", DType::Float32, Float16};
    case 7: return {"float32", DType::Float32};
    case 8: return {"float64", DType::Float32, Float64};
    case 9: return {"complex32"};
    case 10: return {"complex64"};
    case 11: return {"complex128"};
    case 12: return {"bool", DType::Bool};
    case 13: return {"bfloat16", DType::Float32, BFloat16};
    case 28: return {"uint16"};
    case 34: return {"uint32"};
    case 35: return {"uint64"};
    default: return {"float8 or newer"};
  }
}

Shape TensorMeta::declared_shape() const {
  Shape shape = sizes;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!symbols[axis].empty()) shape[axis] = kDynamicSize;
  }
  return shape;
}

const TensorMeta& FxGraph::meta(const std::string& tensor) const {
  const auto found = tensors.find(tensor);
  require(found != tensors.end(), "the file does not describe the tensor '{}'", tensor);
  return found->second;
}

}  // namespace strop::formats::pt2
