#include "cortex_m/c/unit.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace strop::cortex_m {
namespace {

constexpr size_t kLineWidth = 100;

std::string wrapped_list(std::span<const std::string> literals) {
  std::string text;
  size_t column = kLineWidth;
  for (const std::string& literal : literals) {
    const size_t width = literal.size() + 2;
    if (column + width > kLineWidth) {
      text += "\n ";
      column = 1;
    }
    text.append(" ").append(literal).append(",");
    column += width;
  }
  return text;
}

// Drops the "* 1" and "+ 0" that filling in constants leaves at the end of a term.
std::string without_idle_terms(std::string_view code) {
  std::string result;
  for (const std::string_view whole_line : split(code, '\n')) {
    std::string line(whole_line);
    const bool is_code = line.find_first_of("\"#") == std::string::npos && !line.starts_with("/*");
    for (const std::string_view term : {" * 1", " / 1", " + 0", " - 0"}) {
      for (size_t at = line.find(term); is_code && at != std::string::npos;
           at = line.find(term, at + 1)) {
        const std::string_view rest = std::string_view(line).substr(at + term.size());
        const bool ends_term =
            rest.find_first_of(",;)]") == 0 || rest.starts_with(" + ") || rest.starts_with(" - ");
        if (ends_term) line.erase(at, term.size());
      }
    }
    result.append(line).push_back('\n');
  }
  return result;
}

constexpr std::string_view kScalarMacro =
    R"c(/* clang 19 gets some strided loops over words wrong when it vectorizes them for Helium. */
#if defined(__clang__)
#define {0} _Pragma("clang loop vectorize(disable)")
#else
#define {0}
#endif

)c";

}  // namespace

std::string c_type(DType dtype) {
  if (dtype == DType::Float32) return "float";
  return dtype == DType::Bool ? "uint8_t" : std::string(name_of(dtype)) + "_t";
}

std::string CUnit::define(std::string_view stem, std::string_view code, const Fields& fields) {
  const auto under_name = [&](std::string_view name) {
    return fill(code, fields + Fields{{"name", name},
                                      {"inline", "static " + macro_prefix_ + "_INLINE"},
                                      {"noinline", "static " + macro_prefix_ + "_NOINLINE"}});
  };
  std::string& name = name_by_content_[with_scalar_loops(indented(under_name("@")))];
  const bool is_new = name.empty();
  if (is_new) name = unused_name(stem);
  const std::string text = with_scalar_loops(indented(without_idle_terms(under_name(name)))) + "\n";
  if (is_new) definitions_ += text;
  if (names_in_excerpt_.insert(name).second) excerpt_ += text;
  return name;
}

std::string CUnit::array(std::string_view stem, const Tensor& elements) {
  std::vector<std::string> literals;
  if (elements.type().is_float()) {
    std::ranges::transform(elements.values<float>(), std::back_inserter(literals), float_literal);
  } else {
    std::ranges::transform(elements.to_integers(), std::back_inserter(literals), integer_literal);
  }
  return add_array(stem, c_type(elements.dtype()), size_of(elements.dtype()), literals);
}

std::string CUnit::words(std::string_view stem, std::span<const std::uint32_t> elements) {
  std::vector<std::string> literals;
  literals.reserve(elements.size());
  for (const std::uint32_t word : elements) literals.push_back(fmt::format("{:#010x}", word));
  return add_array(stem, "uint32_t", sizeof(std::uint32_t), literals);
}

std::string CUnit::add_array(std::string_view stem, std::string_view type,
                             std::int64_t element_bytes, std::span<const std::string> literals) {
  // C has no empty arrays.
  const std::string list = literals.empty() ? "0" : wrapped_list(literals);
  std::string& name = name_by_content_[std::string(type) + list];
  if (name.empty()) {
    name = unused_name(array_prefix_ + "_" + std::string(stem));
    arrays_ += fmt::format("static const {0} {1}[] {2}_ALIGNED {2}_WEIGHTS = {{{3}\n}};\n\n", type,
                           name, macro_prefix_, list);
    array_bytes_ += element_bytes * std::ssize(literals);
  }
  if (names_in_excerpt_.insert(name).second) {
    excerpt_ += fmt::format("static const {} {}[{}] = {{ /* digest {} */ }};\n\n", type, name,
                            literals.size(), digest_literal(list));
  }
  return name;
}

std::string CUnit::take_excerpt() {
  names_in_excerpt_.clear();
  return std::exchange(excerpt_, {});
}

std::string CUnit::with_scalar_loops(std::string function) {
  if (!keeps_word_loops_scalar_ || !may_walk_words_) return function;
  constexpr std::string_view kLoop = " for (";
  if (function.find(kLoop) == std::string::npos) return function;

  const std::string macro = macro_prefix_ + "_SCALAR";
  if (!std::exchange(has_scalar_macro_, true)) definitions_ += fmt::format(kScalarMacro, macro);
  for (size_t at = function.find(kLoop); at != std::string::npos;
       at = function.find(kLoop, at + macro.size() + kLoop.size())) {
    function.insert(at, " " + macro);
  }
  return function;
}

// The letter keeps a numbered name apart from a stem that ends in a number.
std::string CUnit::unused_name(std::string_view stem) {
  const int uses = ++uses_of_stem_[std::string(stem)];
  return names_.emplace_back(uses == 1 ? std::string(stem) : fmt::format("{}_v{}", stem, uses));
}

}  // namespace strop::cortex_m
