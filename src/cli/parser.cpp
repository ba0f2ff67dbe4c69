#include "cli/parser.h"

#include <CLI/CLI.hpp>

#include "driver/chip_file.h"
#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::cli {
namespace {

struct OptionAdder {
  CLI::Option* operator()(bool* flag) const { return app.add_flag(option.names, *flag); }

  CLI::Option* operator()(std::vector<std::string>* list) const {
    CLI::Option* added = app.add_option(option.names, *list);
    // One value each time, so that an option never swallows the arguments behind it.
    return added->get_positional() ? added : added->allow_extra_args(false);
  }

  template <typename T>
  CLI::Option* operator()(std::optional<T>* number) const {
    return app.add_option_function<T>(option.names, [number](T value) { *number = value; });
  }

  template <typename T>
  CLI::Option* operator()(T* value) const {
    return app.add_option(option.names, *value);
  }

  CLI::App& app;
  const Option& option;
};

std::string refusal_of(const Option& option, const std::string& value) {
  const bool takes_path = option.value_name == "FILE" || option.value_name == "DIR";
  if (takes_path && option.names.starts_with('-') && value.starts_with('-') && value != "-") {
    return fmt::format("its value is missing. If '{0}' is the name, write ./{0}", value);
  }
  if (option.choices.empty()) {
    return value.empty() && option.names.starts_with('-') ? "its value is empty" : "";
  }
  if (std::ranges::count(option.choices, value) > 0) return {};
  if (std::ranges::count(option.refused_later, value) > 0) return {};
  if (option.names == "--target" && driver::names_chip_file(value)) return {};
  return fmt::format("there is no '{}'. {}", value, choose_from(option.choices, value));
}

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = std::visit(OptionAdder{app, option}, option.destination);
  added->description(option.choices.empty() ? option.help
                                            : option.help + ": " + join(option.choices, ", "));
  added->required(option.required);
  if (std::holds_alternative<bool*>(option.destination)) return;
  added->type_name(option.value_name);
  added->check([&option](const std::string& value) { return refusal_of(option, value); });
}

std::string examples_text(const std::vector<std::string>& examples) {
  return examples.empty() ? "" : "Examples:\n  " + join(examples, "\n  ");
}

void require_known_command(std::span<const Command> commands, std::string_view word) {
  std::vector<std::string> names;
  for (const Command& command : commands) names.push_back(command.name);
  require(word.starts_with('-') || std::ranges::count(names, word) > 0,
          "there is no command '{}'. {}", word, choose_from(names, word));
}

// A command line to pass on goes to its option untouched, since CLI11 would split a word such as
// "[a,b]". Returns how many arguments are left to parse.
int take_command_line(std::span<const Command> commands, std::span<const char* const> arguments) {
  const auto separator = std::ranges::find(arguments, std::string_view("--"));
  const int count = static_cast<int>(arguments.size());
  if (separator == arguments.end()) return count;
  for (const Command& command : commands) {
    const auto option = std::ranges::find(command.options, kCommandLine, &Option::names);
    if (command.name != arguments[1] || option == command.options.end()) continue;
    std::get<std::vector<std::string>*>(option->destination)
        ->assign(separator + 1, arguments.end());
    return static_cast<int>(separator - arguments.begin());
  }
  return count;
}

// CLI11 cannot tell whether the word after an option is its value or a positional argument.
std::vector<const char*> without_lone_options(std::span<const Command> commands,
                                              std::span<const char* const> arguments) {
  std::vector<const char*> kept(arguments.begin(), arguments.end());
  if (kept.size() < 2) return kept;
  const auto command = std::ranges::find(commands, std::string_view(kept[1]), &Command::name);
  if (command == commands.end()) return kept;
  for (size_t i = kept.size(); i-- > 2;) {
    const auto option =
        std::ranges::find(command->options, std::string_view(kept[i]), &Option::names);
    if (option == command->options.end() || !option->takes_alone) continue;
    const auto next = i + 1 < kept.size() ? std::optional(kept[i + 1]) : std::nullopt;
    if (option->takes_alone(next)) kept.erase(kept.begin() + i);
  }
  return kept;
}

}  // namespace

const Command* parse(std::span<const Command> commands, int argc, const char* const* argv) {
  CLI::App app("strop turns a trained model into fast, verified code for a small target.", "strop");
  app.allow_windows_style_options(false);  // A path may start with a slash there too.
  app.set_version_flag("--version", "strop " STROP_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    // The options of all commands would take a millisecond to add.
    if (argc > 1 && argv[1][0] != '-' && command.name != argv[1]) continue;
    subcommand->footer(examples_text(command.examples));
    for (const Option& option : command.options) add_option(*subcommand, option);
  }
  app.footer(examples_text({commands.front().examples.front(), "strop bench --help"}));

  if (argc > 1) require_known_command(commands, argv[1]);
  try {
    const int own = take_command_line(commands, {argv, argv + argc});
    const std::vector<const char*> words = without_lone_options(commands, {argv, argv + own});
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const bool has_command = argc > 1 && argv[1][0] != '-';
    const std::string_view message = error.what();
    fail("{}{} See `strop {}--help`", message, message.ends_with('?') ? "" : ".",
         has_command ? std::string(argv[1]) + " " : "");
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return &command;
  }
  fail("name a command.\n\n{}", trim(app.help()));
}

}  // namespace strop::cli
