// An image's colours, size and layout, on its way into a port.

#include <algorithm>
#include <cmath>

#include "data/limits.h"
#include "data/pieces.h"
#include "data/pixels.h"
#include "data/scaling.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

// How one item of a port holds an image.
struct Frame {
  ImageSize size;
  std::int64_t channels = 1;
  Layout layout = Layout::ChannelsLast;
};

bool counts_colours(std::int64_t size) { return size == 1 || size == 3 || size == 4; }

// A port with one axis for all pixels tells no size, so the image must have the right one.
Frame flat_frame(const DecodedImage& decoded, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const ImageSize size = decoded.image.size;
  const std::int64_t elements = port.type.shape.empty() ? 1 : port.type.shape.back();
  const std::int64_t channels = elements / size.pixels();
  require(channels * size.pixels() == elements && counts_colours(channels),
          "it is {} x {} pixels, which do not fill {}. That shape tells no width and height, so "
          "save the images in the size that the model was trained on",
          size.width, size.height, port.text());
  require(channels == 1 || options.layout,
          "{} does not tell how it orders colours. Say so with --layout channels-last, where each "
          "pixel has its colours together, or --layout channels-first",
          port.text());
  return {size, channels, options.layout.value_or(Layout::ChannelsLast)};
}

Frame frame_for(const DecodedImage& decoded, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  Shape shape = port.type.shape;
  if (options.layout) journal.use("--layout");
  if (shape.size() < 2 || (shape.size() == 2 && shape[0] == 1)) return flat_frame(decoded, reading);
  if (shape.size() == 2) return {{shape[1], shape[0]}};
  if (shape.size() == 4) shape.erase(shape.begin());

  const bool is_image = shape.size() == 3 && port.type.elements() > 0;
  const bool may_be_first =
      is_image && counts_colours(shape[0]) && options.layout != Layout::ChannelsLast;
  const bool may_be_last =
      is_image && counts_colours(shape[2]) && options.layout != Layout::ChannelsFirst;
  require(may_be_first || may_be_last,
          "{} is no image with 1, 3 or 4 channels{}. Give its numbers as a .npy file", port.text(),
          options.layout ? " where --layout says" : "");
  require(!may_be_first || !may_be_last,
          "{} may have its channels first or last. Say which, with --layout channels-first or "
          "--layout channels-last",
          port.text());
  return may_be_first ? Frame{{shape[2], shape[1]}, shape[0], Layout::ChannelsFirst}
                      : Frame{{shape[1], shape[0]}, shape[2], Layout::ChannelsLast};
}

bool has_transparency(const Image& rgba) {
  for (size_t alpha = 3; alpha < rgba.values.size(); alpha += 4) {
    if (rgba.values[alpha] != rgba.white) return true;
  }
  return false;
}

Image recoloured(const DecodedImage& decoded, std::int64_t channels, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const bool is_bgr = options.channels == "bgr";
  if (channels > 1 && !options.channels.empty()) {
    journal.use("--channels");
    require(is_bgr || options.channels == "rgb", "an image's --channels are rgb or bgr, not '{}'",
            printable(options.channels));
  }
  if (channels < 4 && has_transparency(decoded.image)) journal.note("transparency dropped");
  if (decoded.is_gray && channels > 1) journal.note("gray repeated for each colour");
  if (!decoded.is_gray && channels == 1) journal.note("colours turned to gray");
  if (channels > 1) journal.note(std::string(is_bgr ? "BGR" : "RGB") + (channels == 4 ? "A" : ""));
  return with_channels(decoded.image, channels, is_bgr);
}

