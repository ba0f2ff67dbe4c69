#pragma once

#include <vector>

#include "support/output.h"
#include "target/measurement.h"

namespace strop {

/// A model as C source.
struct Compiled {
  std::vector<OutputFile> files;
  Schedule schedule;
  std::vector<BudgetCheck> budgets;  ///< By estimate, since nothing is built.
};

}  // namespace strop
