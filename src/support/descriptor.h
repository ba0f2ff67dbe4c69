#pragma once

#include <utility>

namespace strop {

/// Owns the C library's number for an open file. support/os/files.h makes and uses these.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  /// Leaves closing it to the caller.
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

}  // namespace strop
