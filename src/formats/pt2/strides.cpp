#include "formats/pt2/strides.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "ir/allowance.h"
#include "support/error.h"

namespace strop::formats::pt2 {
namespace {

// A run of axes that steps evenly through memory can be cut up anew without moving anything. Each
// run is given as the number of elements inside it, and its stride.
std::set<std::pair<std::int64_t, std::int64_t>> even_runs(const TensorMeta& tensor) {
  std::set<std::pair<std::int64_t, std::int64_t>> runs;
  std::int64_t inner_elements = 1;
  std::int64_t continuing_stride = -1;
  for (size_t axis = tensor.sizes.size(); axis-- > 0;) {
    if (tensor.sizes[axis] <= 1) continue;
    const std::int64_t stride = tensor.strides[axis];
    if (stride != continuing_stride) runs.emplace(inner_elements, stride);
    continuing_stride = stride * tensor.sizes[axis];
    inner_elements *= tensor.sizes[axis];
  }
  return runs;
}

}  // namespace

Axes memory_order(const TensorMeta& tensor) {
  Axes order(tensor.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int axis) { return tensor.strides[axis]; });
  return order;
}

bool is_dense(const TensorMeta& tensor, const Axes& order) {
  const Shape dense = strides_of(permute(tensor.sizes, order));
  for (size_t i = 0; i < order.size(); ++i) {
    if (tensor.sizes[order[i]] > 1 && tensor.strides[order[i]] != dense[i]) return false;
  }
  return true;
}

bool shares_memory(const TensorMeta& source, const TensorMeta& result) {
  // These operators copy only when they must, so a copy is always laid out differently.
  return source.type.name == result.type.name && even_runs(source) == even_runs(result);
}

std::vector<std::int64_t> storage_positions(const Shape& sizes, const Shape& strides,
                                            std::int64_t offset, std::int64_t storage_size) {
  validate({DType::Float32, sizes});
  if (element_count(sizes) == 0) return {};
  const auto require_inside = [&](bool condition) {
    require(condition, "the sizes {} and strides {} reach outside its {} stored elements",
            to_string(sizes), to_string(strides), storage_size);
  };
  require_inside(strides.size() == sizes.size() && offset >= 0 && offset < storage_size);

  Allowance::spend(element_count(sizes) * size_of(DType::Int64));
  std::vector<std::int64_t> positions = {offset};
  positions.reserve(element_count(sizes));
  for (size_t axis = sizes.size(); axis-- > 0;) {
    require_inside(sizes[axis] == 1 || (strides[axis] >= 0 && strides[axis] < storage_size));
    const size_t inner = positions.size();
    positions.resize(inner * sizes[axis]);
    for (size_t i = inner; i < positions.size(); ++i) {
      positions[i] = positions[i - inner] + strides[axis];
    }
    require_inside(positions.back() < storage_size);
  }
  return positions;
}

}  // namespace strop::formats::pt2
