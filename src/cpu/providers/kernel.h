#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/providers/memory.h"
#include "cpu/providers/operator_profiler.h"

namespace strop::cpu {

/// A step that is ready to run: its weights are packed and its loops chosen.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Arena space that it needs only while it runs, for all threads together.
  virtual std::int64_t scratch_bytes() const { return 0; }

  /// Called once, before `run`. The addresses never change, and results overlap no input.
  virtual void bind(Memory& memory, std::byte* scratch) = 0;

  /// Allocates nothing.
  virtual void run() = 0;

  /// Only for a kernel that can see operators inside itself. The plan times the step either way.
  virtual OperatorProfiler* profiler() { return nullptr; }
};

}  // namespace strop::cpu
