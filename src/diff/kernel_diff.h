#pragma once

#include "diff/comparison.h"
#include "diff/pairing.h"

/// What comparing layers and comparing dumped kernels have in common.
namespace strop::diff {

/// With its kernels and costs but no text. `pairing` counts in the tests' kernels. A pair starts
/// as `Change::Same`.
KernelDiff start_kernel_diff(const TestDiff& test, const Pairing& pairing);

/// Whether a report shows its code.
bool is_listed(const KernelDiff& diff, const Options& options);

/// Of a kernel that is not listed, keeps only the costs that surely changed.
void add_kernel_diff(TestDiff& test, KernelDiff diff, const Options& options);

}  // namespace strop::diff
