#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diff/code.h"
#include "diff/renaming.h"

namespace strop::diff {

/// Tokens that were replaced, added or removed together.
struct Replacement {
  Gap bytes;
  /// Equal for replacements of one sort, such as any constant by any other.
  std::uint64_t shape = 0;
};

struct TextDiff {
  Sides<std::string> text;
  std::vector<Gap> edits;  ///< In lines, from 0. The lines between them differ in names at most.
  std::vector<Replacement> replacements;

  bool differs() const { return !edits.empty(); }
  size_t added_lines() const;
  size_t removed_lines() const;
};

/// The lines that differ under the renaming that explains the most.
TextDiff diff_code(const Code& before, const Code& after, Scope& scope);
TextDiff diff_code(const Code& before, const Code& after);

/// The "@@" sections of a unified diff. Context is spelled as it is afterwards.
std::vector<std::string> unified_hunks(const TextDiff& diff);

/// Empty if nothing differs.
std::string unified_diff(const TextDiff& diff, std::string_view before_name,
                         std::string_view after_name);

}  // namespace strop::diff
