#include "cache/record.h"

#include <algorithm>

#include "support/error.h"

namespace strop::cache {

void Writer::write_blob(Bytes bytes) {
  const Digest digest = digest_of_blob(bytes);
  const auto [entry, is_new] = blob_numbers_.try_emplace(digest, blobs_.size());
  if (is_new) blobs_.push_back({digest, bytes});
  write(digest, entry->second);
}

void Writer::append(Bytes bytes) { fields_.insert(fields_.end(), bytes.begin(), bytes.end()); }

Digest Writer::digest_of_blob(Bytes bytes) const {
  if (known_ == nullptr) return digest_of(bytes);
  const auto start_of = [](const Blob& blob) { return blob.bytes.data(); };
  const auto found = std::ranges::lower_bound(known_->blobs, bytes.data(), {}, start_of);
  const bool is_known = found != known_->blobs.end() && start_of(*found) == bytes.data() &&
                        found->bytes.size() == bytes.size();
  return is_known ? found->digest : digest_of(bytes);
}

Bytes Reader::read_blob() {
  const auto digest = read<Digest>();
  const Blob& blob = record_.blobs.at(read<size_t>());
  if (blob.digest != digest) fail_internally("a cached record names a blob that it lacks");
  return blob.bytes;
}

void Reader::take(std::span<std::byte> bytes) {
  if (bytes.size() > rest_.size()) fail_internally("a cached record ends too soon");
  std::ranges::copy(rest_.first(bytes.size()), bytes.begin());
  rest_ = rest_.subspan(bytes.size());
}

}  // namespace strop::cache
