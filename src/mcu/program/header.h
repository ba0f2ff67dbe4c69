#pragma once

// The generated header, which is all that firmware needs to know of a model.

#include <cstdint>
#include <string>
#include <string_view>

#include "mcu/program/program.h"

namespace strop::mcu {

/// The parts of a header that depend on the core or the plan, and not on the model alone.
struct HeaderParts {
  std::string made_for;  ///< "cortex-m4".
  std::string remark;    ///< A comment under the first line.
  std::string needs;     ///< As `Program::needs`.
  std::int64_t alignment = 0;
  std::string sizes;
  std::string step_count;
  std::string further_declarations;
};

std::string header_text(const Program& program, std::string_view name, const HeaderParts& given);

/// The macros for the memories, in whole units of `alignment`, for the stack and for the digest.
std::string size_macros(const Program& program, std::string_view name, std::int64_t alignment);

/// Empty unless the program is stepwise.
std::string step_count_macro(const Program& program, std::string_view name);

/// "KWS_FAST_ARENA_BYTES" for the prefix "KWS".
std::string size_macro(const Memory& memory, std::string_view prefix);

/// What the memory's pointer in `NAME_memory` points to, without any `const`.
std::string element_type_in(const Program& program, int memory);

}  // namespace strop::mcu
