// TensorFlow's lists of tensors, as its own operators ("Flex") and as LiteRT's custom ones. Both
// take the same inputs, and their options only repeat what the tensors' types say.

#include <algorithm>

#include "formats/tflite/read/translations.h"
#include "ir/ops/movement.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

TensorLists& lists_of(const Operation& op) { return op.scope.shared->lists; }

const Value& list_input(const Operation& op) {
  return op.scope.value(op.preparation, op.input_tensor(0));
}

void set_list_output(const Operation& op, Value& list) {
  require(op.scope.is_list(op.output_tensor()), "its output is not a list");
  op.scope.bind(op.builder, op.output_tensor(), list);
}

// An open size is -1. A single -1, which is no list, leaves the rank open too.
std::optional<Shape> item_shape_input(const Operation& op, size_t index) {
  if (!op.has_input(index) || op.input(index).rank() == 0) return std::nullopt;
  return op.integers(index);
}

// The zeros that an item is until it is set. Input `shape_index` may tell more of their shape.
Value& unset_item(const Operation& op, size_t shape_index, size_t output) {
  const TensorLists::Items items = lists_of(op).items(list_input(op));
  const auto set = std::ranges::find_if(items, [](const Value* item) { return item != nullptr; });
  std::optional<Shape> shape = set != items.end() ? std::optional((*set)->shape()) : std::nullopt;
  for (const std::optional<Shape>& hint :
       {lists_of(op).item_shape(list_input(op)), item_shape_input(op, shape_index)}) {
    if (!shape) shape = hint;
    if (!hint || hint->size() != shape->size()) continue;
    std::ranges::transform(*shape, *hint, shape->begin(),
                           [](auto a, auto b) { return std::max(a, b); });
  }
  require(shape && std::ranges::count(*shape, -1) == 0,
          "it reads an item that was never set, and whose shape is open");
  return op.builder.constant(Tensor(op.output_type(output).with_shape(*shape)));
}

void set_item_output(const Operation& op, std::int64_t index, size_t shape_index, size_t output) {
  Value* item = lists_of(op).at(list_input(op), index);
  op.set_output(item != nullptr ? *item : unset_item(op, shape_index, output), output);
}

void set_stacked_output(const Operation& op, const TensorLists::Items& items, size_t shape_index) {
  const Emitter emitter(op.builder);
  const bool is_full = !items.empty() && std::ranges::count(items, nullptr) == 0;
  Value* zeros = is_full ? nullptr : &unset_item(op, shape_index, 0);
  Terms rows;
  for (Value* item : items) rows.push_back(emitter.term(item != nullptr ? *item : *zeros));
  const Term stacked =
      rows.empty() ? emitter.term(*zeros).unsqueeze(0).slice(0, 0, 0) : stack(rows, 0);
  op.set_output(stacked.value());
}

void read_list_reserve(const Operation& op) {
  set_list_output(op, lists_of(op).reserve(op.integer(1), item_shape_input(op, 0)));
}

void read_empty_list(const Operation& op) {
  set_list_output(op, lists_of(op).reserve(0, item_shape_input(op, 0)));
}

void read_list_from_tensor(const Operation& op) {
  const Emitter emitter(op.builder);
  const Term rows = emitter.term(op.input(0));
  TensorLists::Items items;
  for (std::int64_t i = 0; i < rows.size(0); ++i) items.push_back(&rows.at(0, i).value());
  const Shape item_shape(rows.shape().begin() + 1, rows.shape().end());
  set_list_output(op, lists_of(op).make(std::move(items), item_shape));
}

void read_list_get_item(const Operation& op) { set_item_output(op, op.integer(1), 2, 0); }

void read_list_set_item(const Operation& op) {
  set_list_output(op, lists_of(op).with_item(list_input(op), op.integer(1), op.input(2)));
}

void read_list_push_back(const Operation& op) {
  const Value& list = list_input(op);
  set_list_output(op, lists_of(op).with_item(list, lists_of(op).size(list), op.input(1)));
}

void read_list_pop_back(const Operation& op) {
  TensorLists::Items items = lists_of(op).items(list_input(op));
  set_item_output(op, std::ssize(items) - 1, 1, 1);
  items.pop_back();
  set_list_output(op, lists_of(op).make(std::move(items), lists_of(op).item_shape(list_input(op))));
}

void read_list_stack(const Operation& op) {
  set_stacked_output(op, lists_of(op).items(list_input(op)), 1);
}

void read_list_gather(const Operation& op) {
  TensorLists::Items items;
  for (const std::int64_t index : op.integers(1)) {
    items.push_back(lists_of(op).at(list_input(op), index));
  }
  set_stacked_output(op, items, 2);
}

void read_list_length(const Operation& op) {
  const auto length = static_cast<std::int32_t>(lists_of(op).size(list_input(op)));
  op.set_output(op.builder.constant(Tensor::of({}, std::vector{length})));
}

}  // namespace

Translations list_translations() {
  return {
      {"FlexEmptyTensorList", read_empty_list},
      {"FlexTensorListFromTensor", read_list_from_tensor},
      {"FlexTensorListGather", read_list_gather},
      {"FlexTensorListGetItem", read_list_get_item},
      {"FlexTensorListLength", read_list_length},
      {"FlexTensorListPopBack", read_list_pop_back},
      {"FlexTensorListPushBack", read_list_push_back},
      {"FlexTensorListReserve", read_list_reserve},
      {"FlexTensorListSetItem", read_list_set_item},
      {"FlexTensorListStack", read_list_stack},
      {"TensorListFromTensor", read_list_from_tensor},
      {"TensorListGetItem", read_list_get_item},
      {"TensorListLength", read_list_length},
      {"TensorListPopBack", read_list_pop_back},
      {"TensorListPushBack", read_list_push_back},
      {"TensorListReserve", read_list_reserve},
      {"TensorListSetItem", read_list_set_item},
      {"TensorListStack", read_list_stack},
  };
}

}  // namespace strop::formats::tflite
