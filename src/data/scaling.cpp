#include "data/scaling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

using Origin = Numbers::Kind;

Range stored_range_of(const TensorType& type) {
  const auto [min, max] = range_of(type.dtype);
  return {static_cast<double>(min), static_cast<double>(max)};
}

Range real_range_of(const TensorType& type) {
  const Quantization& quantization = type.quantization.value();
  const auto real = [&](double stored) {
    return quantization.scale() * (stored - quantization.zero_point());
  };
  return {real(stored_range_of(type).low), real(stored_range_of(type).high)};
}

std::string type_text(const Port& port) {
  if (!port.type.is_quantized())
    return fmt::format("{} is {}", port.text(), name_of(port.type.dtype));
  const auto [low, high] = real_range_of(port.type);
  return fmt::format("{} is {} for {:.4g} to {:.4g}", port.text(), name_of(port.type.dtype), low,
                     high);
}

// An 8-bit input that spans one of the usual ranges of pixels has a step for each pixel value.
bool spans_pixels(const TensorType& type) {
  if (!type.is_quantized()) return type.dtype == DType::UInt8;
  constexpr auto kUsualRanges = std::to_array<Range>({{0, 1}, {-1, 1}, {0, 255}, {-128, 127}});
  const Range range = real_range_of(type);
  const double slack = 1.01 * type.quantization.value().scale();
  return bits_of(type.dtype) == 8 && std::ranges::any_of(kUsualRanges, [&](Range usual) {
           return std::abs(range.low - usual.low) <= slack &&
                  std::abs(range.high - usual.high) <= slack;
         });
}

// A model that was calibrated on sound with a full scale of 1 has a range of at most about that.
bool spans_unit_sound(const TensorType& type) {
  constexpr double kLoudest = 1.5;
  const auto [low, high] = real_range_of(type);
  return low < 0 && low > -kLoudest && high > 0 && high < kLoudest;
}

struct Mapping {
  std::optional<Range> to;  ///< Where the full scale goes.
  bool is_stored = false;   ///< The results are the port's integers, and not what those stand for.
};

Mapping mapping_for_pixels(const Port& port, bool normalizes) {
  require(!normalizes,
          "--mean and --std may be meant for pixels from 0 to 1, or from 0 to 255. Add --range 0,1 "
          "or --range 0,255");
  require(spans_pixels(port.type),
          "{}, which does not tell how pixels were scaled in training. Say so with --range 0,1, "
          "--range -1,1 or --range 0,255, and if need be --mean and --std",
          type_text(port));
  return {stored_range_of(port.type), true};
}

// Some models are trained on sound from -1 to 1, and others on the integers of 16 bits.
Mapping mapping_for_sound(const Numbers& numbers, const Port& port, bool normalizes) {
  const TensorType& type = port.type;
  if (type.dtype == DType::Int16 && !type.is_quantized() && !normalizes) {
    return {Range{INT16_MIN, -INT16_MIN}, true};
  }
  const bool holds_floats = numbers.full_scale.value().high == 1;
  require(
      type.is_quantized() ? spans_unit_sound(type) && !normalizes : type.is_real() && holds_floats,
      "{}, which does not tell how sound was scaled in training. Say so with --range -1,1 or "
      "--range -32768,32768. If the model takes features and not sound, run its front end first",
      type_text(port));
  return {Range{-1, 1}};
}

// Whole numbers that fit a quantized port may be its integers, or real values that happen to be.
Mapping mapping_for_table(const Numbers& numbers, const Port& port, bool normalizes) {
  if (!port.type.is_quantized() || normalizes) return {};
  const Range stored = stored_range_of(port.type);
  const bool may_be_stored = std::ranges::all_of(numbers.values, [&](double value) {
    return value == std::floor(value) && value >= stored.low && value <= stored.high;
  });
  const Range real = real_range_of(port.type);
  require(!may_be_stored || (real.low == stored.low && real.high == stored.high),
          "it holds only whole numbers, and {}. Say whether they are real values or the quantized "
          "integers, with --numbers real or --numbers stored",
          type_text(port));
  return {};
}

