#include "cortex_m/bench/profile.h"

#include <sstream>
#include <string>

namespace strop::cortex_m {

std::vector<Profile> parse_profiles(std::string_view text) {
  std::vector<Profile> profiles;
  Profile current;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) {
      profiles.push_back(std::move(current));
      current.clear();
      continue;
    }
    ExecutedBlock& block = current.emplace_back();
    std::istringstream fields(line);
    fields >> block.runs >> block.jumps >> std::hex;
    for (std::uint32_t encoding = 0; fields >> encoding;) block.instructions.push_back(encoding);
  }
  return profiles;
}

std::int64_t instruction_count(const Profile& profile) {
  std::int64_t count = 0;
  for (const ExecutedBlock& block : profile) count += block.runs * std::ssize(block.instructions);
  return count;
}

}  // namespace strop::cortex_m
