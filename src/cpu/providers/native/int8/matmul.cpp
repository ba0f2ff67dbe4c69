// A product of two computed int8 tensors. It runs as a layer whose weights are the right side,
// which is packed anew on each run. Both sides have a zero point, so they are multiplied as int16.

#include "ir/ops/matmul.h"

#include <algorithm>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/int8/requantizer.h"
#include "cpu/providers/native/matrix_batch.h"
#include "cpu/providers/native/range.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

const Int8Microkernel& microkernel_for_shorts(const Routines& routines) {
  return *std::ranges::min_element(routines.int8_microkernels, {}, [&](const Int8Microkernel& row) {
    const bool fits = row.factors == Factors::Shorts && !row.is_depthwise() &&
                      has_all(routines.features, row.needs);
    return std::pair(!fits, row.work);
  });
}

class Int8MatMulKernel final : public Kernel {
 public:
  Int8MatMulKernel(const Routines& routines, Resources& resources, const Node* node)
      : routines_(routines),
        microkernel_(microkernel_for_shorts(routines)),
        threads_(resources.threads),
        node_(*node),
        sizes_(*node),
        requantizer_(*node, {}, sizes_.depth, std::array<std::int64_t, 1>{}, routines.lanes),
        words_(microkernel_.vectors * routines.lanes) {
    constants_ = resources.weights.pack<std::int32_t>(std::int64_t{kPanelConstants} * words_,
                                                      [&](std::int32_t* constants) {
                                                        for (int word = 0; word < words_; ++word)
                                                          requantizer_.pack(0, 0, word, constants);
                                                      });
    for (int word = 0; word < words_; ++word) {
      columns_.push_back(
          channel_in_panel(microkernel_.vectors, word / routines.lanes, word % routines.lanes));
    }
    for (std::int64_t k = 0; k < sizes_.depth; k += 2) {
      steps_.push_back(static_cast<std::int32_t>(k * sizeof(std::int16_t)));
    }
    for (std::int64_t row = 0; row < sizes_.rows; ++row) {
      pixels_.push_back({static_cast<std::int32_t>(row * sizes_.depth * sizeof(std::int16_t)),
                         static_cast<std::int32_t>(row * sizes_.columns)});
    }
  }

  std::int64_t scratch_bytes() const override {
    return threads_.count() * (panel_bytes() + patch_bytes());
  }

  void bind(Memory& memory, std::byte* scratch) override {
    left_ = memory.read<std::byte>(node_.input(0));
    right_ = memory.read<std::int8_t>(node_.input(1));
    output_ = memory.write<std::byte>(node_.output());
    scratch_ = scratch;
  }

  void run() override {
    const std::int64_t parts = ceil_div(threads_.count(), sizes_.batch.rounds());
    const Range panels = {0, ceil_div(sizes_.columns, words_)};
    threads_.for_each(sizes_.batch.rounds() * parts, [&](std::int64_t task, int thread) {
      multiply_matrix(task / parts, panels.part(task % parts, parts),
                      scratch_ + thread * (panel_bytes() + patch_bytes()));
    });
  }

 private:
  std::int64_t panel_bytes() const {
    return round_up(std::ssize(steps_) * words_ * std::int64_t{sizeof(std::int32_t)}, kAlignment);
  }
  std::int64_t patch_bytes() const {
    return round_up(2 * sizes_.rows * sizes_.depth + kPatchSlackBytes, kAlignment);
  }

  void multiply_matrix(std::int64_t index, Range panels, std::byte* scratch) const {
    const auto [left, right] = sizes_.batch.offsets<2>(index);
    const std::int64_t elements = sizes_.rows * sizes_.depth;
    std::byte* patch = scratch + panel_bytes();
    const std::int32_t zero_point = node_.input(0).quantization().zero_point();
    routines_.fill_patch({.factors = Factors::Shorts,
                          .offset = -zero_point,
                          .zero_point = zero_point,
                          .input_bytes = 1,
                          .input = left_ + left * elements,
                          .patch = patch,
                          .rows = {.inside = 1},
                          .columns = {.inside = elements}});
    for (std::int64_t first = panels.begin * words_; first < panels.end * words_; first += words_) {
      const std::int64_t count = std::min<std::int64_t>(words_, sizes_.columns - first);
      pack(right_ + right * sizes_.depth * sizes_.columns, first, count,
           reinterpret_cast<std::int16_t*>(scratch));
      const Int8Panel panel = {steps_,
                               scratch,
                               constants_,
                               0,
                               static_cast<std::int32_t>(first),
                               static_cast<std::int32_t>(count),
                               microkernel_.vectors};
      microkernel_.run({.rounding = requantizer_.rounding(),
                        .stage = requantizer_.stage(),
                        .results = Factors::SignedBytes,
                        .panels = {&panel, 1},
                        .pixels = pixels_,
                        .patch = patch,
                        .output = output_ + index * sizes_.rows * sizes_.columns});
    }
  }

  // Columns past `count` repeat the last one, and their results are not stored.
  void pack(const std::int8_t* matrix, std::int64_t first, std::int64_t count,
            std::int16_t* pairs) const {
    const bool is_transposed = node_.as<MatMul>().transpose_rhs;
    const std::int64_t column_step = is_transposed ? sizes_.depth : 1;
    const std::int64_t depth_step = is_transposed ? 1 : sizes_.columns;
    const std::int32_t zero_point = node_.input(1).quantization().zero_point();
    const std::int64_t depth = sizes_.depth;
    for (const int column : columns_) {
      const std::int8_t* from =
          matrix + (first + std::min<std::int64_t>(column, count - 1)) * column_step;
      for (std::int64_t k = 0; k < round_up(depth, 2); ++k) {
        pairs[k / 2 * 2 * words_ + k % 2] =
            static_cast<std::int16_t>(k < depth ? from[k * depth_step] - zero_point : 0);
      }
      pairs += 2;
    }
  }

  const Routines& routines_;
  const Int8Microkernel& microkernel_;
  ThreadPool& threads_;
  const Node& node_;
  MatrixBatch sizes_;
  Requantizer requantizer_;
  int words_;                 ///< The sums of a panel.
  std::vector<int> columns_;  ///< The column in a panel that each of them is for.
  std::vector<std::int32_t> steps_;
  std::vector<TilePixel> pixels_;
  const std::int32_t* constants_ = nullptr;
  const std::byte* left_ = nullptr;
  const std::int8_t* right_ = nullptr;
  std::byte* output_ = nullptr;
  std::byte* scratch_ = nullptr;
};

}  // namespace

void consider_int8_matmul(const Request& request) {
  constexpr double kPackingWork = 24;
  const Node& node = request.node();
  if (!node.is<MatMul>() || !keeps_quantized_type(node) || node.output().dtype() != DType::Int8)
    return;
  const Value& right = node.input(1);
  if (!request.need(is_quantized_data(right) && right.dtype() == DType::Int8,
                    "its right side is not int8 with one scale")) {
    return;
  }
  const double work =
      microkernel_for_shorts(request.routines()).work * static_cast<double>(node.macs()) +
      kPackingWork * static_cast<double>(node.input(1).type().elements());
  request.offer<Int8MatMulKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
