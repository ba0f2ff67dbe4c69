#include <algorithm>

#include "formats/lowering/formulas.h"
#include "formats/lowering/indexing.h"
#include "formats/lowering/spatial.h"
#include "formats/onnx/operators/operators.h"
#include "support/arithmetic.h"

namespace strop::formats::onnx {
namespace {

Term average_pool(Call& call) {
  const Term x = call.input();
  PoolEdges edges = {call.flag("ceil_mode"), call.flag("count_include_pad")};
  // onnxruntime's older kernel then divides by the whole window, even one larger than the input.
  edges.count_overhang = edges.count_padding && !edges.ceil_mode && call.opset() < 19;
  const Pool op = pool_as_told(call, x, Pool::Kind::Average);
  const Term result = pool(x, op, edges);
  const bool is_dilated_volume =
      op.window.size() == 3 &&
      std::ranges::any_of(op.window, [](const WindowAxis& axis) { return axis.dilation > 1; });
  if (is_dilated_volume && edges.count_padding && edges.ceil_mode &&
      result.shape() != pool(x, op, {}).shape()) {
    refuse(
        "onnxruntime and ONNX's own tests disagree on the divisor of the window that ceil_mode "
        "adds in 3-D with dilations. Give it pads instead of ceil_mode");
  }
  return result;
}

// What each tap of each window reads, as [windows,taps]. In place of padding it reads the nearest
// tap that is inside, which cannot change which one wins.
Tensor tap_positions(const WindowAxis& axis, std::int64_t size, std::int64_t windows,
                     std::int64_t taps) {
  Tensor positions({DType::Int64, {windows, taps}});
  auto position = positions.mutable_values<std::int64_t>().begin();
  for (std::int64_t window = 0; window < windows; ++window) {
    const std::int64_t start = window * axis.stride - axis.pad_before;
    const std::int64_t first = ceil_div(std::max<std::int64_t>(-start, 0), axis.dilation);
    const std::int64_t last = (size - 1 - start) / axis.dilation;
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      *position++ = start + std::min(std::max(tap, first), last) * axis.dilation;
    }
  }
  return positions;
}

// Where in all of x each maximum lies.
Term positions_of_maxima(Call& call, Term x, const Pool& op, const Shape& pooled) {
  const bool is_column_major = call.flag("storage_order");
  const int count = x.rank() - 2;
  const Shape strides = strides_of(x.shape());
  Term read = call.emitter().integers({}, {0});
  Term reported = read;
  std::int64_t column_stride = 1;
  for (int i = 0; i < count; ++i) {
    Shape shape(2 * op.kernel.size(), 1);
    shape[i] = pooled[i + 2];
    shape[count + i] = op.kernel[i];
    const Term along = call.emitter().constant(
        tap_positions(op.window[i], x.size(i + 2), shape[i], op.kernel[i]).reshaped(shape));
    read = read + along * static_cast<double>(strides[i + 2]);
    reported = reported + along * static_cast<double>(column_stride);
    column_stride *= x.size(i + 2);
  }

  const Shape by_window = {-1, element_count(op.kernel)};
  const Term planes = x.reshape({-1, strides[1]});
  const Term winners =
      planes.apply(Gather{1}, {read.reshape(by_window)}).apply(ArgReduce{ArgReduce::Kind::Max, 2});
  const Term table = (is_column_major ? reported : read).reshape(by_window);
  const Term in_plane = index_axes(table, 0, {counting_to(call.emitter(), table.size(0)), winners});
  const Term starts = counting_to(call.emitter(), planes.size(0)) * static_cast<double>(strides[1]);
  return (in_plane + starts.unsqueeze(1)).reshape(pooled);
}

Terms max_pool(Call& call) {
  call.ignore({"storage_order"});  // It matters only to the second result.
  const Term x = call.quantized_input(0);
  const Pool op = pool_as_told(call, x, Pool::Kind::Max);
  const Term maxima = pool(x, op, {call.flag("ceil_mode")});
  if (call.result_count() == 1) return {maxima};
  return {maxima, positions_of_maxima(call, call.input(), op, maxima.shape())};
}

double order_of(Call& call) {
  const std::int64_t order = call.integer("p", 2);
  require(order > 0, "its p is {}", order);
  return static_cast<double>(order);
}

Term norm_pool(Call& call) {
  const Term x = call.input();
  const double order = order_of(call);
  const Pool op = pool_as_told(call, x, Pool::Kind::Average);
  const Term powers = x.apply(Unary::Kind::Abs).apply(Binary::Kind::Pow, order);
  const Term means = pool(powers, op, {call.flag("ceil_mode"), true, true});
  const Term sums = means * static_cast<double>(element_count(op.kernel));
  return sums.apply(Binary::Kind::Pow, 1 / order);
}

Term global_norm_pool(Call& call) {
  const Term x = call.input();
  return vector_norm(x, order_of(call), x.axes_from(2), true);
}

template <Pool::Kind Kind>
Term global_pool(Call& call) {
  const Term x = call.input();
  return adaptive_pool(x, Kind, Shape(x.axes_from(2).size(), 1));
}

constexpr auto kPoolingOperators = std::to_array<OnnxOperator>({
    {"AveragePool", average_pool},
    {"GlobalAveragePool", global_pool<Pool::Kind::Average>},
    {"GlobalLpPool", global_norm_pool},
    {"GlobalMaxPool", global_pool<Pool::Kind::Max>},
    {"LpPool", norm_pool},
    {"MaxPool", max_pool},
});

}  // namespace

OnnxFamily pooling_operators() { return kPoolingOperators; }

}  // namespace strop::formats::onnx
