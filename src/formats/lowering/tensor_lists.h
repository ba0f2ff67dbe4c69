#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "ir/graph.h"

namespace strop::formats {

/// Lists of tensors: TensorFlow's tensor lists and ONNX's sequences. They exist only while reading,
/// where an empty constant stands for each, so that loops can carry it like any tensor.
///
/// A list never changes. One that differs from another in a single item stores only that item, so
/// filling a list step by step takes linear time.
class TensorLists {
 public:
  using Items = std::vector<Value*>;

  explicit TensorLists(Graph& graph) : graph_(graph) {}

  bool is_list(const Value& value) const { return lists_.contains(&value); }

  Value& make(Items items, std::optional<Shape> item_shape = {});

  /// A list of `size` items that are not set yet. Their shape may have negative, open sizes.
  Value& reserve(std::int64_t size, std::optional<Shape> item_shape);

  /// An `index` past the end makes the list longer.
  Value& with_item(const Value& list, std::int64_t index, Value& item);

  std::int64_t size(const Value& list) const { return find(list).size; }
  const std::optional<Shape>& item_shape(const Value& list) const { return find(list).item_shape; }

  /// An item that is not set is null. `at` fails on an index out of range.
  Value* at(const Value& list, std::int64_t index) const;
  Items items(const Value& list) const;

 private:
  struct List {
    std::int64_t size = 0;
    std::optional<Shape> item_shape;
    std::int64_t start = 0;  ///< Where `own` begins. All other items are those of `earlier`.
    Items own;
    const List* earlier = nullptr;
  };

  Value& add(List list);
  const List& find(const Value& list) const;

  Graph& graph_;
  std::unordered_map<const Value*, List> lists_;
};

}  // namespace strop::formats
