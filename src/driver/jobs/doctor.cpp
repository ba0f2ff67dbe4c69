#include "driver/jobs/doctor.h"

#include <set>

#include "driver/arrays.h"
#include "ir/builder.h"
#include "ir/ops/unary.h"
#include "support/error.h"
#include "support/os/child.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::driver {
namespace {

ProgramStatus status_of(const OutsideProgram& program) {
  constexpr double kPatienceSeconds = 30;
  ProgramStatus status = {program, find_program(program.name)};
  if (!status.path) return status;
  const CommandResult answer = run_command(
      {.arguments = {status.path->string(), "--version"}, .timeout_seconds = kPatienceSeconds});
  if (answer.succeeded()) status.version = trim(split(answer.output, '\n').front());
  return status;
}

}  // namespace

std::vector<ProgramStatus> find_outside_programs() {
  std::vector<ProgramStatus> found;
  std::set<std::string_view> seen;
  for (const TargetRow& target : all_targets()) {
    for (const OutsideProgram& program : target.programs) {
      if (seen.insert(program.name).second) found.push_back(status_of(program));
    }
  }
  found.push_back(status_of({"git", "compare", os::how_to_install("git", "git")}));
  return found;
}

std::optional<std::string> why_trial_fails(const TargetRow& target) {
  Graph graph;
  Value& input = graph.add_input("x", {DType::Float32, {4}});
  graph.add_output("y", Builder(graph).add(Unary{Unary::Kind::Tanh}, {&input}));
  const std::vector<Tensors> calls = seeded_calls(graph, 1);
  try {
    const Measurement result = target.make({})->build(std::move(graph), {})->measure(calls.front());
    const std::optional<std::string>& why_rough = result.platform.why_cycles_are_rough;
    if (!why_rough) return std::nullopt;
    return *why_rough +
           ". Models run, but their cycles are only rough. strop needs a QEMU from 7.2 to 11.1 "
           "that was built with plugins";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace strop::driver
