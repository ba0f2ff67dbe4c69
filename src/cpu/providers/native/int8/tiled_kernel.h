#pragma once

#include <vector>

#include "cpu/providers/native/int8/element_map.h"

namespace strop::cpu::native {

/// What the kernels of quantized layers share: an input, the last layer's output with
/// the maps on it, and scratch for each thread.
class TiledKernel : public Kernel {
 public:
  std::int64_t scratch_bytes() const final { return thread_bytes_ * threads_.count(); }

  void bind(Memory& memory, std::byte* scratch) final {
    input_ = memory.read<std::byte>(input_value_);
    output_ = memory.write<std::byte>(output_value_);
    for (ElementMap& map : maps_) map.bind(memory);
    scratch_ = scratch;
  }

 protected:
  TiledKernel(const Routines& routines, const StepResources& resources, const Value& input,
              const Node& last_layer, const MapChain& maps)
      : threads_(resources.threads),
        maps_(maps.prepare(routines, resources.weights)),
        input_value_(input),
        output_value_(maps.steps.empty() ? last_layer.output() : maps.steps.back().result()) {}

  std::byte* scratch_of(int thread) const { return scratch_ + thread * thread_bytes_; }

  ThreadPool& threads_;
  std::vector<ElementMap> maps_;
  std::int64_t thread_bytes_ = 0;
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;

 private:
  const Value& input_value_;
  const Value& output_value_;
  std::byte* scratch_ = nullptr;
};

}  // namespace strop::cpu::native
