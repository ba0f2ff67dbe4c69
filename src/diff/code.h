#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "diff/sequence.h"

namespace strop::diff {

/// A stretch of code whose spelling does not matter.
struct Name {
  Range range;
  /// What does matter of it, such as the "T" of "T7". Only names of one family can be the same.
  std::uint64_t family = 0;
  /// Which variable it is. 0 for a name that is ignored altogether, such as the kernel's.
  std::uint64_t identity = 0;
  /// A model's input or state. Where both sides have it, it stands only for itself.
  bool is_external = false;
};

/// Text, with the names in it marked. They are in order, and none spans a line feed.
struct Code {
  std::string text;
  std::vector<Name> names;

  std::string_view at(Range range) const {
    return std::string_view(text).substr(range.begin, range.size());
  }
};

/// A line without its line feed, or a token, with the names inside it.
struct Piece {
  Range range;
  std::span<const Name> names;
};

/// The pieces point into `code`.
std::vector<Piece> split_lines(const Code& code);

/// Words, numbers, operators and single marks; blanks are left out.
std::vector<Piece> split_tokens(const Code& code, std::span<const Piece> lines);

std::uint64_t combine(std::uint64_t first, std::uint64_t second);

/// A hash of the piece in which every name counts as its family.
std::uint64_t masked_key(const Code& code, const Piece& piece);

/// All that is kept of a kernel's code to tell whether another's is the same, or close to it.
class Signature {
 public:
  Signature() = default;
  explicit Signature(const Code& code);

  /// Equal exactly where a one-to-one renaming turns one code into the other.
  std::uint64_t fingerprint() const { return fingerprint_; }

  /// Estimates the share of distinct lines that both have, from 0 to 1.
  double similarity(const Signature& other) const;

 private:
  std::uint64_t fingerprint_ = 0;
  std::array<std::uint16_t, 32> sketch_ = {};  // The largest line hash in each bucket.
};

}  // namespace strop::diff
