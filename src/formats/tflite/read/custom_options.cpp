#include "formats/tflite/read/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "ir/allowance.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

// Real options take a few hundred bytes. Entries can share their contents, so the work of
// verifying them grows faster than their size.
constexpr size_t kMaxOptionBytes = 4096;

std::optional<double> number_in(const flexbuffers::Reference& value) {
  if (value.IsBool()) return value.AsBool() ? 1 : 0;
  return value.IsNumeric() ? std::optional(value.AsDouble()) : std::nullopt;
}

}  // namespace

CustomOptions::CustomOptions(const fb::Operator& op) {
  const flatbuffers::Vector<std::uint8_t>* stored = op.custom_options();
  if (stored == nullptr || stored->size() == 0) return;
  const size_t size = stored->size();
  require(size <= kMaxOptionBytes, "its options take {} bytes, and the limit is {}", size,
          kMaxOptionBytes);
  Allowance::spend(static_cast<std::int64_t>(size));

  // The copy is aligned for any number, and its zeros end a key, which the verifier does not check.
  std::vector<std::uint8_t> bytes(size + sizeof(std::uint64_t));
  std::copy_n(stored->data(), size, bytes.begin());
  constexpr std::string_view kDamaged = "its options are damaged. Convert the model again";
  std::vector<std::uint8_t> verified_parts;
  require(flexbuffers::VerifyBuffer(bytes.data(), size, &verified_parts), "{}", kDamaged);
  const flexbuffers::Reference root = flexbuffers::GetRoot(bytes.data(), size);
  require(root.IsMap(), "{}", kDamaged);
  const flexbuffers::TypedVector keys = root.AsMap().Keys();
  const flexbuffers::Vector values = root.AsMap().Values();
  require(keys.size() == values.size(), "{}", kDamaged);
  for (size_t i = 0; i < keys.size(); ++i) {
    require(numbers_.emplace(keys[i].AsKey(), number_in(values[i])).second, "{}", kDamaged);
  }
}

double CustomOptions::real(std::string_view name) const {
  const auto entry = numbers_.find(name);
  require(entry != numbers_.end(), "it lacks the option '{}'", name);
  const std::optional<double>& number = entry->second;
  require(number.has_value(), "its option '{}' is not a number", name);
  return *number;
}

std::int64_t CustomOptions::integer(std::string_view name, std::int64_t min,
                                    std::int64_t max) const {
  const double number = real(name);
  require(number == std::floor(number) && number >= static_cast<double>(min) &&
              number <= static_cast<double>(max),
          "its option '{}' is {}, and must be a whole number from {} to {}", name, number, min,
          max);
  return static_cast<std::int64_t>(number);
}

void CustomOptions::refuse_all_but(std::initializer_list<std::string_view> names) const {
  for (const auto& [name, number] : numbers_) {
    require(std::ranges::count(names, name) > 0, "its option '{:.80}' is not supported", name);
  }
}

}  // namespace strop::formats::tflite
