#pragma once

#include <unordered_set>

#include "diff/comparison.h"
#include "report/common/json.h"

namespace strop::report {

/// The page's share of the JSON report. It also does without unified diffs, which it can draw
/// from the edits, and without the lists of kernels that did not change.
struct PageSelection {
  std::unordered_set<const diff::KernelDiff*> kernels;
  bool preambles = true;
};

/// All of it if `page` is null.
Json diff_document(const diff::Comparison& comparison, const PageSelection* page);

}  // namespace strop::report
