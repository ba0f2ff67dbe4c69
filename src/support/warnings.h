#pragma once

#include <string>
#include <vector>

namespace strop {

/// While one of these lives, `warn` on its thread adds to `messages` instead of printing.
class CollectedWarnings {
 public:
  explicit CollectedWarnings(std::vector<std::string>& messages);
  ~CollectedWarnings();
  CollectedWarnings(const CollectedWarnings&) = delete;
  CollectedWarnings& operator=(const CollectedWarnings&) = delete;

 private:
  std::vector<std::string>* outer_;
};

}  // namespace strop
