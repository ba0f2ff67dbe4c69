#include "report/common/html.h"

#include <fmt/core.h>

#include "common_asset.h"
#include "support/text.h"

namespace strop::report {

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char character : valid_utf8(text)) {
    switch (character) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += character;
    }
  }
  return escaped;
}

std::string render_page(const Page& page) {
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}{}</style>
</head>
<body>
<main></main>
<noscript>This report needs JavaScript. <code>--json</code> writes the same data.</noscript>
<script type="application/json" id="data">{}</script>
<script>
{}{}</script>
</body>
</html>
)",
                     escape_html(page.title), embedded::common_asset("base.css"), page.style,
                     page.data, embedded::common_asset("base.js"), page.script);
}

}  // namespace strop::report
