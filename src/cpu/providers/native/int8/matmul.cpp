// A product of two computed int8 or int16 tensors. It runs as a layer whose weights are the right
// side, which is packed anew on each run. Both sides have a zero point, so they are multiplied as
// int16. Products of two whole int16 would overflow the sums, so such a right side is taken in two
// slices: its upper bytes, and its lower ones.

#include "ir/ops/matmul.h"

#include <algorithm>
#include <array>
#include <climits>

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

std::int32_t pair_of(std::int32_t first, std::int32_t second) {
  return (first & UINT16_MAX) | second << 16;
}

template <typename Right>
class Int8MatMulKernel final : public Kernel {
 public:
  Int8MatMulKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines),
        microkernel_(microkernel_for_shorts(routines)),
        threads_(resources.threads),
        node_(*node),
        sizes_(*node),
        requantizer_(*node, {}, sizes_.depth, std::array<std::int64_t, 1>{}, routines.lanes),
        element_bytes_(element_bytes(node->output())),
        words_(microkernel_.vectors * routines.lanes) {
    for (int slice = 0; slice < kSlices; ++slice) {
      const auto fill = [&](std::int32_t* constants) {
        for (int word = 0; word < words_; ++word) {
          requantizer_.pack(0, 0, word, constants, slice + 1 < kSlices ? 1 << CHAR_BIT : 1);
        }
      };
      constants_[slice] = resources.weights.pack<std::int32_t>(kPanelConstants * words_, fill);
    }
    for (int word = 0; word < words_; ++word) {
      columns_.push_back(
          channel_in_panel(microkernel_.vectors, word / routines.lanes, word % routines.lanes));
    }
    for (std::int64_t k = 0; k < sizes_.depth; k += 2) {
      steps_.push_back(static_cast<std::int32_t>(k * sizeof(std::int16_t)));
    }
    // Threads that share a matrix each pack all of its right side, or else copy all of its left.
    const std::int64_t parts = ceil_div(threads_.count(), sizes_.batch.rounds());
    (sizes_.rows > sizes_.columns ? row_parts_ : panel_parts_) = parts;
    for (std::int64_t row = 0; row < ceil_div(sizes_.rows, row_parts_); ++row) {
      pixels_.push_back({static_cast<std::int32_t>(row * sizes_.depth * sizeof(std::int16_t)),
                         static_cast<std::int32_t>(row * sizes_.columns * element_bytes_)});
    }
  }

  std::int64_t scratch_bytes() const override { return threads_.count() * thread_bytes(); }

  void bind(Memory& memory, std::byte* scratch) override {
    left_ = memory.read<std::byte>(node_.input(0));
    right_ = memory.read<Right>(node_.input(1));
    output_ = memory.write<std::byte>(node_.output());
    scratch_ = scratch;
  }

  void run() override {
    const std::int64_t parts = row_parts_ * panel_parts_;
    const Range rows = {0, sizes_.rows};
    const Range panels = {0, ceil_div(sizes_.columns, words_)};
    threads_.for_each(sizes_.batch.rounds() * parts, [&](std::int64_t task, int thread) {
      multiply_matrix(task / parts, rows.part(task % row_parts_, row_parts_),
                      panels.part(task % panel_parts_, panel_parts_),
                      scratch_ + thread * thread_bytes());
    });
  }

 private:
  static constexpr int kSlices = sizeof(Right);

  // A thread's scratch holds the slices of a panel, the patch, and the totals of wide sums.
  std::int64_t slice_words() const { return std::ssize(steps_) * words_; }
  std::int64_t panel_bytes() const {
    return round_up(kSlices * slice_words() * std::int64_t{sizeof(std::int32_t)}, kAlignment);
  }
  std::int64_t patch_bytes() const {
    return round_up(2 * std::ssize(pixels_) * sizes_.depth + kPatchSlackBytes, kAlignment);
  }
  std::int64_t thread_bytes() const {
    const std::int64_t totals = is_wide() ? std::ssize(pixels_) * words_ : 0;
    return panel_bytes() + patch_bytes() + totals * std::int64_t{sizeof(std::int64_t)};
  }
  bool is_wide() const { return requantizer_.rounding() == Rounding::Wide; }

  void multiply_matrix(std::int64_t index, Range rows, Range panels, std::byte* scratch) const {
    if (rows.size() == 0 || panels.size() == 0) return;
    const auto [left, right] = sizes_.batch.offsets<2>(index);
    std::byte* patch = scratch + panel_bytes();
    const std::int32_t zero_point = node_.input(0).quantization().zero_point();
    routines_.fill_patch(
        {.factors = Factors::Shorts,
         .offset = -zero_point,
         .zero_point = zero_point,
         .input_bytes = element_bytes_,
         .input = left_ + (left * sizes_.rows + rows.begin) * sizes_.depth * element_bytes_,
         .patch = patch,
         .rows = {.inside = 1},
         .columns = {.inside = rows.size() * sizes_.depth}});
    const Int8TileCall call = {
        .rounding = requantizer_.rounding(),
        .stage = requantizer_.stage(),
        .results = element_bytes_ == 1 ? Factors::SignedBytes : Factors::Shorts,
        .pixels = std::span(pixels_).first(rows.size()),
        .patch = patch,
        .output = output_ + (index * sizes_.rows + rows.begin) * sizes_.columns * element_bytes_,
        .totals = reinterpret_cast<std::int64_t*>(patch + patch_bytes())};
    auto* packed = reinterpret_cast<std::int32_t*>(scratch);
    for (std::int64_t first = panels.begin * words_; first < panels.end * words_; first += words_) {
      const Range columns = {first, std::min(first + words_, sizes_.columns)};
      pack(right_ + right * sizes_.depth * sizes_.columns, columns, packed);
      multiply_panel(call, columns, packed);
    }
  }

  void multiply_panel(Int8TileCall call, Range columns, const std::int32_t* packed) const {
    const Range steps = {0, std::ssize(steps_)};
    const std::int64_t stretches = is_wide() ? ceil_div(steps.size(), kMostWideSteps) : 1;
    for (std::int64_t part = 0; part < kSlices * stretches; ++part) {
      const std::int64_t slice = part / stretches;
      const Range own = steps.part(part % stretches, stretches);
      const Int8Panel panel = {.steps = std::span(steps_).subspan(own.begin, own.size()),
                               .weights = packed + slice * slice_words() + own.begin * words_,
                               .constants = constants_[slice],
                               .output = static_cast<std::int32_t>(columns.begin * element_bytes_),
                               .channels = static_cast<std::int32_t>(columns.size()),
                               .vectors = microkernel_.vectors,
                               .continues = part > 0,
                               .is_continued = part + 1 < kSlices * stretches};
      call.panels = {&panel, 1};
      microkernel_.run(call);
    }
  }

  // Words that belong to no column repeat the last one, and their results are not stored.
  void pack(const Right* matrix, Range columns, std::int32_t* packed) const {
    const bool is_transposed = node_.as<MatMul>().transpose_rhs;
    const std::int64_t depth = sizes_.depth;
    const std::int64_t column_step = is_transposed ? depth : 1;
    const std::int64_t depth_step = is_transposed ? 1 : sizes_.columns;
    const std::int32_t zero_point = node_.input(1).quantization().zero_point();
    const std::int64_t words = words_;
    const std::int64_t second_slice = slice_words();
    const auto put = [&](std::int32_t first, std::int32_t second, std::int32_t* word) {
      if constexpr (kSlices == 1) {
        *word = pair_of(first, second);
      } else {
        *word = pair_of(first >> CHAR_BIT, second >> CHAR_BIT);
        word[second_slice] = pair_of(first & UINT8_MAX, second & UINT8_MAX);
      }
    };
    for (const int column : columns_) {
      const Right* from = matrix + std::min(columns.begin + column, columns.end - 1) * column_step;
      std::int32_t* word = packed++;
      for (std::int64_t k = 0; k + 1 < depth; k += 2, word += words) {
        put(from[k * depth_step] - zero_point, from[(k + 1) * depth_step] - zero_point, word);
      }
      if (depth % 2 != 0) put(from[(depth - 1) * depth_step] - zero_point, 0, word);
    }
  }

  const Routines& routines_;
  const Int8Microkernel& microkernel_;
  ThreadPool& threads_;
  const Node& node_;
  MatrixBatch sizes_;
  Requantizer requantizer_;
  int element_bytes_;         ///< Of the left side, and of the result.
  std::int64_t words_;        ///< The sums of a panel.
  std::vector<int> columns_;  ///< The column in a panel that each of them is for.
  std::vector<std::int32_t> steps_;
  std::vector<TilePixel> pixels_;
  std::int64_t row_parts_ = 1;  ///< Of each matrix. This or the next is 1.
  std::int64_t panel_parts_ = 1;
  std::array<const std::int32_t*, kSlices> constants_ = {};
  const std::byte* left_ = nullptr;
  const Right* right_ = nullptr;
  std::byte* output_ = nullptr;
  std::byte* scratch_ = nullptr;
};

}  // namespace

void consider_int8_matmul(const Request& request) {
  constexpr double kPackingWork = 24;
  const Node& node = request.node();
  if (!node.is<MatMul>() || !keeps_quantized_type(node)) return;
  const Value& left = node.input(0);
  const Value& right = node.input(1);
  if (!request.need(is_quantized_data(right),
                    "its right side is not int8 or int16 with one scale") ||
      !request.need(left.dtype() == DType::Int8 || left.quantization().zero_point() == 0,
                    "its left side is int16 with a zero point")) {
    return;
  }
  const double work =
      element_bytes(right) *
      (microkernel_for_shorts(request.routines()).work * static_cast<double>(node.macs()) +
       kPackingWork * static_cast<double>(right.type().elements()));
  const double cost_ns = estimate_ns({work, 1, bytes_touched({&node})});
  if (right.dtype() == DType::Int8) {
    request.offer<Int8MatMulKernel<std::int8_t>>({&node}, cost_ns, &node);
  } else {
    request.offer<Int8MatMulKernel<std::int16_t>>({&node}, cost_ns, &node);
  }
}

}  // namespace strop::cpu::native
