#include "ir/limits.h"

#include "support/text.h"

namespace strop::limits {

void check_rank(size_t rank) {
  if (rank <= kMaxRank) return;
  exceed("a tensor has rank {}; the limit is {}. Merge some of its axes", rank, kMaxRank);
}

void check_node_count(size_t count) {
  if (count <= kMaxNodes) return;
  exceed(
      "the model comes to more than {} operators, which is the limit. Use a shorter sequence, or "
      "split the model",
      with_commas(kMaxNodes));
}

}  // namespace strop::limits
