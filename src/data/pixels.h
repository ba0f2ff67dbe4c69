#pragma once

// Turns, recolours, resizes and crops images, with the results of Pillow for 8 bits.

#include <cstdint>

#include "data/decode/image.h"
#include "data/options.h"

namespace strop::data {

/// Undoes one of EXIF's eight orientations.
Image upright(const Image& image, int orientation);

/// From four channels to gray, to three, or to four, and with `is_bgr` blue first.
Image with_channels(const Image& rgba, std::int64_t channels, bool is_bgr);

/// The filters widen when shrinking, so that every pixel counts.
Image resized(const Image& image, ImageSize size, Interpolation interpolation);

/// The middle of the image. Where `size` is the larger, black is added on both sides.
Image centred(const Image& image, ImageSize size);

}  // namespace strop::data
