#include "ir/allowance.h"

#include <algorithm>
#include <utility>

#include "ir/limits.h"
#include "support/text.h"

namespace strop {
namespace {

thread_local Allowance* newest_allowance = nullptr;

}  // namespace

Allowance::Allowance(std::int64_t bytes)
    : limit_(bytes), enclosing_(std::exchange(newest_allowance, this)) {}

Allowance::~Allowance() { newest_allowance = enclosing_; }

void Allowance::spend(std::int64_t bytes) {
  for (Allowance* each = newest_allowance; each != nullptr; each = each->enclosing_) {
    if (bytes > each->limit_ - each->spent_) {
      limits::exceed(
          "the model unpacks to more than {}, which is the limit for a file of its size. Use a "
          "smaller input, or export it with its constants stored in full",
          format_bytes(each->limit_));
    }
    each->spent_ += std::max<std::int64_t>(bytes, 0);
  }
}

void Allowance::raise(std::int64_t bytes) {
  if (newest_allowance != nullptr) newest_allowance->limit_ += bytes;
}

}  // namespace strop
