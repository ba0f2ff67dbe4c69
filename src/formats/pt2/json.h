#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strop::formats::pt2 {

/// A value in a `JsonDocument`, which must outlive it. Asking for what it is not fails.
class Json {
 public:
  using Member = std::pair<std::string_view, Json>;

  explicit Json(simdjson::dom::element element) : element_(element) {}

  bool is_null() const { return element_.is_null(); }
  bool is_text() const { return element_.is_string(); }

  /// Whether this object has the member, and it is not null.
  bool has(std::string_view key) const;
  Json operator[](std::string_view key) const;
  std::vector<Member> members() const;
  std::vector<Json> items() const;

  /// The one member of an object that stands for a union.
  Member choice() const;

  std::string text() const;
  std::int64_t integer() const;
  double real() const;
  bool flag() const;

 private:
  simdjson::dom::element element_;
};

/// JSON as Python writes it, with bare words for the floats that the standard lacks.
class JsonDocument {
 public:
  explicit JsonDocument(std::string_view text);

  Json root() const { return Json(root_); }

 private:
  simdjson::dom::parser parser_;
  simdjson::dom::element root_;
};

}  // namespace strop::formats::pt2
