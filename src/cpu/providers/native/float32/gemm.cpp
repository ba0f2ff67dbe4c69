// Any layer as matrix products whose rows are its windows: one product for each group and, if it is
// transposed, for each phase.

#include <algorithm>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/chain.h"
#include "cpu/providers/native/float32/layer_products.h"
#include "cpu/providers/native/implementations.h"
#include "ir/geometry/phases.h"

namespace strop::cpu::native {
namespace {

bool has_phase_without_taps(const ConvAxis& axis) {
  return std::ranges::any_of(phases_of(axis),
                             [](const Phase& phase) { return phase.taps.empty(); });
}

std::int64_t phase_count(const ConvLayer& layer) {
  return layer.is_transposed ? layer.rows.window.stride * layer.columns.window.stride : 1;
}

PanelLayout typical_layout(const Routines& routines, const ConvLayer& layer) {
  const std::int64_t phases = phase_count(layer);
  return {routines,
          ceil_div(layer.output_pixels(), phases),
          ceil_div(layer.depth(), phases),
          layer.output_channels,
          layer.method,
          ceil_div(layer.window_segments(), phases)};
}

// Where windows overlap, rounding the input once is less work than rounding each window.
PaddedInput input_for(const Routines& routines, const ConvLayer& layer) {
  const bool rounds_once =
      reads_bfloat16_in_place(routines, layer) &&
      layer.depth() * layer.output_pixels() * layer.groups > layer.input().type().elements();
  return PaddedInput(as_read_by_products(layer),
                     rounds_once ? typical_layout(routines, layer).microkernel().convert : nullptr);
}

class GemmKernel final : public Kernel {
 public:
  // To spare memory, the weights stay where they are, and each run packs a few columns at a time.
  GemmKernel(const Routines& routines, const StepResources& resources, const ConvLayer& layer,
             Epilogue epilogue, bool spares_memory)
      : routines_(routines),
        threads_(resources.threads),
        layer_(layer),
        epilogue_(std::move(epilogue)),
        input_(input_for(routines, layer)),
        spares_memory_(spares_memory) {
    constexpr std::int64_t kBorrowedFloats = 64 << 10;
    const std::int64_t columns =
        spares_memory ? round_up(ceil_div(kBorrowedFloats, layer.depth()), 4 * routines.lanes)
                      : layer.output_channels;
    for (LayerProduct& product : products_of(routines, layer, input_, columns)) {
      Part& part = parts_.emplace_back(Part{std::move(product)});
      const std::int64_t floats = part.product.layout.floats();
      if (spares_memory) {
        borrow(floats);
      } else {
        part.packed = resources.weights.pack<float>(
            floats, [&](float* packed) { part.product.pack(routines, layer, packed); });
        borrow(threads_.count() *
               conversion_scratch_floats(part.product.layout, part.product.rows));
      }
    }
    if (spares_memory) {
      // This also makes deferred weights, which each run would otherwise fold again.
      resources.weights.count_in_place(*layer.node->input(1).constant());
    } else {
      layer.release_weights();
    }
  }

  std::int64_t scratch_bytes() const override { return borrowed_bytes_ + input_.scratch_bytes(); }

  void bind(Memory& memory, std::byte* scratch) override {
    input_.bind(memory, scratch + borrowed_bytes_);
    output_ = memory.write<float>(epilogue_.result());
    if (epilogue_.addend != nullptr) addend_ = memory.read<float>(*epilogue_.addend);
    borrowed_ = reinterpret_cast<float*>(scratch);
    if (!spares_memory_) return;
    for (Part& part : parts_) part.packed = borrowed_;
  }

  void run() override {
    input_.fill(threads_);
    for (const auto& [product, packed] : parts_) {
      if (spares_memory_) product.pack(routines_, layer_, borrowed_);
      multiply({routines_, product.layout, packed, product.source, input_.data(), borrowed_},
               product.rows, {output_, product.output, epilogue_, addend_}, threads_);
    }
  }

 private:
  struct Part {
    LayerProduct product;
    const float* packed = nullptr;
  };

  void borrow(std::int64_t floats) {
    borrowed_bytes_ = std::max(borrowed_bytes_, round_up(floats * sizeof(float), kAlignment));
  }

  const Routines& routines_;
  ThreadPool& threads_;
  ConvLayer layer_;
  Epilogue epilogue_;
  PaddedInput input_;
  bool spares_memory_;
  std::vector<Part> parts_;
  std::int64_t borrowed_bytes_ = 0;
  float* borrowed_ = nullptr;  // For packed weights or for converted rows, never both.
  float* output_ = nullptr;
  const float* addend_ = nullptr;
};

Work gemm_work(const Routines& routines, const ConvLayer& layer) {
  const std::int64_t phases = phase_count(layer);
  const std::int64_t rows = ceil_div(layer.output_pixels(), phases);
  const PanelLayout layout = typical_layout(routines, layer);
  const PaddedInput input = input_for(routines, layer);
  const double each = layout.work(rows) - (input.is_narrow() ? layout.conversion_work(rows) : 0);
  const auto padded = static_cast<double>(input.scratch_bytes());
  return {.multiply_adds = static_cast<double>(layer.groups * phases) * each,
          .bytes = 2 * padded - layer.bytes_spared()};
}

}  // namespace

template <GemmMethod How>
void consider_gemm(const Request& request) {
  const std::optional<ConvLayer> found = as_layer(&request.node(), How);
  if (!found || found->is_depthwise() || !request.allows(How)) return;
  if (!request.need(found->obstacle().empty(), found->obstacle())) return;
  const bool has_gaps = found->is_transposed && (has_phase_without_taps(found->rows) ||
                                                 has_phase_without_taps(found->columns));
  if (!request.need(!has_gaps, "some outputs are reached by no tap")) return;

  offer_chains(request, *found);
  for (const ConvLayer& layer : with_and_without_pad(*found)) {
    const Work work = gemm_work(request.routines(), layer);
    for (const Epilogue& epilogue : epilogues_of(*layer.node, layer.bounds)) {
      const Nodes nodes = layer.leading(epilogue.nodes);
      request.offer<GemmKernel>(nodes, cost_with_epilogue(work, epilogue, nodes), layer, epilogue,
                                request.settings().spares_memory());
    }
  }
}

template void consider_gemm<GemmMethod::Plain>(const Request&);
template void consider_gemm<GemmMethod::Bfloat16>(const Request&);

}  // namespace strop::cpu::native
