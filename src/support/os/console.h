#pragma once

// The standard streams, and the user's wish to stop.

#include <cstdio>
#include <functional>

namespace strop::os {

/// Runs a command-line program. Meanwhile the standard streams carry bytes unchanged, a terminal
/// shows them as UTF-8 with escape sequences, and a write past a size limit fails like any other.
int run_as_program(const std::function<int()>& program);

/// Whether `stream` goes to a terminal that knows escape sequences.
bool is_terminal(std::FILE* stream);

/// Between these two calls, Ctrl-C and other requests to end are only noted. After the second, one
/// that came takes its usual course. They do not nest.
void hold_interrupts();
void release_interrupts();

bool has_held_interrupt();

}  // namespace strop::os
