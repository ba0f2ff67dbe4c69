#include "cpu/providers/native/simd/elementwise.h"

#include "cpu/providers/cost.h"
#include "cpu/providers/native/float32/epilogue.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/range.h"
#include "ir/geometry/loop_nest.h"
#include "support/arithmetic.h"

namespace strop::cpu::native {
namespace {

// Long rows are cut into pieces of this many floats, for threads to share.
constexpr std::int64_t kPieceFloats = 4096;

class MapKernel final : public Kernel {
 public:
  MapKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines), threads_(resources.threads), node_(*node) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    call_ = {node_.as<Unary>(), memory.read<float>(node_.input(0)),
             memory.write<float>(node_.output()), node_.output().type().elements()};
  }

  void run() override {
    share_out(threads_, ceil_div(call_.columns, kPieceFloats), kPieceFloats, [&](Range pieces) {
      const std::int64_t first = pieces.begin * kPieceFloats;
      const std::int64_t end = std::min(pieces.end * kPieceFloats, call_.columns);
      routines_.map({call_.function, call_.input + first, call_.output + first, end - first});
    });
  }

 private:
  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  MapCall call_ = {};
};

// A `Clamp` runs as the maximum of its input and itself.
class BinaryKernel final : public Kernel {
 public:
  BinaryKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        function_(node->is<Clamp>() ? Binary{Binary::Kind::Max, node->as<Clamp>().bounds}
                                    : node->as<Binary>()),
        outer_(node->output().shape(),
               {strides_for(*node->inputs().front()), strides_for(*node->inputs().back())}),
        columns_(outer_.take_innermost()),
        rows_(outer_.take_innermost()) {}

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    operands_ = {memory.read<float>(*node_.inputs().front()),
                 memory.read<float>(*node_.inputs().back())};
    output_ = memory.write<float>(node_.output());
  }

  void run() override {
    // A piece is some whole rows, or part of one.
    const std::int64_t piece_columns = std::min(columns_.size, kPieceFloats);
    const std::int64_t piece_rows = std::min(rows_.size, kPieceFloats / piece_columns);
    const std::int64_t across = ceil_div(columns_.size, piece_columns);
    const std::int64_t down = ceil_div(rows_.size, piece_rows);
    share_out(threads_, outer_.rounds() * down * across, piece_rows * piece_columns,
              [&](Range all) {
                for (std::int64_t piece = all.begin; piece < all.end; ++piece) {
                  const std::int64_t row = piece / across % down * piece_rows;
                  const std::int64_t column = piece % across * piece_columns;
                  combine(piece / across / down, {row, std::min(row + piece_rows, rows_.size)},
                          {column, std::min(column + piece_columns, columns_.size)});
                }
              });
  }

 private:
  Shape strides_for(const Value& operand) const {
    return broadcast_strides(operand.shape(), node_.output().shape());
  }

  void combine(std::int64_t round, Range rows, Range columns) const {
    const auto offsets = outer_.offsets<2>(round);
    const auto operand = [&](int i) -> BinaryCall::Operand {
      const std::int64_t first =
          rows.begin * rows_.strides[i] + columns.begin * columns_.strides[i];
      return {operands_[i] + offsets[i] + first, columns_.strides[i] == 0, rows_.strides[i]};
    };
    float* output = output_ + (round * rows_.size + rows.begin) * columns_.size + columns.begin;
    routines_.binary({function_, operand(0), operand(1), output, columns.size(), rows.size()});
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  Binary function_;
  LoopNest outer_;
  Loop columns_;
  Loop rows_;
  std::array<const float*, 2> operands_ = {};
  float* output_ = nullptr;
};

}  // namespace

void consider_map(const Request& request) {
  const Node& node = request.node();
  if (!node.is<Unary>() || !node.output().type().is_float32()) return;
  if (!request.need(can_map(node.as<Unary>().kind), "it has no such function")) return;
  const double work = function_work(node.as<Unary>()) * elements_touched(node);
  request.offer<MapKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

void consider_binary(const Request& request) {
  constexpr double kWorkPerElement = 3;
  const Node& node = request.node();
  if (!(node.is<Binary>() || node.is<Clamp>()) || !node.input(0).type().is_float32()) return;
  if (!request.need(node.is<Clamp>() || can_combine(node.as<Binary>().kind),
                    "it has no such function")) {
    return;
  }
  const double work = kWorkPerElement * elements_touched(node);
  request.offer<BinaryKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node);
}

}  // namespace strop::cpu::native
