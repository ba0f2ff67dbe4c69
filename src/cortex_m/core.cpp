#include "cortex_m/core.h"

#include "cortex_m/cortex_m.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cortex_m {

std::string_view name_of(InstructionSet instruction_set) {
  switch (instruction_set) {
    case InstructionSet::Dsp: return "dsp";
    case InstructionSet::Helium: return "helium";
    case InstructionSet::Plain: break;
  }
  return "plain";
}

std::span<const Core> all_cores() {
  static const std::vector<Core> cores = {
      {.name = "cortex-m0plus",
       .instruction_set = InstructionSet::Plain,
       .has_unaligned_access = false,
       .usual_clock_mhz = 48,
       .peak_macs_per_cycle = 0.5,
       .compiler_flags = {"-mcpu=cortex-m0plus", "-mthumb", "-mfloat-abi=soft"}},
      {.name = "cortex-m4",
       .instruction_set = InstructionSet::Dsp,
       .has_unaligned_access = true,
       .usual_clock_mhz = 120,
       .peak_macs_per_cycle = 2,
       .compiler_flags = {"-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"}},
      {.name = "cortex-m7",
       .instruction_set = InstructionSet::Dsp,
       .has_unaligned_access = true,
       .usual_clock_mhz = 480,
       .peak_macs_per_cycle = 2,
       .compiler_flags = {"-mcpu=cortex-m7", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv5-d16"}},
      {.name = "cortex-m33",
       .instruction_set = InstructionSet::Dsp,
       .has_unaligned_access = true,
       .usual_clock_mhz = 150,
       .peak_macs_per_cycle = 2,
       .compiler_flags = {"-mcpu=cortex-m33", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"}},
      {.name = "cortex-m55",
       .instruction_set = InstructionSet::Helium,
       .has_unaligned_access = true,
       .usual_clock_mhz = 400,
       .peak_macs_per_cycle = 8,
       .compiler_flags = {"-mcpu=cortex-m55", "-mthumb", "-mfloat-abi=hard"}},
  };
  return cores;
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const Core& core : all_cores()) names.emplace_back(core.name);
  return names;
}

const Core& find_core(std::string_view name) {
  for (const Core& core : all_cores()) {
    if (core.name == name) return core;
  }
  fail("there is no Cortex-M target '{}'; choose from {}", printable(name),
       join(target_names(), ", "));
}

}  // namespace strop::cortex_m
