#include "ir/ops/reduce.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/reductions.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// Sees the input as [outer, reduced, inner].
class ReduceKernel final : public Kernel {
 public:
  ReduceKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines), threads_(resources.threads), node_(*node) {
    const Reduce& reduce = node->as<Reduce>();
    const std::span shape = node->input(0).shape();
    outer_ = element_count(shape.first(reduce.axes.front()));
    reduced_ = element_count(shape.subspan(reduce.axes.front(), reduce.axes.size()));
    inner_ = element_count(shape.subspan(reduce.axes.back() + 1));
    parts_ = count_parts();
    is_max_ = reduce.kind == Reduce::Kind::Max;
    if (reduce.kind == Reduce::Kind::Mean) scale_ = 1 / static_cast<float>(reduced_);
  }

  std::int64_t scratch_bytes() const override {
    return parts_ == 1 ? 0 : parts_ * part_floats() * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    input_ = memory.read<float>(node_.input(0));
    output_ = memory.write<float>(node_.output());
    partial_ = reinterpret_cast<float*>(scratch);
  }

  void run() override {
    if (inner_ == 1) {
      share_out(threads_, outer_, reduced_, [&](Range rows) {
        routines_.reduce_rows({input_ + rows.begin * reduced_, output_ + rows.begin, rows.size(),
                               reduced_, is_max_, scale_});
      });
    } else if (parts_ > 1) {
      reduce_in_parts();
    } else {
      reduce_in_strips();
    }
  }

 private:
  static constexpr std::int64_t kStripFloats = 64;

  // A single image is cut between its pixels, as most layers cut it, so that each thread
  // reads what is in its own cache.
  std::int64_t count_parts() const {
    constexpr std::int64_t kFewestPixels = 64;
    const std::int64_t threads = threads_.count();
    const std::int64_t parts = std::min(reduced_ / kFewestPixels, threads);
    const bool keeps_threads_busy = parts >= std::min(ceil_div(inner_, kStripFloats), threads);
    return outer_ == 1 && inner_ > 1 && keeps_threads_busy ? parts : 1;
  }
  std::int64_t part_floats() const { return round_up(inner_, kAlignment / sizeof(float)); }

  void reduce_in_parts() const {
    threads_.for_each(parts_, [&](std::int64_t part, int /*thread*/) {
      const Range pixels = Range{0, reduced_}.part(part, parts_);
      pool(input_ + pixels.begin * inner_, pixels.size(), inner_, inner_, 1,
           partial_ + part * part_floats());
    });
    pool(partial_, parts_, part_floats(), inner_, scale_, output_);
  }

  void reduce_in_strips() const {
    const std::int64_t strips = ceil_div(inner_, kStripFloats);
    share_out(threads_, outer_ * strips, reduced_ * kStripFloats, [&](Range range) {
      for (std::int64_t strip = range.begin; strip < range.end; ++strip) {
        const std::int64_t outer = strip / strips;
        const std::int64_t first = strip % strips * kStripFloats;
        pool(input_ + outer * reduced_ * inner_ + first, reduced_, inner_,
             std::min(kStripFloats, inner_ - first), scale_, output_ + outer * inner_ + first);
      }
    });
  }

  void pool(const float* input, std::int64_t pixels, std::int64_t stride, std::int64_t channels,
            float scale, float* output) const {
    // Summing in runs keeps the rounding error small.
    constexpr std::int64_t kRun = 256;
    routines_.pool({.is_max = is_max_,
                    .scale = scale,
                    .input = input,
                    .pixels = pixels,
                    .row_width = kRun,
                    .pixel_stride = stride,
                    .row_stride = kRun * stride,
                    .channels = channels,
                    .output = output});
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  std::int64_t outer_;
  std::int64_t reduced_;
  std::int64_t inner_;
  std::int64_t parts_;
  bool is_max_;
  float scale_ = 1;
  const float* input_ = nullptr;
  float* output_ = nullptr;
  float* partial_ = nullptr;  // The result of each part.
};

}  // namespace

void consider_reduce(const Request& request) {
  using enum Reduce::Kind;
  const Node& node = request.node();
  if (!node.is<Reduce>() || !node.output().type().is_float32()) return;
  const auto& [kind, axes, keep_dims] = node.as<Reduce>();
  if (!request.need(kind == Sum || kind == Mean || kind == Max, "it has no such reduction") ||
      !request.need(!axes.empty() && axes.back() - axes.front() + 1 == std::ssize(axes),
                    "the axes are not neighbours")) {
    return;
  }
  request.offer<ReduceKernel>(
      {&node}, estimate_ns({2 * elements_touched(node), 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
