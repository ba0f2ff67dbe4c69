#pragma once

// Cuts a recording into the windows that a port takes: sound, or a table of time steps.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/reading.h"
#include "data/scaling.h"

namespace strop::data {

/// How one item of a port holds a recording.
struct Window {
  std::int64_t steps = 0;  ///< Zero for a streamed model, which takes the recording whole.
  std::int64_t channels = 1;
  Layout layout = Layout::ChannelsLast;
};

/// None if the port's shape has no place for so many channels. With `may_be_flat`, one axis may
/// hold all channels of all steps. Fails if only --layout could tell where they go.
std::optional<Window> window_for(std::int64_t channels, bool may_be_flat, const Reading& reading);

/// The windows of `steps`, in which the channels of a step lie together, appended to `numbers`.
/// Returns how many there are. A recording that fills no window is padded if `pads_short`, and
/// otherwise gives none.
std::int64_t add_windows(std::span<const double> steps, const Window& window, bool pads_short,
                         const Reading& reading, Numbers& numbers);

void note_windows(const Window& window, const Reading& reading);

/// Notes and scales the windows. For a streamed model, the piece has the shape of the whole signal.
Piece piece_of_windows(Numbers numbers, const Window& window, const Reading& reading);

}  // namespace strop::data
