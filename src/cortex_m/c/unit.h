#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cortex_m/c/text.h"
#include "ir/tensor.h"

namespace strop::cortex_m {

/// "int8_t", "float".
std::string c_type(DType dtype);

/// Collects the definitions of one C file. Whatever is defined twice is kept once, so layers that
/// are alike share their code as long as they take their weights as arguments.
class CUnit {
 public:
  /// `macro_prefix` is "KWS" for a model named "kws".
  explicit CUnit(std::string macro_prefix) : macro_prefix_(std::move(macro_prefix)) {}

  /// Adds a function or a type, and returns its name: `stem`, numbered if that is taken. In `code`,
  /// `$name` stands for it, and `$inline` or `$noinline` for `static` with that attribute. Define
  /// what it refers to first.
  std::string define(std::string_view stem, std::string_view code, const Fields& fields = {});

  /// Adds a constant array, aligned to a word, in the weights' section, and returns its name.
  std::string array(std::string_view stem, const Tensor& elements);

  template <typename T>
  std::string array(std::string_view stem, const std::vector<T>& elements) {
    return array(stem, Tensor::of<T>({std::ssize(elements)}, elements));
  }

  /// As `array`, for data of mixed types that code walks through: little-endian `uint32_t`s.
  std::string words(std::string_view stem, std::span<const std::uint32_t> elements);

  /// From now on, loops that may walk 32-bit elements are kept from clang's vectorizer. For Helium,
  /// clang 19 can turn a strided one into a gather that advances by the wrong amount.
  void keep_word_loops_scalar() { keeps_word_loops_scalar_ = true; }

  /// Says so of the functions that follow. Until told otherwise, any may.
  void set_may_walk_words(bool may) { may_walk_words_ = may; }

  /// Goes before the stems of the arrays that follow.
  void set_array_prefix(std::string prefix) { array_prefix_ = std::move(prefix); }

  /// All that was asked for since the last call, new or not, with a digest in place of each array.
  std::string take_excerpt();

  /// `header` as in "math.h". <stdint.h> is always there.
  void include(std::string header) { headers_.insert(std::move(header)); }

  const std::set<std::string>& headers() const { return headers_; }
  const std::string& arrays() const { return arrays_; }
  const std::string& definitions() const { return definitions_; }
  const std::vector<std::string>& names() const { return names_; }  ///< Oldest first.
  std::int64_t array_bytes() const { return array_bytes_; }

 private:
  std::string unused_name(std::string_view stem);
  std::string with_scalar_loops(std::string function);
  std::string add_array(std::string_view stem, std::string_view type, std::int64_t element_bytes,
                        std::span<const std::string> literals);

  std::string macro_prefix_;
  std::set<std::string> headers_ = {"stdint.h"};
  std::string array_prefix_;
  std::string arrays_;
  std::string definitions_;
  std::vector<std::string> names_;
  std::string excerpt_;
  std::set<std::string> names_in_excerpt_;
  std::int64_t array_bytes_ = 0;
  bool keeps_word_loops_scalar_ = false;
  bool may_walk_words_ = true;
  bool has_scalar_macro_ = false;
  std::unordered_map<std::string, std::string> name_by_content_;
  std::unordered_map<std::string, int> uses_of_stem_;
};

}  // namespace strop::cortex_m
