// Pooling, and the sums, means and maxima that come to pooling one long row.

#include "arithmetic/requantization.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/pool_windows.h"
#include "cpu/providers/native/simd/int8_elementwise.h"
#include "ir/ops/reduce.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// `pool` over `input` to `output`, which need not be the node's own shapes.
struct Int8Pooling {
  const Node* node;
  Pool pool;
  Shape input;
  Shape output;
  Int8PoolCall call;
};

// Neighbouring windows of a row that no edge cuts, or one that an edge does.
struct WindowRun {
  Range windows;
  Range columns;  // Under the first.
};

std::vector<WindowRun> runs_of(const Int8Pooling& pooling) {
  const std::int64_t width = pooling.pool.kernel[1];
  std::vector<WindowRun> runs;
  for (std::int64_t x = 0; x < pooling.output[2]; ++x) {
    const Range columns = window_at(pooling.pool, pooling.input, 1, x);
    if (x > 0 && columns.size() == width && runs.back().columns.size() == width) {
      ++runs.back().windows.end;
    } else {
      runs.push_back({{x, x + 1}, columns});
    }
  }
  return runs;
}

class Int8PoolKernel final : public Kernel {
 public:
  Int8PoolKernel(const Routines& routines, const StepResources& resources, Int8Pooling pooling)
      : routines_(routines),
        threads_(resources.threads),
        pooling_(std::move(pooling)),
        runs_(runs_of(pooling_)) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    input_ = memory.read<std::byte>(pooling_.node->input(0));
    output_ = memory.write<std::byte>(pooling_.node->output());
  }

  void run() override {
    const Shape& output = pooling_.output;
    const std::int64_t cost = output[2] * output[3] * element_count(pooling_.pool.kernel);
    share_out(threads_, output[0] * output[1], cost, [&](Range rows) {
      for (std::int64_t row = rows.begin; row < rows.end; ++row) pool_row(row);
    });
  }

 private:
  void pool_row(std::int64_t row) const {
    const Shape& input = pooling_.input;
    const Shape& output = pooling_.output;
    const Range rows = window_at(pooling_.pool, input, 0, row % output[1]);
    Int8PoolCall call = pooling_.call;
    call.channels = input[3];
    call.row_stride = input[2] * call.channels;
    call.rows = rows.size();
    call.window_stride = pooling_.pool.window[1].stride * call.channels;
    const std::int64_t top = (row / output[1] * input[1] + rows.begin) * call.row_stride;
    for (const auto& [windows, columns] : runs_) {
      call.columns = columns.size();
      call.windows = windows.size();
      call.input = input_ + (top + columns.begin * call.channels) * call.element_bytes;
      call.output =
          output_ + (row * output[2] + windows.begin) * call.channels * call.element_bytes;
      routines_.int8_pool(call);
    }
  }

  const Routines& routines_;
  ThreadPool& threads_;
  Int8Pooling pooling_;
  std::vector<WindowRun> runs_;
  const std::byte* input_ = nullptr;
  std::byte* output_ = nullptr;
};

void offer_pooling(const Request& request, const Int8Pooling& pooling) {
  const Nodes nodes = {pooling.node};
  Shape computed = pooling.output;
  computed[3] = round_up(computed[3], request.routines().lanes);
  const double work = static_cast<double>(element_count(computed)) *
                      static_cast<double>(element_count(pooling.pool.kernel));
  request.offer<Int8PoolKernel>(nodes, estimate_ns({work, 1, bytes_touched(nodes)}), pooling);
}

void consider_windows(const Request& request) {
  const Node& node = request.node();
  const Pool& pool = node.as<Pool>();
  const bool is_max = pool.kind == Pool::Kind::Max;
  const std::int64_t most_averaged = (1 << 30) / -range_of(node.output().dtype()).min;
  const bool fits = is_max || element_count(pool.kernel) <= most_averaged;
  if (!need_plain_windows(request) || !request.need(fits, "its window is too large")) return;

  Int8PoolCall call = {.kind = is_max ? Int8PoolCall::Kind::Max : Int8PoolCall::Kind::Average,
                       .element_bytes = element_bytes(node.output()),
                       .stage = arithmetic::output_stage(node.output().type(), pool.activation)};
  call.stage.zero_point = 0;
  offer_pooling(request, {&node, pool, node.input(0).shape(), node.output().shape(), call});
}

void consider_reduction(const Request& request) {
  const Node& node = request.node();
  const Reduce& reduce = node.as<Reduce>();
  const Axes& axes = reduce.axes;
  const bool is_sum = reduce.kind == Reduce::Kind::Sum || reduce.kind == Reduce::Kind::Mean;
  const bool are_neighbours = !axes.empty() && axes.back() - axes.front() + 1 == std::ssize(axes);
  if (!request.need((is_sum || reduce.kind == Reduce::Kind::Max) && are_neighbours,
                    "it only takes the sum or the maximum of neighbouring axes")) {
    return;
  }
  const std::span<const std::int64_t> shape = node.input(0).shape();
  const std::int64_t outer = element_count(shape.first(axes.front()));
  const std::int64_t count = element_count(shape.subspan(axes.front(), axes.size()));
  const std::int64_t inner = element_count(shape.subspan(axes.back() + 1));
  const Int8PoolCall call = {
      .kind = is_sum ? Int8PoolCall::Kind::ScaledSum : Int8PoolCall::Kind::Max,
      .element_bytes = element_bytes(node.output()),
      .stage = arithmetic::output_stage(node.output().type()),
      .bias = arithmetic::wrap32(-count * node.input(0).quantization().zero_point()),
      .multiplier = arithmetic::reduce_multiplier(node)};
  offer_pooling(
      request,
      {&node, {.kernel = {1, count}}, {outer, 1, count, inner}, {outer, 1, 1, inner}, call});
}

}  // namespace

void consider_int8_pool(const Request& request) {
  const Node& node = request.node();
  if (!keeps_quantized_type(node)) return;
  if (node.is<Pool>() && node.output().rank() == 4) consider_windows(request);
  if (node.is<Reduce>()) consider_reduction(request);
}

}  // namespace strop::cpu::native
