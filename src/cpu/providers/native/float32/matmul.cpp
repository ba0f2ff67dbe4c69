// A product of two computed tensors. The right side is packed anew on each run.

#include "ir/ops/matmul.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/product.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/matrix_batch.h"

namespace strop::cpu::native {
namespace {

PanelLayout right_side_layout(const Routines& routines, const MatrixBatch& sizes) {
  return {routines, sizes.rows, sizes.depth, sizes.columns};
}

class MatMulKernel final : public Kernel {
 public:
  MatMulKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        is_transposed_(node->as<MatMul>().transpose_rhs),
        sizes_(*node),
        layout_(right_side_layout(routines, sizes_)),
        source_({.pixel_step = layout_.depth()}) {}

  std::int64_t scratch_bytes() const override {
    return threads_.count() * layout_.floats() * std::int64_t{sizeof(float)};
  }

  void bind(Memory& memory, std::byte* scratch) override {
    left_ = memory.read<float>(node_.input(0));
    right_ = memory.read<float>(node_.input(1));
    output_ = memory.write<float>(node_.output());
    packed_ = reinterpret_cast<float*>(scratch);
  }

  void run() override {
    const std::int64_t parts = ceil_div(threads_.count(), sizes_.batch.rounds());
    threads_.for_each(sizes_.batch.rounds() * parts, [&](std::int64_t task, int thread) {
      multiply_matrix(task / parts, Range{0, sizes_.rows}.part(task % parts, parts),
                      packed_ + thread * layout_.floats());
    });
  }

 private:
  void multiply_matrix(std::int64_t index, Range rows, float* packed) const {
    const std::int64_t depth = layout_.depth();
    const std::int64_t columns = layout_.columns();
    const auto [left, right] = sizes_.batch.offsets<2>(index);
    pack_bias(layout_, nullptr, packed);
    if (is_transposed_) {
      pack_columns(routines_, layout_, right_ + right * depth * columns, depth, {0, depth}, packed);
    } else {
      pack_rows(routines_, layout_, right_ + right * depth * columns, columns, packed);
    }
    multiply({routines_, layout_, packed, source_, left_ + left * sizes_.rows * depth}, rows,
             {0, layout_.panels()},
             {output_ + index * sizes_.rows * columns, {.pixel_step = columns}, no_epilogue_});
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  bool is_transposed_;
  MatrixBatch sizes_;
  PanelLayout layout_;
  RowSource source_;

  Epilogue no_epilogue_;
  const float* left_ = nullptr;
  const float* right_ = nullptr;
  float* output_ = nullptr;
  float* packed_ = nullptr;
};

}  // namespace

void consider_matmul(const Request& request) {
  constexpr double kPackingWork = 8;
  const Node& node = request.node();
  if (!node.is<MatMul>() || !node.output().type().is_float32()) return;
  const MatrixBatch sizes(node);
  const PanelLayout layout = right_side_layout(request.routines(), sizes);
  const double work =
      static_cast<double>(sizes.batch.rounds()) *
      (layout.work(sizes.rows) + kPackingWork * static_cast<double>(layout.floats()));
  request.offer<MatMulKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
