// An array, on its way into a port. It has the port's layout, so only its length and scale change.

#include <algorithm>

#include "data/array_shapes.h"
#include "data/pieces.h"
#include "data/recording.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

std::optional<Range> full_scale_of(DType dtype) {
  if (dtype == DType::UInt8) return Range{0, UINT8_MAX};
  if (dtype == DType::Int16) return Range{INT16_MIN, -INT16_MIN};
  return std::nullopt;
}

// A port's own integers are ready for it. So are floats where --range is given, since that is then
// meant for other data.
bool is_to_be_scaled(const Tensor& array, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  if (port.is_output || (array.dtype() == port.type.dtype && !port.type.is_real())) return false;
  if (options.range || options.keeps_raw_range) return full_scale_of(array.dtype()).has_value();
  return !options.mean.empty() || !options.deviation.empty();
}

std::vector<double> doubles_of(const Tensor& array) {
  return visit_dtype(array.dtype(), [&]<typename T>(T) {
    const std::span<const T> values = array.values<T>();
    return std::vector<double>(values.begin(), values.end());
  });
}

// The axis that --mean and --std run along is the one with as many elements.
void find_channels(Numbers& numbers, const Shape& shape, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const auto count = std::max(std::ssize(options.mean), std::ssize(options.deviation));
  if (count <= 1) return;
  const auto axes = std::ranges::count(shape, count);
  require(axes > 0, "--mean and --std have {} numbers, but {} has no axis of that size. Give one",
          count, port.text());
  require(axes == 1 || options.layout,
          "{} has several axes of {}. Say which --mean and --std run along, with --layout "
          "channels-first or --layout channels-last",
          port.text(), count);
  if (options.layout) journal.use("--layout");
  const auto axis = options.layout == Layout::ChannelsFirst
                        ? std::ranges::find(shape, count) - shape.begin()
                        : shape.rend() - std::find(shape.rbegin(), shape.rend(), count) - 1;
  numbers.channels = count;
  numbers.channel_stride = strides_of(shape)[axis];
}

// Time is the array's one longer axis, and the channels lie before it or behind it.
Tensor windows_of_array(const Tensor& array, size_t axis, const Reading& reading) {
  const Shape sizes = without_ones(array.shape());
  const std::int64_t before = element_count(std::span(sizes).first(axis));
  const std::int64_t after = element_count(std::span(sizes).subspan(axis + 1));
  require(before == 1 || after == 1,
          "--hop cuts along an array's first or last axis, but its time is between others. Stack "
          "the windows on a new first axis");
  const Window window = {without_ones(reading.port.type.shape)[axis], before * after,
                         before > 1 ? Layout::ChannelsFirst : Layout::ChannelsLast};
  const std::vector<double> values = doubles_of(array);
  std::vector<double> steps = values;
  for (std::int64_t i = 0; before > 1 && i < std::ssize(values); ++i) {
    steps[i % sizes[axis] * before + i / sizes[axis]] = values[i];
  }
  Numbers numbers = {.items = 0};
  add_windows(steps, window, false, reading, numbers);
  note_windows(window, reading);

  Shape shape = reading.port.type.shape;
  shape.insert(shape.begin(), numbers.items);
  Tensor windows({array.dtype(), shape});
  visit_dtype(array.dtype(), [&]<typename T>(T) {
    std::ranges::transform(numbers.values, windows.mutable_values<T>().begin(), [](double value) {
      if constexpr (std::is_same_v<T, std::int64_t>) {
        require(std::abs(value) < 0x1p53, "--hop takes integers below 2^53. Stack the windows");
      }
      return static_cast<T>(value);
    });
  });
  return windows;
}

}  // namespace

Piece piece_of_array(const Tensor& array, const Port& port) {
  const Shape& shape = port.type.shape;
  if (port.signal) return {array.reshaped({1, array.type().elements()}), {}, array.shape()};
  std::optional<std::int64_t> items = calls_in(array.shape(), shape);
  // Entries of a batch may lie in a file each.
  if (!items && shape.size() > 1 && is_one_call(array.shape(), {shape.begin() + 1, shape.end()})) {
    items = 1;
  }
  require(items.has_value(), "its shape is {}, which does not fit {}. {}", to_string(array.shape()),
          port.text(), advice_on_shape(array.shape(), shape, "Save it in that shape"));
  return {array.reshaped({*items, array.type().elements() / *items})};
}

std::optional<Piece> changed_array(const Tensor& array, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  if (array.type().elements() == 0) return std::nullopt;
  const std::optional<size_t> time_axis = options.hop && !port.signal && !port.is_output
                                              ? longer_axis(array.shape(), port.type.shape)
                                              : std::nullopt;
  const bool scales = is_to_be_scaled(array, reading);
  if (!scales && !port.is_output &&
      (options.range || !options.mean.empty() || !options.deviation.empty())) {
    journal.note("an array that is ready for the model, so not scaled");
  }
  if (!time_axis && !scales) return std::nullopt;

  Piece piece =
      piece_of_array(time_axis ? windows_of_array(array, *time_axis, reading) : array, port);
  if (!scales) return piece;
  require_room_for(1, piece.values.type().elements());
  Numbers numbers = {.kind = Numbers::Kind::Array,
                     .items = piece.items(),
                     .values = doubles_of(piece.values),
                     .full_scale = full_scale_of(array.dtype())};
  find_channels(numbers, piece.call_shape.value_or(port.type.shape), reading);
  piece.values = scaled(std::move(numbers), reading);
  return piece;
}

}  // namespace strop::data
