#pragma once

// What this process is told by the system and by its parent. All text is UTF-8.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace strop::os {

std::optional<std::string> variable(const std::string& name);
void unset_variable(const std::string& name);

/// Windows ignores the case of names, so there they are in capitals.
std::map<std::string, std::string> all_variables();

/// `TMPDIR`, or the system's own.
std::filesystem::path temporary_folder();

/// Where this user's programs keep their caches. Empty if there is no such place.
std::filesystem::path cache_folder();

std::int64_t process_id();

}  // namespace strop::os
