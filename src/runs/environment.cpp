#include "runs/environment.h"

#include "support/os/processor.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::runs {
namespace {

// Empty if the program is missing or fails: a machine need not have it.
std::string output_of(std::vector<std::string> arguments,
                      const std::filesystem::path& directory = {}) {
  constexpr double kPatienceSeconds = 20;
  if (!find_program(arguments.front())) return {};
  CommandResult result = run_command({.arguments = std::move(arguments),
                                      .directory = directory,
                                      .timeout_seconds = kPatienceSeconds});
  return result.succeeded() ? std::move(result.output) : "";
}

std::string first_line(std::string_view text) {
  return std::string(trim(text.substr(0, text.find('\n'))));
}

}  // namespace

void describe_command(Run& run, std::string_view command, std::string_view variables_text) {
  run.command = command;
  run.secrets.add_command(command);
  Variables variables;
  for (const auto& [name, value] : parse_variables(variables_text)) {
    run.secrets.add_variable(name, value);
    if (!name.empty()) variables[std::string(name)] = value;
  }
  run.environment.variables = with_toolchain_values_only(variables);
}

void capture_command(Run& run, std::string_view command, const Variables& overrides) {
  Variables variables = overrides;
  variables.merge(own_variables());
  run.command = command;
  run.secrets = Secrets(variables);
  run.secrets.add_command(command);
  Environment& environment = run.environment;
  environment = {.variables = with_toolchain_values_only(variables), .cpu = os::processor_name()};
  for (const char* compiler : {"cc", "c++", "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc"}) {
    std::string version = first_line(output_of({compiler, "--version"}));
    if (!version.empty()) environment.compilers.push_back(std::move(version));
  }
}

void capture_gpus(Environment& environment) {
  environment.nvcc_version = trim(output_of({"nvcc", "--version"}));
  const std::string names = output_of({"nvidia-smi", "--query-gpu=name", "--format=csv,noheader"});
  for (const std::string_view name : lines_of(names)) environment.gpus.emplace_back(name);
}

std::optional<Commit> find_commit(const std::string& revision,
                                  const std::filesystem::path& directory) {
  const std::string text =
      output_of({"git", "log", "-1", "--no-show-signature", "--format=%H%n%s%n%an%n%ae%n%aI%n%cI",
                 "--end-of-options", revision + "^{commit}", "--"},
                directory);
  const std::vector<std::string_view> lines = lines_of(text);
  const std::vector<std::string> fields(lines.begin(), lines.end());
  if (fields.size() != 6) return std::nullopt;
  return Commit{fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]};
}

}  // namespace strop::runs
