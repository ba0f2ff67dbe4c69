#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/tensor.h"

namespace strop::formats {

/// An element type as a file stores it.
struct StoredType {
  enum class Encoding { Native, Float16, BFloat16, Float64 };

  std::string_view name;
  std::optional<DType> dtype;  ///< What it becomes in a graph, if anything.
  Encoding encoding = Encoding::Native;

  /// Refuses a type that has no counterpart.
  DType in_graph() const;

  /// As `in_graph`, for what is computed at run time: also refuses bfloat16, whose results lie
  /// too far from float32's.
  DType at_run_time() const;

  /// As `at_run_time`, but also refuses float64: a caller who passes that expects its precision.
  DType as_input() const;

  bool is_native() const { return dtype && encoding == Encoding::Native; }
  bool is_float16() const { return encoding == Encoding::Float16; }
  bool is_float64() const { return encoding == Encoding::Float64; }
  std::int64_t element_size() const;
};

/// A tensor of a file, with the type that it has there.
struct StoredTensor {
  StoredType type;
  Tensor elements;  ///< As `type.in_graph()`, except that an int64 holds the bits of a float64.
};

/// A float64 tensor, which a graph cannot hold.
struct Doubles {
  Shape shape;
  std::vector<double> values;

  /// To and from an int64 tensor with the same bytes.
  Tensor bits() const;
  static Doubles from_bits(const Tensor& bits);

  /// The numbers in a tensor of any type without a scale.
  static Doubles of(const Tensor& tensor);

  /// See `tensor_of_reals`.
  Tensor rounded_to(DType dtype) const;
};

/// Little-endian elements as a tensor, which points into `bytes` where it can and `owner` is given.
/// Fails unless there are exactly as many as `shape` needs.
StoredTensor decode(const StoredType& type, const Shape& shape, std::span<const std::byte> bytes,
                    const std::shared_ptr<const void>& owner = {});

/// Fractions are cut off for an integer type. Fails on a number that it cannot hold.
Tensor tensor_of_reals(const TensorType& type, std::span<const double> numbers);

/// Integers wrap.
Tensor tensor_of_integers(const TensorType& type, std::span<const std::int64_t> numbers);

/// `start`, `start + step`, and so on up to but not including `end`.
Tensor arithmetic_range(double start, double end, double step, DType dtype);

}  // namespace strop::formats
