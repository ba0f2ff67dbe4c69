#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/read_options.h"
#include "ir/graph.h"

namespace strop::formats {

/// The size of an axis that the file leaves open.
constexpr std::int64_t kDynamicSize = -1;

/// An input as a model file declares it.
struct DeclaredInput {
  std::string name;
  TensorType type;                     ///< Its shape may hold `kDynamicSize`.
  std::optional<Shape> default_shape;  ///< For a dynamic input that the user does not pin.
  bool has_rank = true;                ///< If not, any shape may be pinned.
};

/// Adds the inputs to `graph` as `options` pin them, and returns the value of each, in order. Those
/// given by `--const` become constants. Fails, naming the flag to add, if a shape stays open.
std::vector<Value*> add_inputs(Graph& graph, std::span<const DeclaredInput> inputs,
                               const ReadOptions& options);

}  // namespace strop::formats
