#include "driver/jobs/compare.h"

#include <algorithm>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/diff_flags.h"
#include "cli/parser.h"
#include "runs/nvfuser/test_log.h"
#include "support/error.h"
#include "support/os/child.h"
#include "support/os/environment.h"
#include "support/text.h"

namespace strop::cli {
namespace {

// A single word is a line for the shell already.
std::string shell_line(std::vector<std::string> words) {
  if (words.size() > 1) std::ranges::transform(words, words.begin(), os::quote_for_shell);
  return join(words, " ");
}

struct CompareArguments {
  Options options() {
    Options list = {
        {kCommandLine, &command, "COMMAND", "What to run at both commits; put -- before it"},
        {"-r,--ref", &reference, "REF",
         "Compare with the merge base with REF. Default: the main branch"},
        {"-o,--output", &directory, "DIR", "Where runs are kept. Default codegen_comparison"},
        {"--suite", &named_commands, "NAME=COMMAND", "Another command for the same report"},
        {"--build", &build, "COMMAND", "Run first at each commit. Default $CUSTOM_BUILD_COMMAND"},
        {"-t,--type", &type, "TYPE",
         "GOOGLETEST, GOOGLEBENCH, PYTEST or UNKNOWN. Default: as the log looks"},
        {"-q,--quiet", &quiet, "", "Don't announce each step"},
    };
    flags.add_to(list);
    return list;
  }

  std::vector<runs::Suite> suites() const {
    runs::Suite common = {.build_command = build};
    if (build.empty()) common.build_command = os::variable("CUSTOM_BUILD_COMMAND").value_or("");
    if (!type.empty()) common.log_format = runs::parse_log_format(type);

    std::vector<std::string> entries = named_commands;
    if (!command.empty()) entries.insert(entries.begin(), "command=" + shell_line(command));
    require(!entries.empty(), "name what to run: strop compare -- strop bench model.tflite");
    std::vector<runs::Suite> list;
    for (const std::string& entry : entries) {
      runs::Suite& suite = list.emplace_back(common);
      suite.name = entry.substr(0, entry.find('='));
      suite.command = trim(text_after(entry, "=").value_or(""));
      require(!suite.command.empty(), "--suite {} has no command. Write NAME=COMMAND",
              runs::Secrets(runs::own_variables()).removed_from(entry));
    }
    return list;
  }

  int run() const {
    driver::CompareJob job = {.reference = reference, .suites = suites()};
    if (!directory.empty()) job.directory = directory;
    if (!quiet)
      job.announce = [](const std::string& step) { fmt::print(stderr, "{}\n", printable(step)); };
    return flags.run(
        [&](const diff::Options& options) { return driver::compare_commits(job, options); });
  }

  std::vector<std::string> command;
  std::vector<std::string> named_commands;
  std::string reference;
  std::string directory;
  std::string build;
  std::string type;
  bool quiet = false;
  DiffFlags flags;
};

}  // namespace

Command compare_command() {
  return make_command<CompareArguments>(
      "compare", "Run commands at two git commits, and show how their generated code differs",
      {"strop compare -- strop bench kws.tflite --target cortex-m4",
       "strop compare -r v1.2 --build make --suite tests=bin/test_nvfuser --html diff.html"});
}

}  // namespace strop::cli
