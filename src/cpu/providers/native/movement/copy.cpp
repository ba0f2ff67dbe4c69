// Operators that only move elements, of any type, as lists of strided copies.

#include "arithmetic/padding_rule.h"
#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/movement/strided_copy.h"
#include "ir/ops/movement.h"

namespace strop::cpu::native {
namespace {

struct Move {
  const Value* source;  // Null for the padding's element.
  Shape shape;
  Region from;
  Region to;
};

Region whole_of(const Value& value) { return {0, strides_of(value.shape())}; }

Region sliced_region(const Node& node) {
  Region region = whole_of(node.input(0));
  for (size_t axis = 0; axis < region.strides.size(); ++axis) {
    const Slice::Range& range = node.as<Slice>().ranges[axis];
    region.offset += range.start * region.strides[axis];
    region.strides[axis] *= range.size > 1 ? range.step : 1;
  }
  return region;
}

std::vector<Move> concat_moves(const Node& node) {
  const int axis = node.as<Concat>().axis;
  std::vector<Move> moves;
  Region to = whole_of(node.output());
  for (const Value* input : node.inputs()) {
    moves.push_back({input, input->shape(), whole_of(*input), to});
    to.offset += input->shape()[axis] * to.strides[axis];
  }
  return moves;
}

// The input goes in the middle. Then each axis in turn, from the last, grows to its full size.
std::vector<Move> pad_moves(const Node& node) {
  const Pad& pad = node.as<Pad>();
  Shape filled = node.input(0).shape();
  Region middle = whole_of(node.output());
  for (size_t axis = 0; axis < filled.size(); ++axis) {
    middle.offset += pad.before[axis] * middle.strides[axis];
  }
  std::vector<Move> moves = {{&node.input(0), filled, whole_of(node.input(0)), middle}};
  for (size_t axis = filled.size(); axis-- > 0;) {
    const std::int64_t size = filled[axis];
    const auto at = [&](std::int64_t position) {
      return Region{middle.offset + position * middle.strides[axis], middle.strides};
    };
    for (const Range side : {Range{-pad.before[axis], 0}, Range{size, size + pad.after[axis]}}) {
      if (pad.mode == Pad::Mode::Constant) {
        filled[axis] = side.size();
        if (side.size() > 0)
          moves.push_back({nullptr, filled, {0, Shape(filled.size())}, at(side.begin)});
        continue;
      }
      filled[axis] = 1;
      for (std::int64_t position = side.begin; position < side.end; ++position) {
        const std::int64_t source = *arithmetic::padding_source(pad.mode, position, size);
        moves.push_back({&node.output(), filled, at(source), at(position)});
      }
    }
    middle = at(-pad.before[axis]);
    filled[axis] = node.output().shape()[axis];
  }
  return moves;
}

std::vector<Move> moves_of(const Node& node) {
  if (node.is<Concat>()) return concat_moves(node);
  if (node.is<Pad>()) return pad_moves(node);

  const Value& input = node.input(0);
  const Shape& shape = node.output().shape();
  Region from;
  if (node.is<Slice>()) {
    from = sliced_region(node);
  } else if (const auto* transpose = node.get_if<Transpose>()) {
    from.strides = permute(strides_of(input.shape()), transpose->permutation);
  } else {
    from.strides = broadcast_strides(input.shape(), shape);
  }
  return {{&input, shape, from, whole_of(node.output())}};
}

class CopyKernel final : public Kernel {
 public:
  CopyKernel(const Routines& routines, const StepResources& resources, const Node* node)
      : routines_(routines), threads_(resources.threads), result_(node->output()) {
    for (const Move& move : moves_of(*node)) {
      copies_.push_back({{move.shape, move.from, move.to, size_of(result_.dtype())}, move.source});
    }
    if (const Pad* pad = node->get_if<Pad>(); pad != nullptr && pad->mode == Pad::Mode::Constant) {
      padding_ = arithmetic::padding_element(result_.type(), pad->value);
    }
  }

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    output_ = memory.write<std::byte>(result_);
    for (BoundCopy& bound : copies_) {
      bound.from = bound.source != nullptr ? memory.read<std::byte>(*bound.source)
                                           : padding_->bytes().data();
    }
  }

  void run() override {
    for (const BoundCopy& bound : copies_) bound.copy.run(routines_, threads_, bound.from, output_);
  }

 private:
  struct BoundCopy {
    StridedCopy copy;
    const Value* source;
    const std::byte* from = nullptr;
  };

  const Routines& routines_;
  ThreadPool& threads_;
  const Value& result_;
  std::vector<BoundCopy> copies_;
  std::optional<Tensor> padding_;
  std::byte* output_ = nullptr;
};

// A mirrored or repeated border takes a copy for each of its positions.
bool has_wide_border(const Node& node) {
  constexpr std::int64_t kWidest = 4096;
  const Pad* pad = node.get_if<Pad>();
  const auto is_wide = [](std::int64_t width) { return width > kWidest; };
  return pad != nullptr && pad->mode != Pad::Mode::Constant &&
         (std::ranges::any_of(pad->before, is_wide) || std::ranges::any_of(pad->after, is_wide));
}

}  // namespace

void consider_copy(const Request& request) {
  const Node& node = request.node();
  const bool only_moves = node.is<Transpose>() || node.is<Slice>() || node.is<Concat>() ||
                          node.is<Pad>() || node.is<Broadcast>();
  if (!only_moves || !request.need(!has_wide_border(node), "the border is too wide")) return;

  // Only four-byte elements are transposed with vectors.
  const bool goes_singly = node.is<Transpose>() && size_of(node.output().dtype()) != sizeof(float);
  const auto elements = static_cast<double>(node.output().type().elements());
  const auto bytes = static_cast<double>(node.output().type().bytes());
  request.offer<CopyKernel>({&node}, estimate_ns({elements * (goes_singly ? 16 : 2), 1, 2 * bytes}),
                            &node);
}

}  // namespace strop::cpu::native