Mapping mapping_for(const Numbers& numbers, const Reading& reading, bool normalizes) {
  const auto& [port, options, journal] = reading;
  const bool says_which = options.numbers_are_stored && port.type.is_quantized();
  const bool is_stored = says_which && options.numbers_are_stored == true;
  if (says_which) journal.use("--numbers");
  if (numbers.full_scale && (options.range || options.keeps_raw_range)) {
    journal.use("--range");
    return {options.range, is_stored};
  }
  if (is_stored) return {std::nullopt, true};
  switch (numbers.kind) {
    case Origin::Pixels: return mapping_for_pixels(port, normalizes);
    case Origin::Sound: return mapping_for_sound(numbers, port, normalizes);
    case Origin::Table:
      return says_which ? Mapping() : mapping_for_table(numbers, port, normalizes);
    case Origin::Array: break;
  }
  return {};
}

void map_range(Numbers& numbers, Range to, Journal& journal) {
  const Range from = numbers.full_scale.value();
  if (from.low == to.low && from.high == to.high) {
    journal.note(fmt::format("{} to {} kept", from.low, from.high));
    return;
  }
  journal.note(fmt::format("{} to {} scaled to {} to {}", from.low, from.high, to.low, to.high));
  const double gain = (to.high - to.low) / (from.high - from.low);
  const double offset = to.low - from.low * gain;
  for (double& value : numbers.values) value = value * gain + offset;
}

void normalize(Numbers& numbers, const Reading& reading) {
  const auto apply = [&](const std::string& flag, const std::vector<double>& terms,
                         std::string_view verb, auto operation) {
    if (terms.empty()) return;
    require(terms.size() == 1 || std::ssize(terms) == numbers.channels,
            "{} has {} numbers, but the data has {}. Give one, or one for each", flag, terms.size(),
            counted(numbers.channels, numbers.kind == Origin::Table ? "column" : "channel"));
    reading.journal.use(flag);
    reading.journal.note(fmt::format("{} {}", verb, fmt::join(terms, ", ")));
    for (size_t i = 0; i < numbers.values.size(); ++i) {
      numbers.values[i] =
          operation(numbers.values[i], terms[i / numbers.channel_stride % terms.size()]);
    }
  };
  apply("--mean", reading.options.mean, "less", std::minus());
  apply("--std", reading.options.deviation, "divided by", std::divides());
}

// Scaled numbers are rounded, and the top of a full scale may lie one step beyond the type.
Tensor integers_of(const Numbers& numbers, const Port& port, const Shape& shape, bool rounds) {
  constexpr double kLargestExact = 0x1p53;
  const auto [low, high] = stored_range_of(port.type);
  Tensor tensor(port.type.with_shape(shape));
  visit_dtype(port.type.dtype, [&]<typename T>(T) {
    std::ranges::transform(numbers.values, tensor.mutable_values<T>().begin(), [&](double value) {
      const double whole = std::nearbyint(value);
      const bool fits = whole >= low && whole <= high + (rounds ? 1 : 0) &&
                        (rounds || whole == value) && std::abs(whole) <= kLargestExact;
      if (!fits) {
        fail("it {} {}, which the {} of {} cannot hold. Check how it is scaled",
             rounds ? "is scaled to" : "holds", value, name_of(port.type.dtype), port.text());
      }
      return static_cast<T>(std::min(whole, high));
    });
  });
  return tensor;
}

}  // namespace

Tensor scaled(Numbers numbers, const Reading& reading) {
  const auto& [port, options, journal] = reading;
  const bool normalizes = !port.is_output && (!options.mean.empty() || !options.deviation.empty());
  const Mapping mapping = mapping_for(numbers, reading, normalizes);
  if (mapping.to) map_range(numbers, *mapping.to, journal);
  if (normalizes) normalize(numbers, reading);

  const Shape shape = {numbers.items, std::ssize(numbers.values) / numbers.items};
  if (port.type.is_quantized()) {
    const auto [low, high] = real_range_of(port.type);
    journal.note(fmt::format("taken as {} {}, which stands for {:.4g} to {:.4g}",
                             mapping.is_stored ? "the stored" : "real values for the",
                             name_of(port.type.dtype), low, high));
  }
  if (mapping.is_stored || !(port.type.is_real() || port.type.is_quantized())) {
    return integers_of(numbers, port, shape, mapping.to || normalizes);
  }
  Tensor reals({DType::Float32, shape});
  std::ranges::transform(numbers.values, reals.mutable_values<float>().begin(),
                         [](double value) { return static_cast<float>(value); });
  return reals;
}

}  // namespace strop::data
