// A dense layer and a pointwise one behind it, as in a transformer's or ConvNeXt's MLP. A block of
// rows at a time goes through both, so the wide tensor between them never leaves the cache.

#include "cpu/providers/native/float32/chain.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/depthwise_block.h"
#include "cpu/providers/native/float32/layer_products.h"

namespace strop::cpu::native {
namespace {

struct ChainBlocks {
  ChainBlocks(const Routines& routines, const ConvLayer& before, const ConvLayer& behind,
              int threads)
      : pixels(before.output_pixels()),
        count(round_up(ceil_div(pixels, most_rows(before)), threads)),
        rows(round_up(ceil_div(pixels, count), kRowMultiple)),
        first(routines, rows, before.depth(), before.output_channels, before.method,
              before.window_segments()),
        second(routines, rows, behind.depth(), behind.output_channels, behind.method) {}

  static constexpr std::int64_t kRowMultiple = 6;
  static constexpr std::int64_t kFewestRows = 96;

  // Each block reads all the weights, which must not take longer than multiplying by them.
  static std::int64_t most_rows(const ConvLayer& before) {
    constexpr std::int64_t kCachedFloats = 48 << 10;
    return std::clamp(kCachedFloats / (before.depth() + before.output_channels), kFewestRows,
                      kMaxRowBlock);
  }

  Range rows_of(std::int64_t block) const {
    const Range units = Range{0, ceil_div(pixels, kRowMultiple)}.part(block, count);
    return {units.begin * kRowMultiple, std::min(units.end * kRowMultiple, pixels)};
  }

  std::int64_t pixels;
  std::int64_t count;
  std::int64_t rows;  // In the largest block.
  PanelLayout first;
  PanelLayout second;
};

class ChainKernel final : public Kernel {
 public:
  ChainKernel(const Routines& routines, const StepResources& resources, const FinishedLayer& first,
              const FinishedLayer& second)
      : routines_(routines),
        threads_(resources.threads),
        first_epilogue_(first.epilogue),
        second_epilogue_(second.epilogue),
        blocks_(routines, first.layer, second.layer, threads_.count()),
        input_(first.layer),
        windows_(input_.windows(0)),
        hidden_rows_({.pixel_step = scratch_row_stride(first.layer.output_channels)}),
        first_weights_(pack_layer(routines, first.layer, blocks_.first, resources.weights)),
        second_weights_(pack_layer(routines, second.layer, blocks_.second, resources.weights)) {}

  std::int64_t scratch_bytes() const override { return threads_bytes() + input_.scratch_bytes(); }

  void bind(Memory& memory, std::byte* scratch) override {
    input_.bind(memory, scratch + threads_bytes());
    output_ = memory.write<float>(second_epilogue_.result());
    if (second_epilogue_.addend != nullptr) addend_ = memory.read<float>(*second_epilogue_.addend);
    scratch_ = reinterpret_cast<float*>(scratch);
  }

  void run() override {
    input_.fill(threads_);
    threads_.for_each(blocks_.count, [&](std::int64_t block, int thread) {
      run_block(blocks_.rows_of(block), scratch_ + thread * thread_floats());
    });
  }

 private:
  std::int64_t hidden_floats() const { return blocks_.rows * hidden_rows_.grid.pixel_step; }
  std::int64_t thread_floats() const {
    return hidden_floats() + std::max(conversion_scratch_floats(blocks_.first, blocks_.rows),
                                      conversion_scratch_floats(blocks_.second, blocks_.rows));
  }
  std::int64_t threads_bytes() const {
    return threads_.count() * thread_floats() * std::int64_t{sizeof(float)};
  }

  void run_block(Range rows, float* hidden) const {
    float* converted = hidden + hidden_floats();
    const std::int64_t stride = hidden_rows_.grid.pixel_step;
    const std::int64_t channels = blocks_.second.columns();
    multiply({routines_, blocks_.first, first_weights_, windows_, input_.data(), converted}, rows,
             {0, blocks_.first.panels()},
             {hidden, {.pixel_step = stride, .origin = -rows.begin * stride}, first_epilogue_});
    multiply({routines_, blocks_.second, second_weights_, hidden_rows_, hidden, converted},
             {0, rows.size()}, {0, blocks_.second.panels()},
             {output_,
              {.pixel_step = channels, .origin = rows.begin * channels},
              second_epilogue_,
              addend_});
  }

  const Routines& routines_;
  ThreadPool& threads_;
  Epilogue first_epilogue_;
  Epilogue second_epilogue_;
  ChainBlocks blocks_;
  PaddedInput input_;
  RowSource windows_;
  RowSource hidden_rows_;
  const float* first_weights_;
  const float* second_weights_;
  float* output_ = nullptr;
  const float* addend_ = nullptr;
  float* scratch_ = nullptr;
};

bool is_one_product(const ConvLayer& layer) {
  return !layer.is_transposed && layer.groups == 1 && layer.obstacle().empty();
}

void offer_chain(const Request& request, const FinishedLayer& first, const ConvLayer& second) {
  const ChainBlocks blocks(request.routines(), first.layer, second, request.settings().threads);
  const double per_block = blocks.first.work(blocks.rows) + blocks.second.work(blocks.rows);
  const auto padded = static_cast<double>(PaddedInput(first.layer).scratch_bytes());
  const Work work = {.multiply_adds = per_block * static_cast<double>(blocks.pixels) /
                                          static_cast<double>(blocks.rows) +
                                      first.epilogue.work(),
                     .bytes = 2 * padded - first.layer.bytes_spared() - second.bytes_spared()};
  for (const Epilogue& epilogue : epilogues_of(*second.node, second.bounds)) {
    const Nodes nodes = first.layer.leading(concatenate(first.epilogue.nodes, epilogue.nodes));
    request.offer<ChainKernel>(nodes, cost_with_epilogue(work, epilogue, nodes), first,
                               FinishedLayer{second, epilogue});
  }
}

}  // namespace

void offer_chains(const Request& request, const ConvLayer& first) {
  // With fewer rows, the tensor between the layers is hardly larger than a block.
  const std::int64_t fewest_blocks = std::max(request.settings().threads, 3);
  if (request.settings().spares_memory() || !is_one_product(first) ||
      first.output_pixels() < fewest_blocks * ChainBlocks::kFewestRows) {
    return;
  }
  for (const Epilogue& epilogue : epilogues_of(*first.node, first.bounds)) {
    if (epilogue.addend != nullptr) break;
    const std::optional<ConvLayer> second =
        as_layer(epilogue.result().sole_consumer(), first.method);
    if (!second || !second->is_pointwise() || !is_one_product(*second)) continue;
    for (const ConvLayer& layer : with_and_without_pad(first)) {
      offer_chain(request, {layer, epilogue}, *second);
    }
  }
}

}  // namespace strop::cpu::native
