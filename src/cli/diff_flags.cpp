#include "cli/diff_flags.h"

#include <array>
#include <future>

#include "cli/outputs.h"
#include "driver/diff.h"
#include "support/error.h"
#include "support/output.h"

namespace strop::cli {
namespace {

constexpr auto kInclusions = std::to_array<std::pair<std::string_view, diff::Inclusion>>({
    {"mismatched_cuda_or_ptx", diff::Inclusion::MismatchedCudaOrPtx},
    {"mismatched_ptx", diff::Inclusion::MismatchedPtx},
    {"all", diff::Inclusion::All},
});

}  // namespace

void DiffFlags::add_to(Options& options, const std::string& html_names) {
  std::vector<std::string> inclusions;
  inclusions.reserve(kInclusions.size());
  for (const auto& [name, inclusion] : kInclusions) inclusions.emplace_back(name);
  const Options own = {
      {html_names, &html_, "FILE", "Write the report as one HTML file"},
      {"--json", &json_, "FILE", "Write the report as JSON; - is standard output"},
      {"--hide-diffs,--no-print-diff", &hide_diffs_, "", "Print only the summary"},
      {"--hide-env", &hide_environment_, "", "Leave environment variables out of every report"},
      {"--exact", &exact_, "", "Count renumbered temporaries as differences"},
      {"--html-max-diffs", &page_.max_diffs, "N",
       "Show at most N mismatches in the HTML. Default 200"},
      {"--html-omit-preamble", &page_.omit_preamble, "", "Leave the preambles out of the HTML"},
      {"-i,--kernel-inclusion-criterion", &inclusion_, "WHICH",
       "The kernels to report. The first is the default", inclusions},
  };
  options.insert(options.end(), own.begin(), own.end());
}

// Side by side, since for a large run they take as long as comparing does.
void DiffFlags::write_reports(const diff::Comparison& comparison) const {
  std::future<std::string> page;
  if (!html_.empty()) page = std::async([&] { return report::diff_html(comparison, page_); });
  std::vector<OutputFile> files;
  if (!json_.empty()) files.push_back({json_, report::diff_json(comparison)});
  if (page.valid()) files.push_back({html_, page.get()});
  write_files(files);
}

int DiffFlags::run(const std::function<diff::Comparison(const diff::Options&)>& compare) const {
  require(page_.max_diffs >= 0, "--html-max-diffs is {}. Give 0 or more", page_.max_diffs);
  const Outputs outputs({html_, json_});
  diff::Options options = {.hide_environment = hide_environment_};
  if (exact_) options.temporaries = diff::Temporaries::Exact;
  for (const auto& [name, inclusion] : kInclusions) {
    if (name == inclusion_) options.inclusion = inclusion;
  }

  const diff::Comparison comparison = compare(options);
  write_reports(comparison);
  outputs.print(report::diff_text(comparison, !hide_diffs_, outputs.colour()));
  for (const std::string& warning : comparison.warnings) warn(warning);
  driver::require_complete(comparison);
  return comparison.differs() ? kExitDifference : kExitSuccess;
}

}  // namespace strop::cli
