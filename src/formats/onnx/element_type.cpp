#include <array>

#include "formats/onnx/model.h"

namespace strop::formats::onnx {

StoredType element_type(std::int64_t code) {
  using enum StoredType::Encoding;
  // In the order of their codes.
  static constexpr auto kTypes = std::to_array<StoredType>({
      {"undefined"},
      {"float32", DType::Float32},
      {"uint8", DType::UInt8},
      {"int8", DType::Int8},
      {"uint16"},
      {"int16", DType::Int16},
      {"int32", DType::Int32},
      {"int64", DType::Int64},
      {"string"},
      {"bool", DType::Bool},
      {"float16", DType::Float32, Float16},
      {"float64", DType::Float32, Float64},
      {"uint32"},
      {"uint64"},
      {"complex64"},
      {"complex128"},
      {"bfloat16", DType::Float32, BFloat16},
      {"float8e4m3fn"},
      {"float8e4m3fnuz"},
      {"float8e5m2"},
      {"float8e5m2fnuz"},
      {"uint4"},
      {"int4"},
      {"float4e2m1"},
      {"float8e8m0"},
      {"uint2"},
      {"int2"},
  });
  return code >= 0 && code < std::ssize(kTypes) ? kTypes[code] : StoredType{"newer than int2"};
}

}  // namespace strop::formats::onnx
