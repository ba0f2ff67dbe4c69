#pragma once

#include <memory>
#include <vector>

#include "cpu/selection.h"

namespace strop::cpu {

/// The choices that one kernel runs: a single one, or a series that its provider joined. The report
/// calls this a step.
struct Stage {
  Choices choices;
  std::unique_ptr<Kernel> kernel;

  Nodes nodes() const;
};

/// Groups the choices, leaving out views. The stages have no kernels yet.
std::vector<Stage> group_into_stages(const Choices& choices);

std::unique_ptr<Kernel> prepare_kernel(const Stage& stage, Resources& resources);

}  // namespace strop::cpu
