#pragma once

#include <string>
#include <string_view>

namespace strop::report {

std::string escape_html(std::string_view text);

/// A page that is drawn by its script, into `<main>`.
struct Page {
  std::string_view title;   ///< Plain text.
  std::string_view style;   ///< Follows base.css.
  std::string_view script;  ///< Follows base.js.
  std::string_view data;    ///< From `embeddable_json`; the script gets it from `pageData()`.
};

/// One file, whose security policy forbids every request.
std::string render_page(const Page& page);

}  // namespace strop::report
