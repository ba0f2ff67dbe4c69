#include "mcu/portable/general/loops.h"
#include "mcu/portable/selection/heap.h"
#include "mcu/portable/selection/makers.h"

namespace strop::mcu::selection {

Offer top_k(const Node& node, const Core& core) {
  if (!node.is<TopK>()) return {};
  constexpr std::int64_t kLoopBytes = 120;
  const auto& op = node.as<TopK>();
  const TensorType& input = node.input(0).type();
  const Heap heap = {input.dtype, input.shape[op.axis], strides_of(input.shape)[op.axis], op.order};
  const auto write = [&node, op, heap](CUnit& unit) {
    const Shape output_strides = strides_of(node.output().shape());
    const general::Groups groups(node.input(0).shape(), {op.axis}, {output_strides});
    const Index result = groups.each.offset(1) + Index("rank") * output_strides[op.axis];
    const Fields fields =
        heap.define(unit) + Fields{{"keys", Index("input") + groups.each.offset(0)},
                                   {"size", heap.capacity},
                                   {"count", op.count},
                                   {"result", result.in("output")}};
    return groups.each.around(unit, unit.fill(R"(
        $position *const heap = ($position *)scratch;
        const $key *const keys = $keys;
        $for (int i = 0; i < $size; ++i) heap[i] = ($position)i;
        $arrange(heap, $size, keys);
        $for (int rank = 0; rank < $count; ++rank) $result = $take(heap, $size - rank, keys);)",
                                              fields));
  };
  const std::int64_t groups = input.elements() / std::max<std::int64_t>(heap.capacity, 1);
  return Kernel{.scratch_bytes = heap.bytes(),
                .cycles = groups * heap.cycles(op.count, core),
                .flash_bytes = Heap::kFlashBytes + kLoopBytes,
                .write = write};
}

}  // namespace strop::mcu::selection
