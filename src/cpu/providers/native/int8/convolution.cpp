// Every quantized layer that has weights: fully connected, and convolutions of all kinds.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/pass.h"
#include "cpu/providers/native/int8/tiled_kernel.h"

namespace strop::cpu::native {
namespace {

class Int8LayerKernel final : public TiledKernel {
 public:
  Int8LayerKernel(const Routines& routines, const StepResources& resources, const ConvLayer& layer,
                  const Int8Method& method, const MapChain& maps)
      : TiledKernel(routines, resources, layer.input(), *layer.node, maps) {
    const PanelPacker packer(layer, method, routines.lanes, resources.weights);
    const std::vector<Sweep> sweeps = sweeps_of(layer);
    passes_.reserve(sweeps.size());
    for (const Sweep& sweep : sweeps) {
      const auto [size, tiles] = tiling_of(sweep, method, threads_.count());
      const LayerPass& pass = passes_.emplace_back(routines, packer, sweep, size,
                                                   patch_for(sweep, size), output_of(layer, sweep));
      thread_bytes_ = std::max(thread_bytes_, pass.scratch_bytes());
      list_tasks(pass, tiles, std::ssize(sweeps));
    }
    layer.release_weights();
  }

  void run() override {
    threads_.for_each(std::ssize(tasks_), [&](std::int64_t task, int thread) {
      const auto& [pass, tile, panels] = tasks_[task];
      std::byte* own = scratch_of(thread);
      pass.fill_patch(input_, tile, own);
      pass.finish(own, tile, panels, output_, maps_);
    });
  }

 private:
  struct Task {
    const LayerPass& pass;
    SweepTile tile;
    Range panels;
  };

  // Where a few tiles do not go evenly into the threads, they share out each tile's panels.
  void list_tasks(const LayerPass& pass, std::span<const SweepTile> tiles, std::int64_t passes) {
    constexpr std::int64_t kPlentyPerThread = 4;
    const std::int64_t threads = threads_.count();
    const std::int64_t count = std::ssize(tiles) * passes;
    const bool is_even = count % threads == 0 || count >= kPlentyPerThread * threads;
    const Range panels = pass.all_panels();
    const std::int64_t parts = is_even ? 1 : std::min(threads, panels.size());
    for (std::int64_t part = 0; part < parts; ++part) {
      for (const SweepTile& tile : tiles) tasks_.push_back({pass, tile, panels.part(part, parts)});
    }
  }

  std::vector<LayerPass> passes_;
  std::vector<Task> tasks_;
};

}  // namespace

void consider_int8_layer(const Request& request) {
  const Node& node = request.node();
  for (const ConvLayer& layer : as_quantized_layers(&node)) {
    if (!request.need(int8_obstacle(layer).empty(), int8_obstacle(layer))) return;
    const bool skips_inputs = layer.is_depthwise() && layer.columns.window.stride > 1;
    const Int8Method method = choose_method(request, layer, sweeps_of(layer),
                                            skips_inputs ? Joining::Never : Joining::Allowed);
    for (const MapChain& maps : map_chains_after(node, request.settings())) {
      const Nodes nodes = concatenate(layer.leading({&node}), maps.nodes());
      request.offer<Int8LayerKernel>(
          nodes, estimate_ns({method.work + maps.work(), 1, bytes_touched(nodes)}), layer, method,
          maps);
    }
  }
}

}  // namespace strop::cpu::native
