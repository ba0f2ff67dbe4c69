#pragma once

// The options of a custom operator, which converters store as a FlexBuffers map.

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tflite_generated.h"

namespace strop::formats::tflite {

/// A verified map from names to numbers. An operator without options has an empty one.
class CustomOptions {
 public:
  explicit CustomOptions(const fb::Operator& op);

  bool has(std::string_view name) const { return numbers_.contains(name); }

  // These fail, naming the option, if it is absent or is not such a number.
  double real(std::string_view name) const;
  std::int64_t integer(std::string_view name,
                       std::int64_t min = std::numeric_limits<std::int32_t>::min(),
                       std::int64_t max = std::numeric_limits<std::int32_t>::max()) const;
  bool truth(std::string_view name) const { return real(name) != 0; }

  /// Fails on an option that is not among `names`.
  void refuse_all_but(std::initializer_list<std::string_view> names) const;

 private:
  std::map<std::string, std::optional<double>, std::less<>> numbers_;  ///< Empty for other values.
};

}  // namespace strop::formats::tflite
