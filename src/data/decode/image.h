#pragma once

// PNG and JPEG files, through libspng, TurboJPEG and libexif.

#include <cstdint>
#include <string_view>
#include <vector>

namespace strop::data {

struct ImageSize {
  std::int64_t width = 0;
  std::int64_t height = 0;

  std::int64_t pixels() const { return width * height; }
  bool operator==(const ImageSize&) const = default;
};

struct Image {
  ImageSize size;
  std::int64_t channels = 0;
  std::uint16_t white = 0;            ///< 255 or 65535.
  std::vector<std::uint16_t> values;  ///< Row by row, with the channels of a pixel together.
};

/// Always red, green, blue and alpha, whatever the file stores. No gamma or profile is applied.
struct DecodedImage {
  Image image;
  bool is_gray = false;
  int orientation = 1;  ///< EXIF's, from 1 to 8. It is yet to be applied.
};

bool starts_as_image(std::string_view file);

DecodedImage decode_image(std::string_view file, std::int64_t most_pixels);

}  // namespace strop::data
