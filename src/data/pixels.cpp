#include "data/pixels.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace strop::data {
namespace {

Image black_like(const Image& image, ImageSize size) {
  return {size, image.channels, image.white,
          std::vector<std::uint16_t>(size.pixels() * image.channels)};
}

// `source_of` gives the column and the row that a pixel comes from. Outside the image is black.
template <typename SourceOf>
Image rearranged(const Image& image, ImageSize size, const SourceOf& source_of) {
  Image result = black_like(image, size);
  std::uint16_t* to = result.values.data();
  for (std::int64_t y = 0; y < size.height; ++y) {
    for (std::int64_t x = 0; x < size.width; ++x, to += image.channels) {
      const auto [column, row] = source_of(x, y);
      if (column < 0 || column >= image.size.width || row < 0 || row >= image.size.height) continue;
      std::copy_n(&image.values[(row * image.size.width + column) * image.channels], image.channels,
                  to);
    }
  }
  return result;
}

// Pillow's weights have this many bits after the point.
constexpr int kWeightBits = 22;

// The pixels along one axis that make one of the result.
struct Taps {
  std::int64_t first = 0;
  std::vector<std::int64_t> weights;
};

double filter_weight(double distance, Interpolation interpolation) {
  constexpr double kSharpness = -0.5;
  const double x = std::abs(distance);
  if (interpolation == Interpolation::Bilinear) return std::max(1 - x, 0.0);
  if (x < 1) return ((kSharpness + 2) * x - (kSharpness + 3)) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * kSharpness : 0;
}

std::vector<Taps> taps_for(std::int64_t from, std::int64_t to, Interpolation interpolation) {
  const double scale = static_cast<double>(from) / static_cast<double>(to);
  std::vector<Taps> all(to);
  if (interpolation == Interpolation::Nearest) {
    // Pillow adds the step up, which decides where a centre falls between two pixels.
    double centre = scale / 2;
    for (Taps& taps : all) {
      taps = {std::min(static_cast<std::int64_t>(centre), from - 1), {1 << kWeightBits}};
      centre += scale;
    }
    return all;
  }
  const double stretch = std::max(scale, 1.0);
  const double reach = stretch * (interpolation == Interpolation::Bilinear ? 1 : 2);
  const auto edge_at = [&](double place) {
    return std::clamp<std::int64_t>(std::llround(place), 0, from);
  };
  for (std::int64_t i = 0; i < to; ++i) {
    const double centre = (static_cast<double>(i) + 0.5) * scale;
    all[i].first = edge_at(centre - reach);
    std::vector<double> weights;
    for (std::int64_t tap = all[i].first; tap < edge_at(centre + reach); ++tap) {
      weights.push_back(
          filter_weight((static_cast<double>(tap) - centre + 0.5) / stretch, interpolation));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (const double weight : weights) {
      all[i].weights.push_back(std::llround(std::ldexp(weight / total, kWeightBits)));
    }
  }
  return all;
}

// `size` differs from the image's along one axis at most.
Image resized_along_one_axis(const Image& image, ImageSize size, Interpolation interpolation) {
  if (size == image.size) return image;
  const bool is_across = size.width != image.size.width;
  const std::int64_t length = is_across ? image.size.width : image.size.height;
  const std::int64_t lines = is_across ? size.height : 1;
  const std::int64_t stride = image.channels * (is_across ? 1 : size.width);
  const std::vector<Taps> all =
      taps_for(length, is_across ? size.width : size.height, interpolation);

  Image result = black_like(image, size);
  std::uint16_t* to = result.values.data();
  for (std::int64_t line = 0; line < lines; ++line) {
    for (const auto& [first, weights] : all) {
      for (std::int64_t offset = 0; offset < stride; ++offset) {
        const std::uint16_t* from = &image.values[(line * length + first) * stride + offset];
        std::int64_t sum = 1 << (kWeightBits - 1);
        for (size_t tap = 0; tap < weights.size(); ++tap) sum += weights[tap] * from[tap * stride];
        *to++ = std::clamp<std::int64_t>(sum >> kWeightBits, 0, image.white);
      }
    }
  }
  return result;
}

// ITU-R 601's weights, in 16 bits.
std::uint16_t luma_of(const std::uint16_t* rgb) {
  return (19595U * rgb[0] + 38470U * rgb[1] + 7471U * rgb[2] + 0x8000U) >> 16;
}

}  // namespace

Image upright(const Image& image, int orientation) {
  const bool transposes = orientation >= 5;
  const bool mirrors_columns =
      orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
  const bool mirrors_rows =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const ImageSize old = image.size;
  return rearranged(image, transposes ? ImageSize{old.height, old.width} : old,
                    [&](std::int64_t x, std::int64_t y) {
                      if (transposes) std::swap(x, y);
                      return std::pair(mirrors_columns ? old.width - 1 - x : x,
                                       mirrors_rows ? old.height - 1 - y : y);
                    });
}

Image with_channels(const Image& rgba, std::int64_t channels, bool is_bgr) {
  Image result = {rgba.size, channels, rgba.white,
                  std::vector<std::uint16_t>(rgba.size.pixels() * channels)};
  for (std::int64_t pixel = 0; pixel < rgba.size.pixels(); ++pixel) {
    const std::uint16_t* from = &rgba.values[pixel * rgba.channels];
    std::uint16_t* to = &result.values[pixel * channels];
    if (channels == 1) {
      *to = luma_of(from);
    } else {
      std::copy_n(from, channels, to);
      if (is_bgr) std::swap(to[0], to[2]);
    }
  }
  return result;
}

Image resized(const Image& image, ImageSize size, Interpolation interpolation) {
  // Each pass rounds, so their order shows. Pillow goes down first where that saves much work.
  const ImageSize old = image.size;
  const bool is_down_first =
      old.height - size.height > std::max<std::int64_t>(2 * (old.width - size.width), 0);
  const ImageSize between =
      is_down_first ? ImageSize{old.width, size.height} : ImageSize{size.width, old.height};
  return resized_along_one_axis(resized_along_one_axis(image, between, interpolation), size,
                                interpolation);
}

Image centred(const Image& image, ImageSize size) {
  // An odd margin is split as Python's round does it, towards the even number.
  const auto margin = [](std::int64_t from, std::int64_t to) {
    return static_cast<std::int64_t>(std::nearbyint(static_cast<double>(from - to) / 2));
  };
  const std::int64_t left = margin(image.size.width, size.width);
  const std::int64_t top = margin(image.size.height, size.height);
  return rearranged(image, size,
                    [&](std::int64_t x, std::int64_t y) { return std::pair(x + left, y + top); });
}

}  // namespace strop::data
