#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "ir/tensor_type.h"

namespace strop {

/// A type and its elements. Copies share the elements until one of them is written to.
class Tensor {
 public:
  /// Owned elements start on this boundary, and this many bytes past them may be read.
  static constexpr size_t kAlignment = 64;

  /// All bytes zero.
  explicit Tensor(TensorType type);

  /// Copies `bytes`. Fails unless they are exactly what `type` needs.
  static Tensor copy_of(TensorType type, std::span<const std::byte> bytes);

  /// Points into memory that `owner` keeps alive, such as a mapped file; copies if it is
  /// misaligned. Nothing past the end may be read.
  static Tensor view_of(TensorType type, std::span<const std::byte> bytes,
                        const std::shared_ptr<const void>& owner);

  /// Writes whole slices along axis 0, starting with slice `first`. It must not fail.
  using SliceMaker = std::function<void(std::int64_t first, std::span<std::byte> slices)>;

  /// A tensor whose elements are made when they are first asked for. If they are only ever read
  /// through `copy_bytes`, they never exist whole.
  static Tensor deferred(TensorType type, SliceMaker make);

  template <typename T>
  static Tensor of(Shape shape, const std::vector<T>& values,
                   std::optional<Quantization> quantization = {}) {
    return copy_of({dtype_of<T>(), std::move(shape), std::move(quantization)},
                   std::as_bytes(std::span(values)));
  }

  /// An integer or bool tensor with these stored elements, each wrapped to the type's width.
  static Tensor of_integers(TensorType type, std::span<const std::int64_t> values);

  static Tensor scalar(float value) { return of<float>({}, {value}); }

  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  bool is_view() const { return is_view_; }

  /// Whether the elements are still to be made.
  bool is_deferred() const;

  /// Fills `to` with the bytes from `offset` on. For whole slices, the tensor stays deferred.
  void copy_bytes(size_t offset, std::span<std::byte> to) const;

  std::span<const std::byte> bytes() const { return {deferred_ ? made() : data_.get(), size_}; }
  std::span<std::byte> mutable_bytes();

  template <typename T>
  std::span<const T> values() const {
    check_element_type(dtype_of<T>());
    return {reinterpret_cast<const T*>(bytes().data()), size_ / sizeof(T)};
  }

  template <typename T>
  std::span<T> mutable_values() {
    check_element_type(dtype_of<T>());
    return {reinterpret_cast<T*>(mutable_bytes().data()), size_ / sizeof(T)};
  }

  /// The same bytes under another type of the same size.
  Tensor with_type(TensorType type) const;
  Tensor reshaped(Shape shape) const { return with_type(type_.with_shape(std::move(shape))); }

  /// What the elements stand for: dequantized if they are quantized.
  std::vector<float> to_floats() const;

  /// The stored elements of an integer or bool tensor.
  std::vector<std::int64_t> to_integers() const;

  /// Same type and same bytes.
  bool operator==(const Tensor& other) const;

 private:
  class Deferred;

  Tensor(TensorType type, std::shared_ptr<const std::byte> data);
  const std::byte* made() const;
  void check_element_type(DType requested) const;

  TensorType type_;
  std::shared_ptr<const std::byte> data_;
  std::shared_ptr<Deferred> deferred_;  ///< In place of `data_`.
  size_t size_ = 0;
  bool is_view_ = false;
};

/// The inputs or the outputs of one call, in the model's order.
using Tensors = std::vector<Tensor>;

}  // namespace strop
