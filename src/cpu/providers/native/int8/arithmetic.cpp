// int8 and int16 arithmetic with broadcasting.

#include <array>
#include <cstdlib>
#include <cstring>

#include "cpu/providers/cost.h"
#include "cpu/providers/native/implementations.h"
#include "cpu/providers/native/int8/element_map.h"
#include "cpu/providers/native/int8/operands.h"
#include "cpu/providers/native/range.h"
#include "cpu/providers/native/simd/int8_elementwise.h"
#include "ir/geometry/loop_nest.h"
#include "ir/ops/binary.h"

namespace strop::cpu::native {
namespace {

class Int8BinaryKernel final : public Kernel {
 public:
  Int8BinaryKernel(const Routines& routines, const StepResources& resources, const Node* node,
                   const Int8BinaryCall& rule)
      : routines_(routines),
        threads_(resources.threads),
        node_(*node),
        outer_(node->output().shape(), {strides_for(0), strides_for(1)}),
        columns_(outer_.take_innermost()),
        rows_(outer_.take_innermost()),
        call_(rule) {
    for (const int i : {0, 1}) {
      call_.operands[i].is_scalar = columns_.strides[i] == 0;
      call_.operands[i].row_stride = rows_.strides[i];
    }
  }

  void bind(Memory& memory, std::byte* /*scratch*/) override {
    for (const int i : {0, 1}) inputs_[i] = memory.read<std::byte>(node_.input(i));
    output_ = memory.write<std::byte>(node_.output());
  }

  // Threads share out the outermost loop that there is.
  void run() override {
    const Range rows = {0, rows_.size};
    const Range columns = {0, columns_.size};
    if (rows.size() == 1) {
      share_out(threads_, columns.size(), 1, [&](Range part) { combine(0, rows, part); });
    } else if (outer_.rounds() == 1) {
      share_out(threads_, rows.size(), columns.size(),
                [&](Range part) { combine(0, part, columns); });
    } else {
      share_out(threads_, outer_.rounds(), rows.size() * columns.size(), [&](Range part) {
        for (auto round = part.begin; round < part.end; ++round) combine(round, rows, columns);
      });
    }
  }

 private:
  Shape strides_for(int input) const {
    return broadcast_strides(node_.input(input).shape(), node_.output().shape());
  }

  void combine(std::int64_t round, Range rows, Range columns) const {
    Int8BinaryCall call = call_;
    const auto offsets = outer_.offsets<2>(round);
    for (const int i : {0, 1}) {
      const std::int64_t first =
          offsets[i] + rows.begin * rows_.strides[i] + columns.begin * columns_.strides[i];
      call.operands[i].data = inputs_[i] + first * call.element_bytes;
    }
    const std::int64_t first = (round * rows_.size + rows.begin) * columns_.size + columns.begin;
    call.output = output_ + first * call.element_bytes;
    call.rows = rows.size();
    call.columns = columns.size();
    if (!combine_joined_rows(call)) routines_.int8_binary(call);
  }

  // Short rows would leave vectors half empty. Where one operand is the same in each, as a gate or
  // a bias for each channel is, copies of it let many rows count as one.
  bool combine_joined_rows(Int8BinaryCall call) const {
    constexpr std::int64_t kJoinedBytes = 4096;
    constexpr std::int64_t kFewestJoined = 4;
    const std::int64_t row_bytes = call.columns * call.element_bytes;
    const std::int64_t joined = std::min(kJoinedBytes / row_bytes, call.rows / kFewestJoined);
    const bool repeats_first = call.operands[0].row_stride == 0;
    Int8BinaryCall::Operand& repeated = call.operands[repeats_first ? 0 : 1];
    Int8BinaryCall::Operand& whole = call.operands[repeats_first ? 1 : 0];
    if (joined < kFewestJoined || repeated.is_scalar || whole.is_scalar ||
        repeated.row_stride != 0 || whole.row_stride != call.columns) {
      return false;
    }
    alignas(kAlignment) std::array<std::byte, kJoinedBytes + kAlignment> copies;
    for (std::int64_t i = 0; i < joined; ++i) {
      std::memcpy(&copies[i * row_bytes], repeated.data, row_bytes);
    }
    repeated.data = copies.data();

    const auto combine_next = [&](std::int64_t groups, std::int64_t rows_of_group) {
      call.rows = groups;
      call.columns = whole.row_stride = rows_of_group * columns_.size;
      routines_.int8_binary(call);
      const std::int64_t done = groups * rows_of_group * row_bytes;
      whole.data = static_cast<const std::byte*>(whole.data) + done;
      call.output = static_cast<std::byte*>(call.output) + done;
    };
    const auto [groups, rest] = std::div(call.rows, joined);
    combine_next(groups, joined);
    combine_next(1, rest);
    return true;
  }

  const Routines& routines_;
  ThreadPool& threads_;
  const Node& node_;
  LoopNest outer_;
  Loop columns_;
  Loop rows_;
  Int8BinaryCall call_;
  const std::byte* inputs_[2] = {};
  std::byte* output_ = nullptr;
};

}  // namespace

void consider_int8_binary(const Request& request) {
  constexpr double kWorkPerElement = 10;
  const Node& node = request.node();
  if (!node.is<Binary>() || !maps_quantized_data(node) || !is_quantized_data(node.input(1))) return;
  const std::optional<Int8BinaryCall> rule = int8_binary_rule(node);
  request.need(rule.has_value(), "it has no such function, or none for mixed types");
  if (!rule || offer_map_steps(request)) return;
  const double work = kWorkPerElement * elements_touched(node);
  request.offer<Int8BinaryKernel>({&node}, estimate_ns({work, 1, bytes_touched({&node})}), &node,
                                  *rule);
}

}  // namespace strop::cpu::native
