#include "ir/dtype.h"

#include <limits>

#include "support/error.h"

namespace strop {

std::string_view name_of(DType dtype) {
  switch (dtype) {
    case DType::Float32: return "float32";
    case DType::Int8: return "int8";
    case DType::UInt8: return "uint8";
    case DType::Int16: return "int16";
    case DType::Int32: return "int32";
    case DType::Int64: return "int64";
    case DType::Bool: return "bool";
  }
  fail_internally("unknown element type");
}

std::int64_t size_of(DType dtype) {
  return visit_dtype(dtype, [](auto element) -> std::int64_t { return sizeof(element); });
}

IntegerRange range_of(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  return visit_dtype(dtype, []<typename T>(T) -> IntegerRange {
    if constexpr (std::is_integral_v<T>) {
      return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
    } else {
      fail_internally("float32 has no integer range");
    }
  });
}

}  // namespace strop
