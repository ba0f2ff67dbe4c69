#include "formats/lowering/elements.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "formats/common/half_float.h"
#include "formats/lowering/refusal.h"

namespace strop::formats {
namespace {

template <typename Convert>
Tensor decode_floats(const TensorType& type, std::span<const std::byte> bytes, Convert convert) {
  Tensor tensor(type);
  const std::byte* source = bytes.data();
  for (float& element : tensor.mutable_values<float>()) {
    std::uint16_t stored = 0;
    std::memcpy(&stored, source, sizeof stored);
    source += sizeof stored;
    element = convert(stored);
  }
  return tensor;
}

template <typename Number>
Tensor tensor_of_numbers(const TensorType& type, std::span<const Number> numbers) {
  require(std::ssize(numbers) == type.elements(), "it holds {} elements, but its shape is {}",
          numbers.size(), to_string(type.shape));
  Tensor tensor(type);
  visit_dtype(type.dtype, [&]<typename T>(T) {
    std::ranges::transform(numbers, tensor.mutable_values<T>().begin(), [&](Number number) {
      return type.dtype == DType::Bool ? static_cast<T>(number != 0) : static_cast<T>(number);
    });
  });
  return tensor;
}

void require_representable(double number, DType dtype) {
  if (dtype == DType::Float32 || dtype == DType::Bool) return;
  const auto [min, max] = range_of(dtype);
  require(number >= static_cast<double>(min) && number < static_cast<double>(max) + 1,
          "{} does not fit {}", number, name_of(dtype));
}

}  // namespace

DType StoredType::in_graph() const {
  if (!dtype) refuse("the type {} is not supported", name);
  return *dtype;
}

DType StoredType::at_run_time() const {
  if (encoding == Encoding::BFloat16) {
    refuse("computing in {} is not supported. Export the model in float32", name);
  }
  return in_graph();
}

DType StoredType::as_input() const {
  if (is_float64()) refuse("it is float64. Export the model in float32");
  return at_run_time();
}

std::int64_t StoredType::element_size() const {
  if (encoding == Encoding::Native) return size_of(in_graph());
  return is_float64() ? sizeof(double) : sizeof(std::uint16_t);
}

Tensor Doubles::bits() const {
  return Tensor::copy_of({DType::Int64, shape}, std::as_bytes(std::span(values)));
}

Doubles Doubles::from_bits(const Tensor& bits) {
  Doubles doubles = {bits.shape()};
  for (const std::int64_t word : bits.values<std::int64_t>()) {
    doubles.values.push_back(std::bit_cast<double>(word));
  }
  return doubles;
}

Doubles Doubles::of(const Tensor& tensor) {
  return visit_dtype(tensor.dtype(), [&]<typename T>(T) {
    return Doubles{tensor.shape(), {tensor.values<T>().begin(), tensor.values<T>().end()}};
  });
}

Tensor Doubles::rounded_to(DType dtype) const { return tensor_of_reals({dtype, shape}, values); }

StoredTensor decode(const StoredType& type, const Shape& shape, std::span<const std::byte> bytes,
                    const std::shared_ptr<const void>& owner) {
  const TensorType decoded = {type.is_float64() ? DType::Int64 : type.in_graph(), shape};
  validate(decoded);
  require(std::ssize(bytes) == decoded.elements() * type.element_size(),
          "it holds {} bytes, which is not a {}{} tensor", bytes.size(), type.name,
          to_string(shape));

  if (type.encoding == StoredType::Encoding::Float16) {
    return {type, decode_floats(decoded, bytes, from_float16)};
  }
  if (type.encoding == StoredType::Encoding::BFloat16) {
    return {type, decode_floats(decoded, bytes, from_bfloat16)};
  }
  if (decoded.dtype == DType::Bool) {
    return {type, tensor_of_numbers(decoded,
                                    std::span(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                              bytes.size()))};
  }
  return {type, owner ? Tensor::view_of(decoded, bytes, owner) : Tensor::copy_of(decoded, bytes)};
}

Tensor tensor_of_reals(const TensorType& type, std::span<const double> numbers) {
  for (const double number : numbers) require_representable(number, type.dtype);
  return tensor_of_numbers(type, numbers);
}

Tensor tensor_of_integers(const TensorType& type, std::span<const std::int64_t> numbers) {
  return tensor_of_numbers(type, numbers);
}

Tensor arithmetic_range(double start, double end, double step, DType dtype) {
  const double count = std::max(std::ceil((end - start) / step), 0.0);
  constexpr double kLargestCount = 0x1p62;
  require(count <= kLargestCount && dtype != DType::Bool,
          "there is no {} range from {} to {} in steps of {}", name_of(dtype), start, end, step);
  Tensor range({dtype, {static_cast<std::int64_t>(count)}});
  if (count == 0) return range;
  const auto number = [&](double index) { return start + index * step; };
  require_representable(number(0), dtype);
  require_representable(number(count - 1), dtype);
  visit_dtype(dtype, [&]<typename T>(T) {
    double index = 0;
    for (T& element : range.mutable_values<T>()) element = static_cast<T>(number(index++));
  });
  return range;
}

}  // namespace strop::formats
