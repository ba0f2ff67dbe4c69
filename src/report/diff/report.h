#pragma once

#include <string>

#include "diff/comparison.h"

namespace strop::report {

/// The unified diffs if `show_diffs`, then the summary. Warnings and problems are left to the
/// caller.
std::string diff_text(const diff::Comparison& comparison, bool show_diffs, bool colour);

std::string diff_json(const diff::Comparison& comparison);

struct DiffPageOptions {
  int max_diffs = 200;
  bool omit_preamble = false;
};

std::string diff_html(const diff::Comparison& comparison, const DiffPageOptions& options);

}  // namespace strop::report
