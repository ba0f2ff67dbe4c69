#include "mcu/isa/arm/assembly_size.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/text.h"

namespace strop::mcu::arm {
namespace {

// The first number in `text`.
std::int64_t number_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// No instruction of the DSP extension or of Helium has a 16-bit form.
bool may_be_short(std::string_view mnemonic, std::string_view operands) {
  constexpr auto kStems = std::to_array<std::string_view>(
      {"add", "and", "asr", "b",   "cb",  "cmp",  "eor", "it",  "ldm", "ldr", "lsl", "lsr",
       "mov", "mul", "neg", "orr", "pop", "push", "rsb", "stm", "str", "sub", "sxt", "uxt"});
  const bool moves_pointer_on = operands.find("], #") != std::string_view::npos;
  return !moves_pointer_on && !mnemonic.ends_with("16") &&
         std::ranges::any_of(kStems, [&](auto stem) { return mnemonic.starts_with(stem); });
}

}  // namespace

std::int64_t bytes_of_registers(std::string_view list) {
  std::int64_t bytes = 0;
  for (const std::string_view range : split(list.substr(1), ',')) {
    const std::vector<std::string_view> ends = split(trim(range), '-');
    bytes += (number_in(ends.back()) - number_in(ends.front()) + 1) *
             (ends.front().starts_with('d') ? 8 : 4);
  }
  return bytes;
}

AssemblySize measure_thumb2(std::span<const std::string_view> strings) {
  AssemblySize size;
  std::int64_t repeats = 1;
  for (std::string_view line : strings) {
    if (line.ends_with("\\n")) line.remove_suffix(2);
    if (const size_t label = line.find(':'); label != std::string_view::npos)
      line = trim(line.substr(label + 1));
    const std::string_view mnemonic = line.substr(0, line.find(' '));
    const std::string_view operands = trim(line.substr(mnemonic.size()));
    if (mnemonic == ".rept") repeats = number_in(operands);
    if (mnemonic == ".endr") repeats = 1;
    const bool stands_alone = mnemonic == "vpst";
    if (mnemonic == ".balign") size.most_bytes += number_in(operands) - 2;
    const bool is_directive = mnemonic.starts_with('.') && mnemonic != ".word";
    if (is_directive || (operands.empty() && !stands_alone)) continue;

    const bool is_short = mnemonic.ends_with(".n");
    const bool is_long = mnemonic.ends_with(".w");
    size.least_bytes += repeats * (!is_long && may_be_short(mnemonic, operands) ? 2 : 4);
    size.most_bytes += repeats * (is_short ? 2 : 4);
    if (mnemonic.ends_with("push")) size.pushed_bytes += bytes_of_registers(operands);
    if (mnemonic == "sub" && operands.starts_with("sp,")) size.pushed_bytes += number_in(operands);
  }
  return size;
}

AssemblySize measure_thumb1(std::span<const std::string_view> strings) {
  AssemblySize size = measure_thumb2(strings);
  size.least_bytes = size.most_bytes /= 2;
  return size;
}

}  // namespace strop::mcu::arm
