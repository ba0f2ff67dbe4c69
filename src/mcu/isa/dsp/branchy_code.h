#pragma once

// Lays out Thumb-2 code that is mostly branches and constants, in a size that is known here.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "mcu/isa/arm/assembly.h"

namespace strop::mcu::arm::dsp {

class BranchyCode {
 public:
  using Label = size_t;

  /// An instruction takes two bytes if it is spelled with `.n`, and else at most four.
  template <typename... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... arguments) {
    add(fmt::format(format, std::forward<Args>(arguments)...));
  }

  Label new_label();
  void place(Label label);

  /// Whether a short conditional branch from here is likely to reach back to `label`.
  bool is_just_behind(Label label) const;

  /// An empty `condition` always holds.
  void branch(std::string_view condition, Label target);

  /// Loads `word` from a pool further on. `instruction` is as in "vldr s0".
  void load(std::string_view instruction, std::uint32_t word);

  /// The code must have ended in a return. Gives it, and its size in bytes.
  std::pair<Assembly, std::int64_t> finish() &&;

 private:
  struct Item {
    enum class Kind { Plain, Label, Branch, Load };

    Kind kind = Kind::Plain;
    std::string text;  // Of a branch, the condition.
    std::int64_t bytes = 0;
    Label label = 0;
  };

  void add(std::string instruction);
  void append(Item item);
  bool ends_in_jump() const;
  std::int64_t reach_of_pool() const;
  void write_pool();
  void shorten_branches();

  std::vector<Item> items_;
  std::vector<std::int64_t> likely_places_;  // By label, or -1.
  std::int64_t likely_bytes_ = 0;            // So far, if all branches are short.
  std::int64_t most_bytes_ = 0;
  std::map<std::uint32_t, Label> pool_;
  std::int64_t first_load_ = 0;  // From the pool, in `most_bytes_`.
};

}  // namespace strop::mcu::arm::dsp
