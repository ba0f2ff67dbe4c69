#include "cortex_m/bench/toolchain.h"

#include <cstdlib>
#include <filesystem>

#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::cortex_m {
namespace {

constexpr const char* kGcc = "arm-none-eabi-gcc";
constexpr const char* kNm = "arm-none-eabi-nm";
constexpr const char* kClang = "clang-19";
constexpr const char* kInstallCompiler =
    "On Debian or Ubuntu: sudo apt-get install gcc-arm-none-eabi libnewlib-arm-none-eabi";

std::string model_compiler(const Core& core) {
  if (const char* chosen = std::getenv("STROP_ARM_CC"); chosen != nullptr && *chosen != '\0') {
    require(find_program(chosen).has_value(),
            "STROP_ARM_CC names '{}', which is not in PATH. Correct it or unset it",
            printable(chosen));
    return chosen;
  }
  return core.instruction_set == InstructionSet::Helium && find_program(kClang) ? kClang : kGcc;
}

std::string version_of(const std::string& compiler) {
  const CommandResult result = run_command({.arguments = {compiler, "-dumpversion"}});
  require(result.succeeded(), "{} does not work: {}", compiler, printable(trim(result.errors)));
  return printable(trim(result.output));
}

// clang brings no C library, so it borrows the one that gcc links.
std::string c_library_headers() {
  const std::string header = "/string.h";
  const CommandResult result =
      run_command({.arguments = {kGcc, "-xc", "-M", "-include", "string.h", "/dev/null"}});
  for (const std::string_view line : split(result.output, '\n')) {
    for (const std::string_view path : split(line, ' ')) {
      if (path.ends_with(header)) return std::string(path.substr(0, path.size() - header.size()));
    }
  }
  fail("{} has no C library. {}", kGcc, kInstallCompiler);
}

std::vector<std::string> for_core(const std::string& compiler, const Core& core) {
  std::vector<std::string> command = core.compiler_flags;
  command.insert(command.begin(), compiler);
  return command;
}

}  // namespace

Toolchain find_toolchain(const Core& core, const std::string& optimization) {
  for (const char* program : {kGcc, kNm}) {
    require(find_program(program).has_value(), "running on {} needs {}, which is not in PATH. {}",
            core.name, program, kInstallCompiler);
  }
  const std::string compiler = model_compiler(core);
  const bool is_clang = std::filesystem::path(compiler).filename().string().starts_with("clang");

  std::vector<std::string> compile = for_core(compiler, core);
  compile.insert(compile.end(),
                 {"-std=c99", optimization, "-ffunction-sections", "-fdata-sections"});
  if (is_clang) {
    compile.insert(compile.end(), {"--target=arm-none-eabi", "-fshort-enums", "-fno-unwind-tables",
                                   "-fomit-frame-pointer", "-isystem", c_library_headers()});
    if (core.has_unaligned_access) compile.emplace_back("-munaligned-access");
  }
  return {.compile_model = std::move(compile),
          .gcc = for_core(kGcc, core),
          .list_symbols = kNm,
          .description = fmt::format("{} {} {}", is_clang ? "clang" : "gcc", version_of(compiler),
                                     optimization)};
}

}  // namespace strop::cortex_m
