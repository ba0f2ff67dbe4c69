#pragma once

#include <memory>

#include "cpu/providers/xnnpack/subgraph.h"

namespace strop::cpu::xnnpack {

/// Runs nodes as one XNNPACK runtime.
class Runtime final : public Kernel {
 public:
  /// Throws `Unfit`.
  Runtime(const Nodes& nodes, pthreadpool_t threads);

  void bind(Memory& memory, std::byte* scratch) override;
  void run() override;
  OperatorProfiler* profiler() override { return profiler_.get(); }

 private:
  Subgraph subgraph_;  ///< Holds the constants that the runtime points to.
  std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_;
  std::unique_ptr<OperatorProfiler> profiler_;
};

}  // namespace strop::cpu::xnnpack
