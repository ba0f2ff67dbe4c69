#include "formats/tflite/read/sparse.h"

#include <algorithm>

#include "formats/tflite/read/file.h"
#include "ir/limits.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

void require_well_formed(bool condition) { require(condition, "a sparse tensor is damaged"); }

std::vector<std::int64_t> index_list(fb::Indices kind, const void* table) {
  require_well_formed(table != nullptr);
  switch (kind) {
    case fb::Indices::Int32s: return integers_of(static_cast<const fb::Int32s*>(table)->values());
    case fb::Indices::UInt16s: return integers_of(static_cast<const fb::UInt16s*>(table)->values());
    case fb::Indices::UInt8s: return integers_of(static_cast<const fb::UInt8s*>(table)->values());
    default: return {};
  }
}

/// One loop of the nest that visits the stored elements: along an axis, or within a block.
struct SparseLevel {
  std::int64_t size = 0;
  std::int64_t stride = 0;  ///< In elements of the whole tensor.
  bool is_compressed = false;
  std::vector<std::int64_t> segments;  ///< Where the `positions` of each outer position start.
  std::vector<std::int64_t> positions;
};

std::vector<SparseLevel> sparse_levels(const fb::Sparsity& sparsity, Shape shape) {
  const std::vector<std::int64_t> order = integers_of(sparsity.traversal_order());
  const std::vector<std::int64_t> blocked_axes = integers_of(sparsity.block_map());
  require_well_formed(sparsity.levels() != nullptr && sparsity.levels()->size() == order.size() &&
                      order.size() == shape.size() + blocked_axes.size() &&
                      order.size() <= 2 * limits::kMaxRank);
  Shape strides = strides_of(shape);
  std::vector<SparseLevel> levels(order.size());
  // From the inside, since each block takes its share of an axis first.
  for (size_t i = levels.size(); i-- > 0;) {
    const fb::SparseAxis& stored = *sparsity.levels()->Get(i);
    require_well_formed(order[i] >= 0 && order[i] < std::ssize(order));
    const bool is_block = order[i] >= std::ssize(shape);
    const int axis =
        normalize_axis(is_block ? blocked_axes[order[i] - shape.size()] : order[i], shape.size());
    SparseLevel& level = levels[i];
    level = {is_block ? stored.dense_size() : shape[axis], strides[axis], stored.is_compressed()};
    require_well_formed(level.size > 0 && shape[axis] % level.size == 0);
    shape[axis] /= level.size;
    strides[axis] *= level.size;
    if (!level.is_compressed) continue;
    level.segments = index_list(stored.segments_type(), stored.segments());
    level.positions = index_list(stored.positions_type(), stored.positions());
    require_well_formed(std::ranges::is_sorted(level.segments));
  }
  return levels;
}

/// Moves elements from the front of `from` to their places. `outer` numbers the call in its level.
void scatter_elements(std::span<const SparseLevel> levels, std::int64_t outer, size_t element_size,
                      std::span<const std::byte>& from, std::byte* to) {
  if (levels.empty()) {
    require_well_formed(from.size() >= element_size);
    std::ranges::copy(from.first(element_size), to);
    from = from.subspan(element_size);
    return;
  }
  const SparseLevel& level = levels.front();
  const auto descend = [&](std::int64_t number, std::int64_t position) {
    require_well_formed(position >= 0 && position < level.size);
    scatter_elements(levels.subspan(1), number, element_size, from,
                     to + position * level.stride * element_size);
  };
  if (!level.is_compressed) {
    for (std::int64_t i = 0; i < level.size; ++i) descend(outer * level.size + i, i);
    return;
  }
  require_well_formed(outer + 1 < std::ssize(level.segments) && level.segments[outer] >= 0 &&
                      level.segments[outer + 1] <= std::ssize(level.positions));
  for (std::int64_t i = level.segments[outer]; i < level.segments[outer + 1]; ++i) {
    descend(i, level.positions[i]);
  }
}

}  // namespace

Tensor densify(const Tensor& stored, const fb::Sparsity& sparsity, const TensorType& type) {
  Tensor whole(type);
  std::span<const std::byte> from = stored.bytes();
  scatter_elements(sparse_levels(sparsity, type.shape), 0, size_of(type.dtype), from,
                   whole.mutable_bytes().data());
  return whole;
}

}  // namespace strop::formats::tflite
