#pragma once

#include <span>

#include "cli/command.h"

namespace strop::cli {

/// The name of a positional list that takes everything after `--`, word for word.
inline constexpr const char* kCommandLine = "command";

/// Fills in the options of the command that the arguments name, and returns it. Returns null after
/// answering `--help` or `--version`. Fails on bad usage.
const Command* parse(std::span<const Command> commands, int argc, const char* const* argv);

}  // namespace strop::cli
