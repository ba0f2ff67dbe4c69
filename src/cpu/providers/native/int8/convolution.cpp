// Every int8 layer that has weights: fully connected, and convolutions of all kinds.

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/byte_map.h"
#include "cpu/providers/native/int8/microkernel_choice.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/int8/panels.h"
#include "cpu/providers/native/range.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

class Int8LayerKernel final : public Kernel {
 public:
  Int8LayerKernel(const Routines& routines, Resources& resources, const ConvLayer& layer,
                  const Int8Microkernel* microkernel, const Nodes& maps)
      : routines_(routines),
        threads_(resources.threads),
        input_value_(layer.input()),
        output_value_((maps.empty() ? layer.node : maps.back())->output()),
        microkernel_(*microkernel),
        zero_point_(layer.input().quantization().zero_point()) {
    const PanelPacker packer(layer, microkernel_, routines.lanes, resources.weights);
    stage_ = packer.requantizer().stage();
    rounding_ = packer.requantizer().rounding();
    const Value* data = &layer.node->output();
    for (const Node* map : maps)
      maps_.emplace_back(routines, *map, *std::exchange(data, &map->output()));

    // Below this, handing work to another core takes longer than doing it.
    constexpr double kWorkWorthSharing = 400'000;
    is_shared_ = int8_layer_work(layer, microkernel_, routines.lanes) >= kWorkWorthSharing;
    const int threads = is_shared_ ? threads_.count() : 1;
    for (const Sweep& sweep :
         sweeps_of(layer, std::int64_t{microkernel_.vectors} * routines.lanes)) {
      Tiling tiling(sweep, microkernel_, threads);
      std::vector<Int8Panel> panels = packer.pack(sweep, tiling.patch_stride);
      patch_bytes_ = std::max(patch_bytes_, round_up(tiling.patch_bytes, kAlignment));
      passes_.push_back(
          {std::move(tiling), std::move(panels), sweep.columns.inputs * sweep.input_channels});
    }
    list_tasks(threads);
    layer.release_weights();
  }

  std::int64_t scratch_bytes() const override {
    return patch_bytes_ * (is_shared_ ? threads_.count() : 1);
  }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<std::int8_t>(input_value_);
    output_ = memory.write<std::int8_t>(output_value_);
    for (ByteMap& map : maps_) map.bind(memory);
    patches_ = reinterpret_cast<std::int8_t*>(scratch);
  }

  void run() override {
    if (!is_shared_) {
      for (const Task& task : tasks_) run_task(task, patches_);
      return;
    }
    threads_.for_each(std::ssize(tasks_), [&](std::int64_t task, int thread) {
      run_task(tasks_[task], patches_ + thread * patch_bytes_);
    });
  }

 private:
  struct Pass {
    Tiling tiling;
    std::vector<Int8Panel> panels;
    std::int64_t input_stride;
  };

  struct Task {
    const Pass& pass;
    const SweepTile& tile;
    std::span<const Int8Panel> panels;
  };

  // Where a few tiles do not go evenly into the threads, they share out each tile's panels.
  void list_tasks(std::int64_t threads) {
    constexpr std::int64_t kPlentyPerThread = 4;
    for (const Pass& pass : passes_) {
      const std::span<const Int8Panel> panels = pass.panels;
      const std::int64_t tiles = std::ssize(pass.tiling.tiles) * std::ssize(passes_);
      const bool is_even = tiles % threads == 0 || tiles >= kPlentyPerThread * threads;
      const std::int64_t parts = is_even ? 1 : std::min<std::int64_t>(threads, std::ssize(panels));
      for (std::int64_t part = 0; part < parts; ++part) {
        const Range range = Range{0, std::ssize(panels)}.part(part, parts);
        for (const SweepTile& tile : pass.tiling.tiles) {
          tasks_.push_back({pass, tile, panels.subspan(range.begin, range.size())});
        }
      }
    }
  }

  void run_task(const Task& task, std::int8_t* patch) const {
    const auto& [pass, tile, panels] = task;
    const auto pixels = std::span(pass.tiling.pixels).first(tile.pixels);
    routines_.fill_patch({microkernel_.factors, zero_point_, input_ + tile.input, pass.input_stride,
                          patch, pass.tiling.patch_stride, tile.rows, tile.columns});
    microkernel_.run(
        {rounding_, stage_, panels, pixels, pass.tiling.window_step, patch, output_ + tile.output});
    if (maps_.empty()) return;

    // The results of neighbouring pixels mostly join up into one run.
    const std::int64_t first = tile.output + panels.front().output;
    const std::int64_t channels =
        panels.back().output + panels.back().channels - panels.front().output;
    const bool is_one_run = pixels.back().output == (std::ssize(pixels) - 1) * channels;
    for (const TilePixel& pixel : pixels.first(is_one_run ? 1 : pixels.size())) {
      for (const ByteMap& map : maps_) {
        map.apply(output_, output_, first + pixel.output,
                  is_one_run ? tile.pixels * channels : channels);
      }
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Value& input_value_;
  const Value& output_value_;
  const Int8Microkernel& microkernel_;
  std::int32_t zero_point_;
  arithmetic::OutputStage stage_;
  Rounding rounding_ = Rounding::Twice;
  std::vector<ByteMap> maps_;
  bool is_shared_ = false;
  std::vector<Pass> passes_;
  std::vector<Task> tasks_;
  std::int64_t patch_bytes_ = 0;
  const std::int8_t* input_ = nullptr;
  std::int8_t* output_ = nullptr;
  std::int8_t* patches_ = nullptr;
};

// Each phase of a transposed layer has tables of its own.
bool has_few_phases(const ConvLayer& layer) {
  constexpr std::int64_t kMostPhases = 1024;
  return !layer.is_transposed ||
         layer.rows.window.stride * layer.columns.window.stride <= kMostPhases;
}

bool pads_with_zero_point(const ConvLayer& layer) {
  return layer.pad == nullptr ||
         (layer.pad->as<Pad>().mode == Pad::Mode::Constant &&
          layer.input().quantization() == layer.pad->output().quantization());
}

}  // namespace

void consider_int8_layer(const Request& request) {
  const Node& node = request.node();
  if (!maps_int8_to_int8(node)) return;
  const std::optional<ConvLayer> plain = as_layer_of_any_type(node);
  if (!plain || !request.need(node.input(1).dtype() == DType::Int8, "its weights are not int8")) {
    return;
  }
  for (const ConvLayer& layer : with_and_without_pad(*plain)) {
    if (!pads_with_zero_point(layer)) continue;
    if (!request.need(layer.obstacle().empty(), layer.obstacle())) return;
    if (!request.need(has_few_phases(layer), "its stride is too large")) return;
    const Int8Microkernel& microkernel =
        choose_microkernel(layer, request.routines(), request.settings());
    double work = int8_layer_work(layer, microkernel, request.routines().lanes);
    const Nodes following = byte_maps_after(node);
    for (auto end = following.begin();; ++end) {
      const Nodes maps(following.begin(), end);
      Nodes nodes = layer.leading({&node});
      nodes.insert(nodes.end(), maps.begin(), maps.end());
      request.offer<Int8LayerKernel>(nodes, estimate_ns({work, 1, bytes_touched(nodes)}), layer,
                                     &microkernel, maps);
      if (end == following.end()) break;
      work += ByteMap::work_of(**end) * elements_touched(**end);
    }
  }
}

}  // namespace strop::cpu::native
