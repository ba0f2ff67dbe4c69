#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "support/text.h"

namespace strop::cli {
namespace {

// Where nothing matches, `-o default` lets the shell complete file names.
constexpr std::string_view kBashScript = R"(_strop() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} flags= choices=
  # Bash makes three words of --flag=value.
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word == = ]] && word=
  if ((COMP_CWORD == 1)); then
    choices='{commands}'
  else
    case "${{COMP_WORDS[1]}} $before" in
{choices}    esac
    case "${{COMP_WORDS[1]}}" in
{flags}    esac
    [[ $word == -* ]] && choices="$flags --help"
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _strop strop
)";

std::string bash_completion(const std::vector<Command>& commands) {
  std::vector<std::string> names;
  std::string choice_cases;
  std::string flag_cases;
  for (const Command& command : commands) {
    names.push_back(command.name);
    std::vector<std::string> flags;
    for (const Option& option : command.options) {
      for (const std::string_view name : split(option.names, ',')) {
        const bool is_flag = name.starts_with('-');
        if (is_flag) flags.emplace_back(name);
        if (option.choices.empty()) continue;
        choice_cases += fmt::format("      '{} {}') choices='{}' ;;\n", command.name,
                                    is_flag ? name : command.name, join(option.choices, " "));
      }
    }
    flag_cases += fmt::format("      {}) flags='{}' ;;\n", command.name, join(flags, " "));
  }
  return fmt::format(kBashScript, fmt::arg("commands", join(names, " ")),
                     fmt::arg("choices", choice_cases), fmt::arg("flags", flag_cases));
}

struct CompletionArguments {
  Options options() { return {{"shell", &shell, "SHELL", "The shell", {"bash", "zsh"}, true}}; }

  int run() const {
    const Outputs outputs({});
    if (shell == "zsh") outputs.print("autoload -U +X bashcompinit && bashcompinit\n");
    outputs.print(bash_completion(all_commands()));
    return kExitSuccess;
  }

  std::string shell;
};

}  // namespace

Command completion_command() {
  return make_command<CompletionArguments>("completion", "Print a script for shell completion",
                                           {"source <(strop completion bash)"});
}

}  // namespace strop::cli
