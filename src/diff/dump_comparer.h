#pragma once

#include <string>
#include <vector>

#include "diff/comparison.h"
#include "diff/dump.h"
#include "diff/dump_index.h"
#include "diff/pairing.h"
#include "diff/preambles.h"

namespace strop::diff {

/// Compares the kernels that nvFuser dumped. Only those that are reported are read a second time.
class DumpComparer {
 public:
  DumpComparer(const Sides<Suites>& runs, const Options& options);

  /// Fills in the test's kernels.
  void compare(TestDiff& test);

  // These come after every test has been compared.
  PreambleDiff compare_preambles() { return preambles_.compare(reader_); }
  const std::vector<std::string>& problems() const { return index_.problems(); }
  std::vector<std::string> warnings() const;

 private:
  std::vector<size_t> distinct_kernels(const runs::Test* test) const;
  std::vector<Pairing> pair_kernels(Sides<const runs::Test*> tests) const;
  bool can_compare(const TestDiff& test, const KernelDiff& diff) const;
  void judge_pair(KernelDiff& diff);
  void read_texts(KernelDiff& diff);

  Options options_;
  DumpIndex index_;
  Preambles preambles_;
  DumpReader reader_;
  std::int64_t pairs_with_one_ptx_ = 0;
  std::vector<std::string> reordered_tests_;
};

}  // namespace strop::diff
