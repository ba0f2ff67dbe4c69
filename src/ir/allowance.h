#pragma once

#include <cstdint>

namespace strop {

/// While one lives, it bounds the bytes that this thread's new tensors and nodes add up to. A small
/// file can ask for a great many in countless ways, and they all meet here. Freed bytes are not
/// given back, so that time is bounded as well. Where several are alive, each applies.
class Allowance {
 public:
  explicit Allowance(std::int64_t bytes);
  ~Allowance();
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;

  /// Call this before allocating what the file's own size does not bound. Throws
  /// `limits::Exceeded`.
  static void spend(std::int64_t bytes);

  /// Adds to the newest one, if there is any.
  static void raise(std::int64_t bytes);

 private:
  std::int64_t limit_;
  std::int64_t spent_ = 0;
  Allowance* enclosing_;
};

}  // namespace strop
