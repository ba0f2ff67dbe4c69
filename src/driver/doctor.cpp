#include "driver/doctor.h"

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

}  // namespace strop::driver
