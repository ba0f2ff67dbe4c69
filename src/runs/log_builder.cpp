#include "runs/log_builder.h"

#include "runs/lines.h"
#include "support/text.h"

namespace strop::runs {
namespace {

constexpr std::string_view kLaunchMarker = "Launch Parameters: ";

bool is_bad(Outcome outcome) {
  return outcome == Outcome::Failed || outcome == Outcome::Unfinished;
}

}  // namespace

void LogBuilder::read_output(std::string_view line) {
  if (const auto path = text_after(line, "PRINTING: ")) {
    const std::string name(trim(path->substr(path->rfind('/') + 1)));
    if (name.ends_with(".cu")) unclaimed_.push_back({.name = name});
    if (name.ends_with(".ptx") && has_unclaimed_kernels()) unclaimed_.back().ptx_file = name;
    return;
  }
  if (!has_unclaimed_kernels()) return;
  Kernel& kernel = unclaimed_.back();
  if (is_ptxas_line(line)) {
    kernel.ptxas_info.append(line).append("\n");
  } else if (kernel.launch_parameters.empty() && contains(line, kLaunchMarker)) {
    kernel.launch_parameters = trim(line.substr(line.find(kLaunchMarker)));
  }
}

void LogBuilder::open_test(std::string_view name) {
  close_test(Outcome::Unfinished);
  if (has_unclaimed_kernels()) add_test(kUngroupedTest, Outcome::Passed);
  open_name_ = name;
}

void LogBuilder::close_test(Outcome outcome) {
  if (open_name_.empty()) return;
  add_test(open_name_, outcome);
  open_name_.clear();
}

Test& LogBuilder::add_test(std::string_view name, Outcome outcome) {
  const auto [found, is_new] = entries_.try_emplace(std::string(name), Entry{log_.tests.size()});
  if (is_new) log_.tests.push_back({.name = std::string(name), .outcome = outcome});
  Entry& entry = found->second;
  Test& test = log_.tests[entry.index];
  if (is_bad(outcome)) test.outcome = outcome;

  for (Kernel& kernel : unclaimed_) {
    kernel.repetition = entry.repetitions;
    kernel.costs = gpu_costs(kernel.ptxas_info, kernel.launch_parameters);
    test.kernels.push_back(std::move(kernel));
  }
  unclaimed_.clear();
  if (name != kUngroupedTest) {
    ++entry.repetitions;
    log_.last_test = name;
  }
  return test;
}

Log LogBuilder::finish(bool is_complete) {
  close_test(Outcome::Unfinished);
  if (has_unclaimed_kernels()) add_test(kUngroupedTest, Outcome::Passed);
  log_.is_complete = is_complete;
  for (const Test& test : log_.tests) {
    if (test.outcome != Outcome::Unfinished) continue;
    log_.is_complete = false;
    log_.last_test = test.name;
  }
  return std::move(log_);
}

}  // namespace strop::runs
