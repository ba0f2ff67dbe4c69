#include "data/array_shapes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "data/reading.h"

namespace strop::data {
namespace {

Shape without_first(const Shape& shape) { return {shape.begin() + 1, shape.end()}; }

}  // namespace

bool is_one_call(const Shape& array, const Shape& port) {
  return without_ones(array) == without_ones(port);
}

std::optional<std::int64_t> calls_in(const Shape& array, const Shape& port) {
  if (is_one_call(array, port)) return 1;
  if (array.empty() || array.front() == 0) return std::nullopt;
  if (is_one_call(without_first(array), port)) return array.front();
  const bool holds_batches = port.size() > 1 && port.front() > 0 &&
                             without_first(array) == without_first(port) &&
                             array.front() % port.front() == 0;
  return holds_batches ? std::optional(array.front() / port.front()) : std::nullopt;
}

std::optional<std::string> advice_to_transpose(const Shape& array, const Shape& port) {
  const size_t sample_rank = port.size() - (port.size() > 2 || (port.size() == 2 && port[0] == 1));
  // A port of three axes may be an image without a batch.
  for (const size_t rank : {sample_rank, port.size()}) {
    if (rank < 2 || rank > array.size()) continue;
    for (const bool has_them_last : {true, false}) {
      std::vector<size_t> order(array.size());
      std::iota(order.begin(), order.end(), 0);
      const auto sample = order.end() - static_cast<std::ptrdiff_t>(rank);
      std::rotate(sample, has_them_last ? order.end() - 1 : sample + 1, order.end());
      Shape transposed;
      for (const size_t axis : order) transposed.push_back(array[axis]);
      if (!calls_in(transposed, port)) continue;
      const std::string how = fmt::format("numpy.transpose(x, ({}))", fmt::join(order, ", "));
      if (rank == 2) return "Its last two axes are swapped. Transpose it, with " + how;
      return fmt::format(
          "It has its channels {}, and the model takes them {}. Transpose it, with {}",
          has_them_last ? "last" : "first", has_them_last ? "first" : "last", how);
    }
  }
  return std::nullopt;
}

std::optional<size_t> longer_axis(const Shape& array, const Shape& port) {
  const Shape have = without_ones(array);
  const Shape want = without_ones(port);
  if (have.size() != want.size() || have.empty()) return std::nullopt;
  const auto [longer, shorter] = std::ranges::mismatch(have, want);
  if (longer == have.end() || *longer < *shorter) return std::nullopt;
  if (!std::equal(longer + 1, have.end(), shorter + 1)) return std::nullopt;
  return longer - have.begin();
}

std::string advice_on_shape(const Shape& array, const Shape& port, const std::string& otherwise) {
  if (const auto advice = advice_to_transpose(array, port)) return *advice;
  const std::optional<size_t> axis = longer_axis(array, port);
  if (!axis) return otherwise;
  return fmt::format("{}; or if it is one long recording, cut it into calls with --hop {}",
                     otherwise, without_ones(port)[*axis]);
}

}  // namespace strop::data
