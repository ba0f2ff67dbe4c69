#include "driver/doctor.h"

#include "cortex_m/cortex_m.h"
#include "driver/arrays.h"
#include "ir/builder.h"
#include "ir/ops/unary.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::driver {

std::vector<OutsideProgram> find_outside_programs() {
  constexpr double kPatienceSeconds = 30;
  std::vector<OutsideProgram> programs = {
      {"arm-none-eabi-gcc", "bench and run on Cortex-M",
       "sudo apt-get install gcc-arm-none-eabi libnewlib-arm-none-eabi"},
      {"qemu-system-arm", "bench and run on Cortex-M", "sudo apt-get install qemu-system-arm"},
      {"clang-19", "better code for cortex-m55 (optional)", "sudo apt-get install clang-19"},
      {"vela", "bench --target ethos-u55", "pip install ethos-u-vela"},
      {"git", "compare", "sudo apt-get install git"},
  };
  for (OutsideProgram& program : programs) {
    program.path = find_program(program.name);
    if (!program.path) continue;
    const CommandResult answer = run_command(
        {.arguments = {program.path->string(), "--version"}, .timeout_seconds = kPatienceSeconds});
    if (answer.succeeded()) program.version = trim(split(answer.output, '\n').front());
  }
  return programs;
}

std::optional<std::string> why_trial_fails(const std::string& target) {
  Graph graph;
  Value& input = graph.add_input("x", {DType::Float32, {4}});
  graph.add_output("y", Builder(graph).add(Unary{Unary::Kind::Tanh}, {&input}));
  const std::vector<Tensors> calls = seeded_calls(graph, 1);
  try {
    cortex_m::make_target({.target = target})
        ->build(std::move(graph))
        ->run(calls, Capture::Outputs);
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace strop::driver
