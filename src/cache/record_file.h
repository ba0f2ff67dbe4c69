#pragma once

#include <filesystem>
#include <memory>

#include "cache/record.h"

namespace strop::cache {

/// Replaces `path` in one step, so that whoever has the old file mapped keeps it. Writers to one
/// folder take turns. If the file is deleted while it is written, nothing is kept. Throws
/// `std::system_error`.
void write_record_file(const std::filesystem::path& path, Digest key, const Writer& record);

/// Maps the file. Null unless it was written with `key`, and every byte is as it was then.
std::shared_ptr<const StoredRecord> read_record_file(const std::filesystem::path& path, Digest key);

}  // namespace strop::cache