// The size before cropping or padding. Covering rounds down, as torchvision's Resize does, and
// fitting inside rounds to the nearest, as Pillow's ImageOps.pad does.
ImageSize size_to_resize_to(ImageSize from, ImageSize to, const Resizing& resizing) {
  if (resizing.kind == Resizing::Kind::Stretch) return to;
  if (resizing.kind == Resizing::Kind::ShorterSide)
    to = {resizing.shorter_side, resizing.shorter_side};
  const bool is_wider = from.width * to.height > to.width * from.height;
  if (resizing.kind != Resizing::Kind::Pad) {
    return is_wider ? ImageSize{to.height * from.width / from.height, to.height}
                    : ImageSize{to.width, to.width * from.height / from.width};
  }
  const auto side = [](std::int64_t part, std::int64_t whole, std::int64_t length) {
    const double exact =
        static_cast<double>(part) / static_cast<double>(whole) * static_cast<double>(length);
    return std::max<std::int64_t>(std::llrint(exact), 1);
  };
  return is_wider ? ImageSize{to.width, side(from.height, from.width, to.width)}
                  : ImageSize{side(from.width, from.height, to.height), to.height};
}

std::string resizing_text(ImageSize size, const Resizing& resizing, Interpolation interpolation) {
  const std::string_view filter = interpolation == Interpolation::Bilinear  ? "bilinear"
                                  : interpolation == Interpolation::Bicubic ? "bicubic"
                                                                            : "nearest";
  const std::string to = fmt::format("{} x {}", size.width, size.height);
  switch (resizing.kind) {
    case Resizing::Kind::Stretch: return fmt::format("stretched to {}, {}", to, filter);
    case Resizing::Kind::Crop:
      return fmt::format("resized to cover {}, {}, and cropped", to, filter);
    case Resizing::Kind::Pad:
      return fmt::format("resized to fit in {}, {}, and padded with black", to, filter);
    case Resizing::Kind::ShorterSide: break;
  }
  return fmt::format("shorter side resized to {}, {}, and cropped to {}", resizing.shorter_side,
                     filter, to);
}

Image fitted(Image image, ImageSize size, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  if (!options.resizing) {
    require(image.size == size,
            "it is {} x {} pixels, but {} takes {} x {}. Say how to fit it, with --resize stretch, "
            "crop or pad, or with a shorter side to crop from, as in --resize 256",
            image.size.width, image.size.height, port.text(), size.width, size.height);
    return image;
  }
  journal.use("--resize");
  journal.use("--interpolation");
  const Resizing& resizing = *options.resizing;
  const ImageSize between = size_to_resize_to(image.size, size, resizing);
  require(between.width <= kMaxPixels / std::max(between.height, image.size.height),
          "resizing it to {} x {} takes over {} pixels, which is the limit. Crop it first",
          between.width, between.height, with_commas(kMaxPixels));
  require(resizing.kind == Resizing::Kind::Pad ||
              (between.width >= size.width && between.height >= size.height),
          "--resize {} leaves {} x {} pixels, too few for {}. Give a longer side",
          resizing.shorter_side, between.width, between.height, port.text());
  if (image.size == size && between == size) return image;
  journal.note(resizing_text(size, resizing, options.interpolation));
  return centred(resized(image, between, options.interpolation), size);
}

}  // namespace

Piece piece_of_image(std::string_view file, const Reading& reading) {
  DecodedImage decoded = decode_image(file, kMaxPixels);
  if (decoded.orientation != 1) {
    reading.journal.note("turned upright, as its EXIF tag says");
    decoded.image = upright(decoded.image, decoded.orientation);
  }
  const Frame frame = frame_for(decoded, reading);
  const Image image = fitted(recoloured(decoded, frame.channels, reading), frame.size, reading);

  Numbers numbers = {.kind = Numbers::Kind::Pixels,
                     .values = {image.values.begin(), image.values.end()},
                     .channels = frame.channels,
                     .full_scale = Range{0, static_cast<double>(image.white)}};
  const bool is_planar = frame.layout == Layout::ChannelsFirst;
  if (frame.channels > 1) reading.journal.note(is_planar ? "channels first" : "channels last");
  if (is_planar) {
    numbers.channel_stride = frame.size.pixels();
    for (size_t i = 0; i < image.values.size(); ++i) {
      numbers.values[i % frame.channels * numbers.channel_stride + i / frame.channels] =
          image.values[i];
    }
  }
  return {scaled(std::move(numbers), reading)};
}

}  // namespace strop::data
