#include "data/recording.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

std::optional<Window> window_of_signal(std::int64_t channels, const Port& port) {
  const std::span<const std::int64_t> shape = port.type.shape;
  const int axis = port.signal.value().axis;
  const std::int64_t before = element_count(shape.first(axis));
  const std::int64_t after = element_count(shape.subspan(axis + 1));
  if (before == 1 && after == channels) return Window{0, channels, Layout::ChannelsLast};
  if (before == channels && after == 1) return Window{0, channels, Layout::ChannelsFirst};
  return std::nullopt;
}

Layout layout_given(const Reading& reading, std::string_view doubt) {
  require(reading.options.layout.has_value(),
          "{} {}. Say so with --layout channels-last, where each step has all its channels "
          "together, or --layout channels-first",
          reading.port.text(), doubt);
  return *reading.options.layout;
}

// `sizes` are an item's, without those of 1.
std::optional<Window> window_in(const Shape& sizes, std::int64_t channels, bool may_be_flat,
                                const Reading& reading) {
  const std::int64_t elements = element_count(sizes);
  if (elements == 0 || elements % channels != 0) return std::nullopt;
  const std::int64_t steps = elements / channels;
  if (sizes.size() <= 1) {
    if (channels == 1 || steps == 1) return Window{steps, channels};
    if (!may_be_flat) return std::nullopt;
    return Window{steps, channels, layout_given(reading, "does not tell how it orders channels")};
  }
  if (sizes.size() > 2 || std::ranges::count(sizes, channels) == 0) return std::nullopt;
  if (steps == channels) {
    return Window{steps, channels, layout_given(reading, "does not tell which axis is time")};
  }
  return Window{steps, channels,
                sizes.back() == channels ? Layout::ChannelsLast : Layout::ChannelsFirst};
}

}  // namespace

std::optional<Window> window_for(std::int64_t channels, bool may_be_flat, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const Shape& shape = port.type.shape;
  std::optional<Window> window =
      port.signal ? window_of_signal(channels, port)
                  : window_in(without_ones(shape), channels, may_be_flat, reading);
  // Only an axis for the channels shows that the first one is a batch, and not a spectrogram's.
  if (!window && !port.signal && shape.size() == 3 &&
      std::count(shape.begin() + 1, shape.end(), channels) > 0 && channels > 1) {
    window = window_in(without_ones({shape.begin() + 1, shape.end()}), channels, false, reading);
  }
  if (window && options.layout) {
    journal.use("--layout");
    require(channels == 1 || window->steps == 1 || window->layout == *options.layout,
            "{} has its {} channels on the other side than --layout says. Leave that out",
            port.text(), channels);
  }
  return window;
}

std::int64_t add_windows(std::span<const double> steps, const Window& window, bool pads_short,
                         const Reading& reading, Numbers& numbers) {
  const auto& [port, options, journal] = reading;
  const std::int64_t channels = window.channels;
  const std::int64_t length = std::ssize(steps) / channels;
  std::int64_t size = window.steps;
  if (port.signal) {
    const std::int64_t call = port.signal->steps_per_call;
    size = options.pads_remainder || length < call ? round_up(length, call) : length / call * call;
  }
  // What is expected of a model has no overlap.
  const bool hops = options.hop && !port.signal && !port.is_output;
  const std::int64_t hop = hops ? *options.hop : size;
  if (hops) journal.use("--hop");
  journal.use("--remainder");

  std::int64_t count = pads_short || options.pads_remainder ? 1 : 0;
  if (length >= size) {
    count = (length - size) / hop + 1;
    if (options.pads_remainder && (count - 1) * hop + size < length && count * hop < length)
      ++count;
  }
  const std::int64_t covered = count == 0 ? 0 : (count - 1) * hop + size;
  journal.count("steps dropped, since they fill no call",
                std::max<std::int64_t>(length - covered, 0));
  journal.count("steps of zeros added at the end", std::max<std::int64_t>(covered - length, 0));

  const size_t start = numbers.values.size();
  require_room_for(numbers.items + count, size * channels);
  numbers.items += count;
  numbers.values.resize(start + count * size * channels);
  const bool is_planar = window.layout == Layout::ChannelsFirst;
  numbers.channels = channels;
  numbers.channel_stride = is_planar ? size : 1;
  for (std::int64_t index = 0; index < count; ++index) {
    double* to = &numbers.values[start + index * size * channels];
    for (std::int64_t step = 0; step < std::min(size, length - index * hop); ++step) {
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        to[is_planar ? channel * size + step : step * channels + channel] =
            steps[(index * hop + step) * channels + channel];
      }
    }
  }
  return count;
}

void note_windows(const Window& window, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  if (!port.signal) {
    const std::int64_t hop = port.is_output ? window.steps : options.hop.value_or(window.steps);
    journal.note(fmt::format("cut into windows of {}, one every {}", counted(window.steps, "step"),
                             with_commas(hop)));
  }
  if (window.channels > 1 && window.steps != 1) {
    journal.note(window.layout == Layout::ChannelsFirst ? "channels first" : "channels last");
  }
}

Piece piece_of_windows(Numbers numbers, const Window& window, const Reading& reading) {
  note_windows(window, reading);
  std::optional<Shape> call_shape;
  if (const auto& signal = reading.port.signal) {
    call_shape = reading.port.type.shape;
    (*call_shape)[signal->axis] = std::ssize(numbers.values) / window.channels;
  }
  return {scaled(std::move(numbers), reading), {}, call_shape};
}

}  // namespace strop::data
