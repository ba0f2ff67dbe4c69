#include "ir/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include "ir/allowance.h"
#include "support/error.h"
#include "support/os/memory.h"

namespace strop {
namespace {

// The sanitizer guards only the ends of heap blocks.
#ifdef __SANITIZE_ADDRESS__
constexpr bool kUsesHugePages = false;
#else
constexpr bool kUsesHugePages = true;
#endif

// Either way a large block is untouched zero pages, which cost nothing until they are written. Then
// the faults of small pages take longer than the writing.
std::shared_ptr<std::byte> allocate_zeros(size_t size) {
  if (kUsesHugePages && size >= os::kHugePageBytes) {
    return os::allocate_huge_pages(size + Tensor::kAlignment);
  }
  size_t space = size + 2 * Tensor::kAlignment;
  void* start = std::calloc(space, 1);
  if (start == nullptr) throw std::bad_alloc();
  const std::shared_ptr<void> block(start, std::free);
  return {block, static_cast<std::byte*>(std::align(Tensor::kAlignment, size, start, space))};
}

void require_size(const TensorType& type, size_t size) {
  validate(type);
  if (static_cast<size_t>(type.bytes()) != size) {
    fail("a {} tensor needs {} bytes, but has {}", to_string(type), type.bytes(), size);
  }
}

}  // namespace

// Sessions on several threads may share one model's weights, hence the lock.
class Tensor::Deferred {
 public:
  Deferred(const TensorType& type, SliceMaker make)
      : size_(type.bytes()), slice_bytes_(size_ / type.shape[0]), make_(std::move(make)) {}

  bool is_made() {
    const std::lock_guard lock(mutex_);
    return whole_ != nullptr;
  }

  const std::byte* whole() {
    const std::lock_guard lock(mutex_);
    if (whole_ == nullptr) {
      const std::shared_ptr<std::byte> block = allocate_zeros(size_);
      std::exchange(make_, nullptr)(0, {block.get(), size_});
      whole_ = block;
    }
    return whole_.get();
  }

  // Returns false if the bytes must come from `whole` instead.
  bool make_slices(size_t offset, std::span<std::byte> slices) {
    const std::lock_guard lock(mutex_);
    if (whole_ != nullptr || offset % slice_bytes_ != 0 || slices.size() % slice_bytes_ != 0) {
      return false;
    }
    make_(static_cast<std::int64_t>(offset / slice_bytes_), slices);
    return true;
  }

 private:
  size_t size_;
  size_t slice_bytes_;
  std::mutex mutex_;
  SliceMaker make_;  // Dropped once all is made, along with what it reads.
  std::shared_ptr<const std::byte> whole_;
};

Tensor::Tensor(TensorType type) : type_(std::move(type)) {
  validate(type_);
  size_ = type_.bytes();
  Allowance::spend(type_.bytes());
  data_ = allocate_zeros(size_);
}

Tensor::Tensor(TensorType type, std::shared_ptr<const std::byte> data)
    : type_(std::move(type)), data_(std::move(data)), size_(type_.bytes()), is_view_(true) {}

Tensor Tensor::copy_of(TensorType type, std::span<const std::byte> bytes) {
  require_size(type, bytes.size());
  Tensor tensor(std::move(type));
  if (!bytes.empty()) std::memcpy(tensor.mutable_bytes().data(), bytes.data(), bytes.size());
  return tensor;
}

Tensor Tensor::view_of(TensorType type, std::span<const std::byte> bytes,
                       const std::shared_ptr<const void>& owner) {
  const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
  if (bytes.empty() || address % bytes_for(type.dtype, 1) != 0) {
    return copy_of(std::move(type), bytes);
  }
  require_size(type, bytes.size());
  // Many tensors can point to the same bytes, and a target will copy each.
  Allowance::spend(std::ssize(bytes));
  return {std::move(type), std::shared_ptr<const std::byte>(owner, bytes.data())};
}

Tensor Tensor::deferred(TensorType type, SliceMaker make) {
  validate(type);
  if (type.shape.empty() || type.elements() == 0) {
    Tensor result(std::move(type));
    if (!result.bytes().empty()) make(0, result.mutable_bytes());
    return result;
  }
  Allowance::spend(type.bytes());
  Tensor result(std::move(type), nullptr);
  result.is_view_ = false;
  result.deferred_ = std::make_shared<Deferred>(result.type_, std::move(make));
  return result;
}

bool Tensor::is_deferred() const { return deferred_ != nullptr && !deferred_->is_made(); }

const std::byte* Tensor::made() const { return deferred_->whole(); }

void Tensor::copy_bytes(size_t offset, std::span<std::byte> to) const {
  if (to.empty() || (deferred_ != nullptr && deferred_->make_slices(offset, to))) return;
  std::ranges::copy(bytes().subspan(offset, to.size()), to.begin());
}

Tensor Tensor::of_integers(TensorType type, std::span<const std::int64_t> values) {
  return visit_dtype(type.dtype, [&]<typename T>(T) {
    const std::vector<T> stored(values.begin(), values.end());
    return copy_of(std::move(type), std::as_bytes(std::span(stored)));
  });
}

std::span<std::byte> Tensor::mutable_bytes() {
  if (is_view_ || deferred_ != nullptr || data_.use_count() > 1) {
    Tensor own(type_);
    copy_bytes(0, own.mutable_bytes());
    *this = std::move(own);
  }
  return {const_cast<std::byte*>(data_.get()), size_};
}

Tensor Tensor::with_type(TensorType type) const {
  require_size(type, size_);
  if (bits_of(type.dtype) > bits_of(dtype())) return copy_of(std::move(type), bytes());
  Tensor result = *this;
  result.type_ = std::move(type);
  return result;
}

std::vector<float> Tensor::to_floats() const {
  Allowance::spend(type_.elements() * size_of(DType::Float32));
  return visit_dtype(dtype(), [&]<typename T>(T) {
    const std::span<const T> stored = values<T>();
    std::vector<float> reals(stored.begin(), stored.end());
    if (!type_.is_quantized()) return reals;

    const Quantization& quantization = *type_.quantization;
    const size_t run =
        quantization.is_per_channel() ? strides_of(shape())[quantization.axis] : reals.size();
    for (size_t start = 0; start < reals.size(); start += run) {
      const auto channel = static_cast<std::int64_t>(start / run % quantization.scales.size());
      const double zero_point = quantization.zero_point(channel);
      const double scale = quantization.scale(channel);
      for (size_t i = start; i < start + run; ++i) {
        reals[i] = static_cast<float>((static_cast<double>(stored[i]) - zero_point) * scale);
      }
    }
    return reals;
  });
}

std::vector<std::int64_t> Tensor::to_integers() const {
  require(!type_.is_real(), "expected integers, but got a {} tensor", name_of(dtype()));
  Allowance::spend(type_.elements() * size_of(DType::Int64));
  return visit_dtype(dtype(), [&]<typename T>(T) {
    return std::vector<std::int64_t>(values<T>().begin(), values<T>().end());
  });
}

bool Tensor::operator==(const Tensor& other) const {
  return type_ == other.type_ && std::memcmp(bytes().data(), other.bytes().data(), size_) == 0;
}

void Tensor::check_element_type(DType requested) const {
  if (requested == (dtype() == DType::Bool ? DType::UInt8 : dtype())) return;
  fail("expected a {} tensor, but got {}", name_of(requested), name_of(dtype()));
}

}  // namespace strop
