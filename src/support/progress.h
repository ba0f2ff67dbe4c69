#pragma once

#include <cstdio>
#include <string_view>

namespace strop {

/// Whether `stream` is a terminal and `NO_COLOR` is unset.
bool wants_colour(std::FILE* stream);

/// Progress is off until a program asks for it, and then shows only if stderr is a terminal.
void enable_progress();

/// Replaces the status line on standard error.
void show_progress(std::string_view activity);

/// The same, with a bar.
void show_progress(std::string_view activity, size_t done, size_t total);

/// Removes the status line. Call it before printing anything else.
void clear_progress();

}  // namespace strop
