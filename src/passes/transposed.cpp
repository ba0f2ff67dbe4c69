#include "passes/transposed.h"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "ir/geometry/loop_nest.h"
#include "ir/ops/movement.h"
#include "support/mapped_pages.h"

namespace strop::passes {
namespace {

enum Side : size_t { kSource, kResult };

// The result is dense along `writing`, and the source along `reading`. A strip of the first touches
// few enough lines of the source that they stay in the cache for all of the second.
template <typename T>
void transpose_plane(const T* source, T* result, const Loop& writing, const Loop& reading) {
  constexpr std::int64_t kStrip = 16;
  const std::int64_t source_step = writing.strides[kSource];
  const std::int64_t result_step = reading.strides[kResult];
  const std::int64_t rows = reading.size;
  const auto copy_strip = [=](std::int64_t first, auto count) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const T* from = source + first * source_step + row;
      T* to = result + row * result_step + first;
      for (std::int64_t i = 0; i < count; ++i) to[i] = from[i * source_step];
    }
  };
  std::int64_t first = 0;
  for (; first + kStrip <= writing.size; first += kStrip) {
    copy_strip(first, std::integral_constant<std::int64_t, kStrip>());
  }
  copy_strip(first, writing.size - first);
}

// Writes the result's slices along axis 0, from `first` on.
void transpose_slices(const Tensor& tensor, const Axes& permutation, std::int64_t first,
                      std::span<std::byte> slices) {
  const Shape source_strides = permute(strides_of(tensor.shape()), permutation);
  Shape shape = permute(tensor.shape(), permutation);
  const std::int64_t all = shape[0];
  shape[0] = std::ssize(slices) / (tensor.type().bytes() / all);
  LoopNest nest(shape, {source_strides, strides_of(shape)});
  const Loop writing = nest.take_innermost();
  const Loop reading = nest.take_with_unit_stride(kSource);
  visit_dtype(tensor.dtype(), [&]<typename T>(T) {
    const T* source = tensor.values<T>().data() + first * source_strides[0];
    T* elements = reinterpret_cast<T*>(slices.data());
    for (std::int64_t round = 0, rounds = nest.rounds(); round < rounds; ++round) {
      const auto [from, to] = nest.offsets<2>(round);
      transpose_plane(source + from, elements + to, writing, reading);
    }
  });
  if (first + shape[0] == all) release_mapped_pages(tensor.bytes());
}

}  // namespace

Tensor transposed(const Tensor& tensor, const Axes& permutation) {
  TensorType type = Transpose{permutation}.infer(std::array{tensor.type()});
  if (permutation.empty()) return tensor;
  // A long chain of deferred tensors would be made by recursion.
  if (tensor.is_deferred()) std::ignore = tensor.bytes();
  return Tensor::deferred(std::move(type), std::bind_front(transpose_slices, tensor, permutation));
}

}  // namespace strop::passes
