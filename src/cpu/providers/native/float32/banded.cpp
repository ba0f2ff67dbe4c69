// A layer whose weights are zero but for one band in each row.

#include <algorithm>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/spectra.h"
#include "ir/bands.h"

namespace strop::cpu::native {
namespace {

class BandedKernel final : public Kernel {
 public:
  BandedKernel(const Routines& routines, const StepResources& resources, const Node* node,
               const Bands& bands)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        activation_(bands.activation) {
    const std::vector<float> weights = bands.packed();
    weights_ = resources.weights.pack<float>(
        std::ssize(weights), [&](float* packed) { std::ranges::copy(weights, packed); });
    for (const Bands::Group& group : bands.groups) {
      bands_.push_back({group.starts.front(), group.length});
    }
  }

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<float>(node_.input(0));
    output_ = memory.write<float>(node_.output());
  }

  void run() override {
    const std::int64_t inputs = node_.input(0).shape().back();
    const std::int64_t outputs = std::ssize(bands_);
    share_out(threads_, node_.output().type().elements() / outputs, inputs, [&](Range rows) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        float* results = output_ + row * outputs;
        routines_.banded_row({input_ + row * inputs, results, weights_, bands_.data(), outputs});
        if (activation_.is_none()) continue;
        for (float& result : std::span(results, outputs)) {
          result = std::min(std::max(result, activation_.min), activation_.max);
        }
      }
    });
  }

 private:
  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  Activation activation_;
  const float* weights_ = nullptr;
  std::vector<BandedCall::Band> bands_;
  const float* input_ = nullptr;
  float* output_ = nullptr;
};

}  // namespace

void consider_banded(const Request& request) {
  // Each product loads both of its operands, and each output ends with a sum across the lanes.
  constexpr double kBandedEfficiency = 0.5;
  constexpr std::int64_t kVectorsPerSum = 4;
  const Node& node = request.node();
  const std::int64_t lanes = request.routines().lanes;
  const std::optional<Bands> bands = Bands::of(node, 1, lanes);
  if (!bands) return;
  const std::int64_t rows = node.output().type().elements() / bands->outputs;
  const std::int64_t work = rows * (bands->products + kVectorsPerSum * lanes * bands->outputs);
  const std::int64_t bytes =
      node.input(0).type().bytes() + node.output().type().bytes() + 4 * bands->products;
  request.offer<BandedKernel>(
      {&node},
      estimate_ns({static_cast<double>(work), kBandedEfficiency, static_cast<double>(bytes)}),
      &node, *bands);
}

}  // namespace strop::cpu::native
