#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "diff_asset.h"
#include "report/common/html.h"
#include "report/diff/document.h"
#include "report/diff/report.h"

namespace strop::report {
namespace {

using diff::Change;
using KernelList = std::vector<const diff::KernelDiff*>;

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(text.data()), text.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return packed;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t start = 0; start < bytes.size(); start += 3) {
    const std::string_view group = bytes.substr(start, 3);
    std::uint32_t bits = 0;
    for (size_t i = 0; i < group.size(); ++i) {
      bits |= static_cast<unsigned char>(group[i]) << (16 - 8 * i);
    }
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

// In the order in which they deserve room: an example of each cause, then the other mismatches.
KernelList kernels_of_shared_tests(const diff::Comparison& comparison) {
  KernelList examples(comparison.causes.size());
  KernelList others;
  for (const diff::TestDiff& test : comparison.tests) {
    if (test.change == Change::Added || test.change == Change::Removed) continue;
    for (const diff::KernelDiff& kernel : test.kernels) {
      if (kernel.cause && examples[*kernel.cause] == nullptr) {
        examples[*kernel.cause] = &kernel;
      } else {
        others.push_back(&kernel);
      }
    }
  }
  std::ranges::stable_partition(others,
                                [](const auto* kernel) { return kernel->cause.has_value(); });
  examples.insert(examples.end(), others.begin(), others.end());
  return examples;
}

KernelList kernels_of_other_tests(const diff::Comparison& comparison) {
  KernelList kernels;
  for (const diff::TestDiff& test : comparison.tests) {
    if (test.change != Change::Added && test.change != Change::Removed) continue;
    for (const diff::KernelDiff& kernel : test.kernels) kernels.push_back(&kernel);
  }
  return kernels;
}

std::string limit_notice(size_t limit, size_t mismatches, size_t needed) {
  if (needed <= limit) return {};
  const std::string what =
      mismatches > limit ? fmt::format("Only {} of {} mismatches are shown", limit, mismatches)
                         : "Every mismatch is shown, but not every other kernel";
  return fmt::format("{}. To show all, pass --html-max-diffs {}", what, needed);
}

}  // namespace

std::string diff_html(const diff::Comparison& comparison, const DiffPageOptions& options) {
  const auto limit = static_cast<size_t>(options.max_diffs);
  PageSelection selection = {.preambles = !options.omit_preamble};
  size_t needed = 0;
  for (const KernelList& list :
       {kernels_of_shared_tests(comparison), kernels_of_other_tests(comparison)}) {
    selection.kernels.insert(list.begin(), list.begin() + std::min(limit, list.size()));
    needed = std::max(needed, list.size());
  }
  const std::string document =
      diff_document(comparison, &selection).dump(-1, ' ', false, Json::error_handler_t::replace);
  const Json data = {{"notice", limit_notice(limit, comparison.mismatches(), needed)},
                     {"deflated", base64(deflated(document))}};

  std::string script;
  for (const char* file : {"code.js", "costs.js", "tests.js", "diff.js"}) {
    script += embedded::diff_asset(file);
  }
  const auto& [before, after] = *comparison.runs;
  return render_page({.title = fmt::format("strop diff: {} → {}", before[0].label, after[0].label),
                      .style = embedded::diff_asset("diff.css"),
                      .script = script,
                      .data = embeddable_json(data)});
}

}  // namespace strop::report
