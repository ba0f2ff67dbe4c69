#include "data/decode/image.h"

#include <libexif/exif-data.h>
#include <spng.h>
#include <turbojpeg.h>

#include <memory>
#include <string>

#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

constexpr std::string_view kPngMark = "\x89PNG";
constexpr std::string_view kJpegMark = "\xFF\xD8\xFF";
constexpr std::int64_t kRgba = 4;

const unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

void require_within_limit(ImageSize size, std::int64_t most_pixels) {
  require(size.width > 0 && size.height > 0, "it has no pixels. Save it again");
  require(size.width <= most_pixels / size.height,
          "it is {} x {} pixels; the limit is {} in all. Scale it down", size.width, size.height,
          with_commas(most_pixels));
}

// `bytes` are a JPEG file, or an EXIF block with its header.
int orientation_in(std::string_view bytes) {
  constexpr int kLastOrientation = 8;
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(unsigned_bytes(bytes), bytes.size()), exif_data_unref);
  const ExifEntry* entry =
      exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  return orientation >= 1 && orientation <= kLastOrientation ? orientation : 1;
}

DecodedImage decode_png(std::string_view file, std::int64_t most_pixels) {
  const auto check = [](int status) {
    require(status == 0, "the PNG file is damaged or cut short ({}). Save it again",
            spng_strerror(status));
  };
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> png(spng_ctx_new(0), spng_ctx_free);
  constexpr size_t kMostMetadata = 64 << 20;
  check(spng_set_chunk_limits(png.get(), kMostMetadata, kMostMetadata));
  check(spng_set_png_buffer(png.get(), file.data(), file.size()));
  spng_ihdr header = {};
  check(spng_get_ihdr(png.get(), &header));
  const ImageSize size = {header.width, header.height};
  require_within_limit(size, most_pixels);

  const auto values_as = [&]<typename Value>(Value, int format) {
    std::vector<Value> values(size.pixels() * kRgba);
    check(spng_decode_image(png.get(), values.data(), values.size() * sizeof(Value), format,
                            SPNG_DECODE_TRNS));
    return values;
  };
  DecodedImage result = {.is_gray = header.color_type == SPNG_COLOR_TYPE_GRAYSCALE ||
                                    header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA};
  if (header.bit_depth == 16) {
    result.image = {size, kRgba, UINT16_MAX, values_as(std::uint16_t{}, SPNG_FMT_RGBA16)};
  } else {
    const std::vector<std::uint8_t> bytes = values_as(std::uint8_t{}, SPNG_FMT_RGBA8);
    result.image = {size, kRgba, UINT8_MAX, {bytes.begin(), bytes.end()}};
  }
  if (spng_exif exif = {}; spng_get_exif(png.get(), &exif) == 0) {
    using namespace std::string_literals;
    result.orientation = orientation_in("Exif\0\0"s.append(exif.data, exif.length));
  }
  return result;
}

DecodedImage decode_jpeg(std::string_view file, std::int64_t most_pixels) {
  const std::unique_ptr<void, int (*)(tjhandle)> jpeg(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status == 0) return;
    // Many cameras leave stray bytes between the parts of a file. Other warnings mean lost pixels.
    const std::string_view cause = tjGetErrorStr2(jpeg.get());
    require(tjGetErrorCode(jpeg.get()) == TJERR_WARNING && contains(cause, "extraneous bytes"),
            "the JPEG file is damaged or cut short ({}). Save it again", cause);
  };
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(jpeg.get(), unsigned_bytes(file), file.size(), &width, &height,
                            &subsampling, &colours));
  const ImageSize size = {width, height};
  require_within_limit(size, most_pixels);
  require(colours != TJCS_CMYK && colours != TJCS_YCCK, "its colours are CMYK. Save it as RGB");

  std::vector<std::uint8_t> bytes(size.pixels() * kRgba);
  check(tjDecompress2(jpeg.get(), unsigned_bytes(file), file.size(), bytes.data(), width, 0, height,
                      TJPF_RGBA, TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS));
  return {{size, kRgba, UINT8_MAX, {bytes.begin(), bytes.end()}},
          colours == TJCS_GRAY,
          orientation_in(file)};
}

}  // namespace

bool starts_as_image(std::string_view file) {
  return file.starts_with(kPngMark) || file.starts_with(kJpegMark);
}

DecodedImage decode_image(std::string_view file, std::int64_t most_pixels) {
  require(starts_as_image(file), "it is neither a PNG nor a JPEG file. Convert it to one");
  return file.starts_with(kPngMark) ? decode_png(file, most_pixels)
                                    : decode_jpeg(file, most_pixels);
}

}  // namespace strop::data
