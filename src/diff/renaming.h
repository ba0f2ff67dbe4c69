#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "diff/code.h"

namespace strop::diff {

/// How often each variable of one side stands where each of the other does.
using Votes = std::map<std::pair<std::uint64_t, std::uint64_t>, int>;

/// Which variable on one side is which on the other, one to one, by `Name::identity`.
class Renaming {
 public:
  /// Does nothing unless both are still unpaired.
  void pair(std::uint64_t before, std::uint64_t after);

  /// What `before` is on the other side, or a value that no name there has.
  std::uint64_t translate(std::uint64_t before) const;

  bool allows(std::uint64_t before, std::uint64_t after) const;
  bool has_before(std::uint64_t identity) const { return forward_.contains(identity); }
  bool has_after(std::uint64_t identity) const { return backward_.contains(identity); }

 private:
  std::unordered_map<std::uint64_t, std::uint64_t> forward_;
  std::unordered_set<std::uint64_t> backward_;
};

/// Holds the layers of a model, taken in order, to one renaming, so that a layer that now reads
/// another tensor differs. A kernel that shares no variables gets a scope of its own.
class Scope {
 public:
  Scope() = default;

  /// For all the layers of two models.
  Scope(std::span<const Code> before, std::span<const Code> after);

  /// The best-supported renaming that agrees with those chosen before.
  Renaming choose(const Votes& votes);

  /// What an added or removed layer brings may stand for anything. Otherwise the layer after it
  /// would differ too, for reading it.
  void skip_removed(const Code& code);
  void skip_added(const Code& code);

 private:
  Renaming so_far_;
  Sides<std::unordered_set<std::uint64_t>> free_;
};

}  // namespace strop::diff
