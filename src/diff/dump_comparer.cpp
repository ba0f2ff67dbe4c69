#include "diff/dump_comparer.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "diff/kernel_diff.h"
#include "support/text.h"

namespace strop::diff {
namespace {

bool changes_order(const std::vector<Pairing>& pairings) {
  std::vector<size_t> positions;
  for (const Pairing& pairing : pairings) {
    if (pairing.before && pairing.after) positions.push_back(*pairing.before);
  }
  return !std::ranges::is_sorted(positions);
}

}  // namespace

DumpComparer::DumpComparer(const Sides<Suites>& runs, const Options& options)
    : options_(options),
      index_(runs, options.temporaries),
      preambles_(index_),
      reader_(options.temporaries) {}

void DumpComparer::compare(TestDiff& test) {
  const std::vector<Pairing> pairings = pair_kernels(test.test);
  if (changes_order(pairings)) reordered_tests_.push_back(test.name);
  for (const Pairing& pairing : pairings) {
    KernelDiff diff = start_kernel_diff(test, pairing);
    if (!can_compare(test, diff)) continue;
    if (pairing.before && pairing.after) judge_pair(diff);
    if (is_listed(diff, options_)) read_texts(diff);
    add_kernel_diff(test, std::move(diff), options_);
  }
}

std::vector<std::string> DumpComparer::warnings() const {
  std::vector<std::string> warnings;
  if (pairs_with_one_ptx_ > 0) {
    warnings.push_back(fmt::format("only one run has the PTX of {}, so it is not compared",
                                   counted(pairs_with_one_ptx_, "kernel")));
  }
  if (!reordered_tests_.empty()) {
    warnings.push_back(fmt::format("the same kernels come in another order in {}, {} first",
                                   counted(std::ssize(reordered_tests_), "test"),
                                   reordered_tests_.front()));
  }
  return warnings;
}

// A test that is repeated compiles its kernels again, and those count once.
std::vector<size_t> DumpComparer::distinct_kernels(const runs::Test* test) const {
  if (test == nullptr) return {};
  std::vector<size_t> positions;
  std::unordered_map<std::uint64_t, int> first_repetition;
  for (size_t i = 0; i < test->kernels.size(); ++i) {
    const runs::Kernel& kernel = test->kernels[i];
    const DumpSummary& summary = index_[kernel];
    const auto key = combine(summary.signature.fingerprint(), summary.ptx_fingerprint.value_or(0));
    const int first = first_repetition.try_emplace(key, kernel.repetition).first->second;
    if (first == kernel.repetition) positions.push_back(i);
  }
  return positions;
}

std::vector<Pairing> DumpComparer::pair_kernels(Sides<const runs::Test*> tests) const {
  struct Listing {
    std::vector<size_t> positions;
    std::vector<const Signature*> signatures;
    Keys fingerprints;
  };
  const auto list = [&](const runs::Test* test) {
    Listing listing = {distinct_kernels(test)};
    for (const size_t position : listing.positions) {
      listing.signatures.push_back(&index_[test->kernels[position]].signature);
      listing.fingerprints.push_back(listing.signatures.back()->fingerprint());
    }
    return listing;
  };
  const Listing before = list(tests.before);
  const Listing after = list(tests.after);
  const auto likeness = [&](Match match) {
    return before.signatures[match.before]->similarity(*after.signatures[match.after]);
  };
  std::vector<Pairing> pairings =
      pair_items(before.fingerprints, after.fingerprints, likeness, Order::Free);
  for (Pairing& pairing : pairings) {
    if (pairing.before) pairing.before = before.positions[*pairing.before];
    if (pairing.after) pairing.after = after.positions[*pairing.after];
  }
  return pairings;
}

// A kernel may be unreadable, or absent only because its test did not finish.
bool DumpComparer::can_compare(const TestDiff& test, const KernelDiff& diff) const {
  const auto is_known = [&](const runs::Test* side, const runs::Kernel* kernel) {
    if (kernel != nullptr) return index_[*kernel].problem.empty();
    return side == nullptr || side->outcome != runs::Outcome::Unfinished;
  };
  return is_known(test.test.before, diff.kernel.before) &&
         is_known(test.test.after, diff.kernel.after);
}

void DumpComparer::judge_pair(KernelDiff& diff) {
  const DumpSummary& before = index_[*diff.kernel.before];
  const DumpSummary& after = index_[*diff.kernel.after];
  const bool code_differs = before.signature.fingerprint() != after.signature.fingerprint();
  const bool have_ptx = before.ptx_fingerprint && after.ptx_fingerprint;
  const bool ptx_differs = have_ptx && before.ptx_fingerprint != after.ptx_fingerprint;
  const bool code_counts = !have_ptx || options_.inclusion != Inclusion::MismatchedPtx;
  if (ptx_differs || (code_differs && code_counts)) diff.change = Change::Changed;

  if (!have_ptx && (before.ptx_fingerprint || after.ptx_fingerprint)) ++pairs_with_one_ptx_;
  preambles_.add_pair({before.preamble_digest, after.preamble_digest}, code_differs);
}

void DumpComparer::read_texts(KernelDiff& diff) {
  const auto read = [&](const runs::Kernel* kernel) {
    return kernel != nullptr ? reader_.read(*kernel) : Dump{.ptx = Code()};
  };
  const Dump before = read(diff.kernel.before);
  const Dump after = read(diff.kernel.after);
  diff.index_type = {before.index_type, after.index_type};
  diff.code = diff_code(before.code, after.code);
  if (before.ptx && after.ptx) diff.ptx = diff_code(*before.ptx, *after.ptx);
}

}  // namespace strop::diff
