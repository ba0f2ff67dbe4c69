#include "formats/onnx/sequences.h"

#include <array>

#include "formats/lowering/indexing.h"

namespace strop::formats::onnx {
namespace {

Value& as_item(Term tensor, const TensorLists& lists) {
  require(!lists.is_list(tensor.value()), "it is given a sequence where it needs a tensor");
  return tensor.value();
}

Value& sequence_of(const Terms& tensors, TensorLists& lists) {
  TensorLists::Items items;
  for (const Term tensor : tensors) items.push_back(&as_item(tensor, lists));
  return lists.make(std::move(items));
}

// The position in input `index`, which is `last` if it is left out and may not lie behind that.
std::int64_t position_in(Call& call, size_t index, std::int64_t size, std::int64_t last) {
  const std::int64_t given = call.has_input(index) ? call.known_integer(index, "position") : last;
  const std::int64_t position = given < 0 ? given + size : given;
  require(position >= 0 && position <= last, "the position {} is out of range for {} tensors",
          given, size);
  return position;
}

Value& sequence_empty(Call& call, TensorLists& lists) {
  call.ignore({"dtype"});
  return lists.make({});
}

Value& sequence_construct(Call& call, TensorLists& lists) {
  return sequence_of(call.inputs(), lists);
}

Value& sequence_length(Call& call, TensorLists& lists) {
  return call.emitter().integers({}, {lists.size(call.input().value())}).value();
}

Value& sequence_at(Call& call, TensorLists& lists) {
  const Value& list = call.input().value();
  return *lists.at(list, position_in(call, 1, lists.size(list), lists.size(list) - 1));
}

Value& sequence_insert(Call& call, TensorLists& lists) {
  const Value& list = call.input().value();
  Value& item = as_item(call.input(1), lists);
  const std::int64_t size = lists.size(list);
  const std::int64_t position = position_in(call, 2, size, size);
  if (position == size) return lists.with_item(list, position, item);
  TensorLists::Items items = lists.items(list);
  items.insert(items.begin() + position, &item);
  return lists.make(std::move(items));
}

Value& sequence_erase(Call& call, TensorLists& lists) {
  TensorLists::Items items = lists.items(call.input().value());
  items.erase(items.begin() + position_in(call, 1, std::ssize(items), std::ssize(items) - 1));
  return lists.make(std::move(items));
}

Value& split_to_sequence(Call& call, TensorLists& lists) {
  const Term x = call.emitter().term(as_item(call.input(), lists));
  const int axis = x.resolve(call.integer("axis", 0));
  const bool keeps_axis = call.flag("keepdims", true) || call.has_input(1);
  const bool has_sizes = call.has_input(1) && call.input(1).rank() > 0;
  Terms parts = has_sizes
                    ? split_into(x, axis, call.known_integers(1, "split"))
                    : split_every(x, axis, call.has_input(1) ? call.known_integer(1, "split") : 1);
  for (Term& part : parts) part = keeps_axis ? part : part.squeeze({axis});
  return sequence_of(parts, lists);
}

Value& concat_from_sequence(Call& call, TensorLists& lists) {
  Terms parts;
  for (Value* item : lists.items(call.input().value())) parts.push_back(call.emitter().term(*item));
  require(!parts.empty(), "its sequence is empty");
  const std::int64_t axis = call.integer("axis");
  return (call.flag("new_axis") ? stack(parts, axis) : concat(parts, axis)).value();
}

constexpr auto kSequenceOperators = std::to_array<SequenceOperator>({
    {"ConcatFromSequence", concat_from_sequence},
    {"SequenceAt", sequence_at},
    {"SequenceConstruct", sequence_construct},
    {"SequenceEmpty", sequence_empty},
    {"SequenceErase", sequence_erase},
    {"SequenceInsert", sequence_insert},
    {"SequenceLength", sequence_length},
    {"SplitToSequence", split_to_sequence},
});

}  // namespace

const OperatorTable<SequenceOperator>& sequence_operators() {
  static const OperatorTable<SequenceOperator> table = {kSequenceOperators};
  return table;
}

}  // namespace strop::formats::onnx
