#include "formats/lowering/tensor_lists.h"

#include "ir/allowance.h"
#include "support/error.h"

namespace strop::formats {

Value& TensorLists::make(Items items, std::optional<Shape> item_shape) {
  Allowance::spend(items.size() * sizeof(void*));
  return add({std::ssize(items), std::move(item_shape), 0, std::move(items)});
}

Value& TensorLists::reserve(std::int64_t size, std::optional<Shape> item_shape) {
  require(size >= 0, "a list cannot have {} items", size);
  return add({size, std::move(item_shape)});
}

Value& TensorLists::with_item(const Value& list, std::int64_t index, Value& item) {
  require(index >= 0, "the index {} is out of range", index);
  const List& earlier = find(list);
  return add({std::max(earlier.size, index + 1), earlier.item_shape, index, {&item}, &earlier});
}

Value* TensorLists::at(const Value& list, std::int64_t index) const {
  require(index >= 0 && index < size(list), "the index {} is out of range for a list of {}", index,
          size(list));
  for (const List* each = &find(list); each != nullptr; each = each->earlier) {
    Allowance::spend(1);  // Bounds the time that searches take.
    const std::int64_t position = index - each->start;
    if (position >= 0 && position < std::ssize(each->own)) return each->own[position];
  }
  return nullptr;
}

TensorLists::Items TensorLists::items(const Value& list) const {
  Allowance::spend(size(list) * std::int64_t{sizeof(void*)});
  Items all(size(list));
  for (const List* each = &find(list); each != nullptr; each = each->earlier) {
    Allowance::spend(1);
    for (size_t i = 0; i < each->own.size(); ++i) {
      if (all[each->start + i] == nullptr) all[each->start + i] = each->own[i];
    }
  }
  return all;
}

Value& TensorLists::add(List list) {
  Value& handle = graph_.add_constant(Tensor({DType::Float32, {0}}));
  lists_.emplace(&handle, std::move(list));
  return handle;
}

const TensorLists::List& TensorLists::find(const Value& list) const {
  require(is_list(list), "it is given a tensor where it needs a list of them");
  return lists_.at(&list);
}

}  // namespace strop::formats
