#include "mcu/measure/toolchain.h"

#include <filesystem>

#include "support/error.h"
#include "support/os/child.h"
#include "support/os/environment.h"
#include "support/process.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

constexpr const char* kClang = "clang-19";

std::string how_to_install(const Toolchain& toolchain) {
  return "To get it: " + os::how_to_install(toolchain.gcc(), toolchain.packages);
}

std::vector<std::string> command_line(const std::string& program, std::vector<std::string> flags,
                                      const std::vector<std::string>& more = {}) {
  flags.insert(flags.begin(), program);
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

std::optional<std::string> users_compiler(const Toolchain& toolchain) {
  const std::optional<std::string> chosen = os::variable(std::string(toolchain.variable));
  return chosen != "" ? chosen : std::nullopt;
}

// The host's compiler needs no other program, so one that the user names replaces them all.
std::vector<std::string> build_programs(const Rig& rig) {
  const Toolchain& toolchain = rig.toolchain;
  if (!rig.runs_on_host()) return {toolchain.gcc(), toolchain.prefix + "nm"};
  if (users_compiler(toolchain)) return {};
  return {toolchain.gcc()};
}

std::string model_compiler(const Toolchain& toolchain) {
  if (const std::optional<std::string> chosen = users_compiler(toolchain)) {
    require(find_program(*chosen).has_value(),
            "{} names '{}', which is not in PATH. Correct it or unset it", toolchain.variable,
            printable(*chosen));
    // The compiler runs in another folder.
    const std::filesystem::path path = *chosen;
    return path.has_parent_path() ? absolute(path).string() : *chosen;
  }
  return toolchain.prefers_clang && find_program(kClang) ? kClang : toolchain.gcc();
}

std::string version_of(const std::string& compiler) {
  const CommandResult result = run_command({.arguments = {compiler, "-dumpversion"}});
  require(result.succeeded(), "{} does not work: {}", compiler, printable(trim(result.errors)));
  return printable(trim(result.output));
}

// The folder of the headers of gcc's C library, or nothing if it has none. The preprocessor marks
// the start of each file like this: # 1 "c:\\program files\\include\\string.h" 1 3
std::optional<std::string> c_library_headers(const Toolchain& toolchain) {
  const CommandResult result =
      run_command({.arguments = command_line(toolchain.gcc(), toolchain.flags,
                                             {"-xc", "-E", "-include", "string.h", "-"})});
  for (const std::string_view line : lines_of(result.output)) {
    const std::string path = replace_all(text_after(line, "# 1 \"").value_or(""), R"(\\)", "/");
    const size_t end = path.find("/string.h\"");
    if (end != std::string::npos) return path.substr(0, end);
  }
  return std::nullopt;
}

// clang brings no C library, so it borrows the one that gcc links.
std::vector<std::string> clang_command(const std::string& clang, const Toolchain& toolchain) {
  const std::optional<std::string> headers = c_library_headers(toolchain);
  require(headers.has_value(), "{} has no C library. {}", toolchain.gcc(),
          how_to_install(toolchain));
  return command_line(clang, toolchain.clang_flags,
                      {"-fno-unwind-tables", "-fomit-frame-pointer", "-isystem", *headers});
}

}  // namespace

std::optional<std::string> missing_program(const Rig& rig) {
  for (const std::string& program : build_programs(rig)) {
    if (!find_program(program)) return program;
  }
  if (rig.runs_on_host()) return std::nullopt;
  if (!find_program(rig.board.emulator)) return std::string(rig.board.emulator);
  if (!c_library_headers(rig.toolchain)) return std::string(rig.toolchain.c_library);
  return std::nullopt;
}

Compilers find_compilers(const Core& core, const std::string& optimization) {
  const Toolchain& toolchain = core.rig.toolchain;
  for (const std::string& program : build_programs(core.rig)) {
    require(find_program(program).has_value(), "running on {} needs {}, which is not in PATH. {}",
            core.name, program, how_to_install(toolchain));
  }
  const std::string compiler = model_compiler(toolchain);
  const std::string name = std::filesystem::path(compiler).filename().string();
  if (core.rig.runs_on_host()) {
    return {.for_model = {compiler, "-std=c99", optimization},
            .description =
                fmt::format("{} {} {}", printable(name), version_of(compiler), optimization)};
  }
  const bool is_clang = name.starts_with("clang");
  std::vector<std::string> for_model =
      is_clang ? clang_command(compiler, toolchain) : command_line(compiler, toolchain.flags);
  for_model.insert(for_model.end(),
                   {"-std=c99", optimization, "-ffunction-sections", "-fdata-sections"});
  return {.for_model = std::move(for_model),
          .gcc = command_line(toolchain.gcc(), toolchain.flags),
          .list_symbols = toolchain.prefix + "nm",
          .description = fmt::format("{} {} {}", is_clang ? "clang" : "gcc", version_of(compiler),
                                     optimization)};
}

}  // namespace strop::mcu
