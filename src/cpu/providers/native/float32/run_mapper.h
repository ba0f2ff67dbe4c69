#pragma once

#include "cpu/providers/native/float32/epilogue.h"
#include "cpu/providers/native/simd/elementwise.h"
#include "cpu/providers/native/simd/routines.h"

namespace strop::cpu::native {

/// Applies an epilogue's function in place, at the latest when it is destroyed. Pieces that follow
/// each other in memory are joined, since short calls are slow.
class RunMapper {
 public:
  RunMapper(const Routines& routines, const Epilogue& epilogue)
      : routines_(routines), epilogue_(epilogue) {}
  ~RunMapper() { flush(); }
  RunMapper(const RunMapper&) = delete;
  RunMapper& operator=(const RunMapper&) = delete;

  /// Only if the epilogue has a function.
  void add(float* piece, std::int64_t floats) {
    if (piece != end_) {
      flush();
      start_ = piece;
    }
    end_ = piece + floats;
  }

 private:
  void flush() const {
    if (start_ != end_) routines_.map({*epilogue_.function, start_, start_, end_ - start_});
  }

  const Routines& routines_;
  const Epilogue& epilogue_;
  float* start_ = nullptr;
  float* end_ = nullptr;
};

}  // namespace strop::cpu::native
