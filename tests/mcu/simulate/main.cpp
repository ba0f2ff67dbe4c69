// simulate_c FOLDER TARGET prints the cycles of FOLDER/m.c on a core or a chip, whichever target
// and release it was written for. The model has one input, which is left at zero, and one output.
//
// simulate_c FOLDER TARGET OPTIMIZATION INPUTS makes a call for each input in the file INPUTS. It
// prints the flash bytes, and for each call the instructions, the cycles and the output's first
// byte.

#include <fmt/core.h>

#include "mcu/isa/cores.h"
#include "mcu/measure/emulator.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

Core core_or_chip(const std::string& target) {
  const auto chip = std::ranges::find(all_chips(), target, &Chip::name);
  return chip == all_chips().end() ? find_core(target) : chip->with(find_core(chip->core));
}

Subject subject_in(const std::filesystem::path& folder) {
  const std::string source(MappedFile(folder / "m.c").text());
  const std::string header(MappedFile(folder / "m.h").text());
  const auto macro = [&](const std::string& name) {
    return std::stoll(std::string(text_after(header, "#define M_" + name + " ").value_or("")));
  };
  Subject subject = {.name = "m",
                     .files = {{"m.c", source}, {"m.h", header}},
                     .arena_bytes = macro("ARENA_BYTES"),
                     .arena_alignment = macro("ARENA_ALIGN"),
                     .input_bytes = {macro("INPUT_0_BYTES")},
                     .output_bytes = {macro("OUTPUT_0_BYTES")}};
  for (int step = 0; source.find(fmt::format("m_step_{}(", step)) != std::string::npos; ++step) {
    subject.step_functions.push_back(fmt::format("m_step_{}", step));
  }
  return subject;
}

std::int64_t cycles_in(const Emulation& emulation) {
  Spent total;
  for (const auto& step : emulation.spent) total += step.front();
  return total.cycles();
}

std::int64_t cycles_of(const Subject& subject, const Core& core) {
  const EmulatorJob job = {.calls = {std::string(subject.input_bytes.front(), '\0')},
                           .detail = Detail::Cycles};
  return cycles_in(emulate(subject, build_image(subject, core), core, job));
}

void print_costs(const Subject& subject, const Core& core, std::string_view inputs) {
  const FirmwareImage image = build_image(subject, core);
  fmt::print("{}\n", image.flash_bytes);
  const auto size = static_cast<size_t>(subject.input_bytes.front());
  for (size_t at = 0; at < inputs.size(); at += size) {
    const Emulation emulation =
        emulate(subject, image, core,
                {.calls = {std::string(inputs.substr(at, size))}, .detail = Detail::Cycles});
    const EmulatedCall& call = emulation.calls.front();
    fmt::print("{} {} {:d}\n", call.instructions, cycles_in(emulation),
               call.outputs.front().front());
  }
}

}  // namespace
}  // namespace strop::mcu

int main(int count, char** arguments) try {
  using namespace strop::mcu;
  if (count != 3 && count != 5) {
    throw std::invalid_argument("usage: simulate_c FOLDER TARGET [OPTIMIZATION INPUTS]");
  }
  Subject subject = subject_in(arguments[1]);
  const Core core = core_or_chip(arguments[2]);
  if (count == 3) {
    fmt::print("{}\n", cycles_of(subject, core));
  } else {
    subject.optimization = arguments[3];
    print_costs(subject, core, strop::MappedFile(arguments[4]).text());
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
