#include "formats/npy/npy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "formats/common/half_float.h"
#include "formats/npy/header.h"
#include "support/encoding.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace strop::formats {
namespace {

template <typename Stored>
Stored load(const char* bytes) {
  Stored stored;
  std::memcpy(&stored, bytes, sizeof(stored));
  return stored;
}

template <typename Stored, typename Held>
void convert_element(const char* from, std::byte* to) {
  const auto stored = load<Stored>(from);
  if constexpr (std::is_same_v<Stored, std::uint64_t>) {
    require(stored <= std::numeric_limits<Held>::max(), "the element {} is outside int64", stored);
  }
  const auto held = static_cast<Held>(stored);
  std::memcpy(to, &held, sizeof(held));
}

void convert_float16(const char* from, std::byte* to) {
  const float real = from_float16(load<std::uint16_t>(from));
  std::memcpy(to, &real, sizeof(real));
}

struct ElementFormat {
  std::string_view code;  ///< Kind and size in bytes.
  DType dtype;
  void (*convert)(const char* from, std::byte* to) = nullptr;  ///< Null: the bytes stay.

  std::int64_t size() const { return code[1] - '0'; }
};

// The first format of each type is the one written.
constexpr auto kElementFormats = std::to_array<ElementFormat>({
    {"f4", DType::Float32},
    {"i1", DType::Int8},
    {"u1", DType::UInt8},
    {"i2", DType::Int16},
    {"i4", DType::Int32},
    {"i8", DType::Int64},
    {"b1", DType::Bool, convert_element<std::uint8_t, bool>},
    {"f2", DType::Float32, convert_float16},
    {"f8", DType::Float32, convert_element<double, float>},
    {"u2", DType::Int64, convert_element<std::uint16_t, std::int64_t>},
    {"u4", DType::Int64, convert_element<std::uint32_t, std::int64_t>},
    {"u8", DType::Int64, convert_element<std::uint64_t, std::int64_t>},
});

const ElementFormat& element_format(std::string_view code) {
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  require(
      code != "O",
      "its elements are Python objects, not real numbers, and strop never unpickles. Convert it "
      "with astype(numpy.float32), or labels with astype(str)");
  const auto* format = std::ranges::find(kElementFormats, code, &ElementFormat::code);
  require(format != kElementFormats.end(),
          "its elements are of type '{}', not real numbers. Convert it with astype(numpy.float32)",
          code);
  return *format;
}

/// Where the element that is `index`-th in row-major order lies in column-major order.
std::int64_t column_major_index(std::int64_t index, const Shape& shape) {
  std::int64_t result = 0;
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) {
    result = result * *size + index % *size;
    index /= *size;
  }
  return result;
}

}  // namespace

Tensor decode_elements(const NpyHeader& header, std::string_view elements) {
  const ElementFormat& format = element_format(header.element_code);
  const TensorType type = {format.dtype, header.shape};
  validate(type);
  const std::int64_t count = type.elements();
  require(std::ssize(elements) >= count * format.size(),
          "it is cut short: the shape {} needs {} bytes, but {} follow. Save it again",
          to_string(type.shape), count * format.size(), elements.size());

  const bool big_endian = header.element_code.starts_with('>');
  if (format.convert == nullptr && !big_endian && !header.fortran_order) {
    return Tensor::copy_of(type, std::as_bytes(std::span(elements).first(type.bytes())));
  }
  Tensor tensor(type);
  std::byte* to = tensor.mutable_bytes().data();
  for (std::int64_t i = 0; i < count; ++i, to += size_of(type.dtype)) {
    const std::int64_t position = header.fortran_order ? column_major_index(i, type.shape) : i;
    std::string element(elements.substr(position * format.size(), format.size()));
    if (big_endian) std::ranges::reverse(element);
    if (format.convert != nullptr) {
      format.convert(element.data(), to);
    } else {
      std::memcpy(to, element.data(), element.size());
    }
  }
  return tensor;
}

Tensor decode_npy(std::string_view file) {
  const NpyHeader header = take_npy_header(file);
  return decode_elements(header, file);
}

std::optional<std::vector<std::string>> decode_texts(std::string_view file) {
  const NpyHeader header = take_npy_header(file);
  const std::string_view code = header.element_code;
  const bool is_unicode = code.starts_with("<U");
  if (!is_unicode && !code.starts_with("|S")) return std::nullopt;
  const std::int64_t width = parse_count(code.substr(2)).value_or(0) * (is_unicode ? 4 : 1);
  const Shape& shape = header.shape;
  require(width > 0 && !shape.empty() &&
              std::count(shape.begin() + 1, shape.end(), 1) + 1 == std::ssize(shape),
          "its strings have the shape {}. Save one for each sample", to_string(shape));
  require(shape.front() <= std::ssize(file) / width, "it is cut short. Save it again");

  std::vector<std::string> texts;
  for (std::int64_t i = 0; i < shape.front(); ++i) {
    std::string text(file.substr(i * width, width));
    if (is_unicode) {
      std::u32string characters(width / 4, 0);
      std::memcpy(characters.data(), text.data(), text.size());
      text = utf8_from_utf32(characters);
    }
    texts.push_back(text.substr(0, text.find('\0')));
  }
  return texts;
}

Tensor read_npy(const std::filesystem::path& path) {
  const MappedFile file(path);
  return with_context(path.string(), [&] { return decode_npy(file.text()); });
}

std::string encode_npy(const Tensor& tensor) {
  const auto* format = std::ranges::find(kElementFormats, tensor.dtype(), &ElementFormat::dtype);
  const std::string code = fmt::format("{}{}", format->size() == 1 ? '|' : '<', format->code);
  const std::span<const std::byte> bytes = tensor.bytes();
  return encode_npy_header(code, tensor.shape())
      .append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

}  // namespace strop::formats
