#include "ir/ops/pool.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/pool_windows.h"
#include "cpu/providers/native/simd/reductions.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

class PoolKernel final : public Kernel {
 public:
  PoolKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines), threads_(resources.threads), node_(*node), pool_(node->as<Pool>()) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<float>(node_.input(0));
    output_ = memory.write<float>(node_.output());
  }

  void run() override {
    const Shape& shape = node_.output().shape();
    const std::int64_t width = shape[2];
    const std::int64_t cost = shape[3] * pool_.kernel[0] * pool_.kernel[1];
    share_out(threads_, shape[0] * shape[1] * width, cost, [&](Range pixels) {
      for (std::int64_t row = pixels.begin / width; row * width < pixels.end; ++row) {
        pool_row(row,
                 Range{pixels.begin - row * width, pixels.end - row * width}.within({0, width}));
      }
    });
  }

 private:
  void pool_row(std::int64_t row, Range pixels) const {
    const Shape& input = node_.input(0).shape();
    const Shape& output = node_.output().shape();
    const std::int64_t channels = input[3];
    const Range rows = window_at(pool_, input, 0, row % output[1]);
    PoolCall call = {.is_max = pool_.kind == Pool::Kind::Max,
                     .scale = 1,
                     .bounds = pool_.activation,
                     .pixel_stride = channels,
                     .row_stride = input[2] * channels,
                     .channels = channels};
    const float* top = input_ + (row / output[1] * input[1] + rows.begin) * call.row_stride;
    for (std::int64_t x = pixels.begin; x < pixels.end; ++x) {
      const Range columns = window_at(pool_, input, 1, x);
      call.input = top + columns.begin * channels;
      call.row_width = columns.size();
      call.pixels = rows.size() * columns.size();
      call.output = output_ + (row * output[2] + x) * channels;
      if (!call.is_max) call.scale = 1 / static_cast<float>(call.pixels);
      routines_.pool(call);
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  const Pool& pool_;
  const float* input_ = nullptr;
  float* output_ = nullptr;
};

}  // namespace

void consider_pool(const Request& request) {
  const Node& node = request.node();
  if (!node.is<Pool>() || !node.output().type().is_float32() || node.output().rank() != 4) return;
  if (!need_plain_windows(request)) return;
  Shape computed = node.output().shape();
  computed[3] = round_up(computed[3], request.routines().lanes);
  const double work = 2 * static_cast<double>(element_count(computed)) *
                      static_cast<double>(element_count(node.as<Pool>().kernel));
  request.offer<PoolKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
