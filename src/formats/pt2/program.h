#pragma once

// An exported program as plain data. Only its parser knows that the file spells it in JSON.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "formats/lowering/elements.h"

namespace strop::formats::pt2 {

/// A Python number.
using Number = std::variant<bool, std::int64_t, double>;

inline double to_real(const Number& number) {
  return std::visit([](auto held) { return static_cast<double>(held); }, number);
}

/// For PyTorch's number of a type in this format, which is not c10's.
StoredType scalar_type(std::int64_t code);

struct TensorMeta {
  StoredType type;
  bool is_strided = true;

  /// Where these are symbolic, they are those of the example that the model was exported with.
  Shape sizes;
  Shape strides;
  std::int64_t offset = 0;

  std::vector<std::string> symbols;  ///< For each size, its expression; empty if it is fixed.

  bool is_complex() const { return type.name == "complex64"; }

  /// With `kDynamicSize` for each symbolic size.
  Shape declared_shape() const;
};

struct FxGraph;

/// One argument or result of a node.
struct Argument {
  enum class Kind { None, Literal, Text, Tensor, Symbol, List, Subgraph, Other };

  Kind kind = Kind::None;
  Number number;     ///< Of a literal. Enumerations such as `dtype` are integers.
  std::string text;  ///< Or the name of a tensor, of a symbolic number, or of another kind.
  std::vector<Argument> items;
  std::shared_ptr<const FxGraph> graph;
};

struct FxNode {
  struct Input {
    std::string name;
    Argument argument;
  };

  std::string name;
  std::string target;  ///< "aten.conv1d.default".
  std::string module;  ///< Its path; empty for the root.
  std::vector<Input> inputs;
  std::vector<Argument> outputs;  ///< Lists are flattened.
};

struct FxGraph {
  std::vector<Argument> inputs;
  std::vector<Argument> outputs;
  std::vector<FxNode> nodes;
  std::unordered_map<std::string, TensorMeta> tensors;

  const TensorMeta& meta(const std::string& tensor) const;
};

/// A parameter, a buffer or a constant.
struct StoredInput {
  std::string tensor;  ///< Its name in the graph.
  std::string path;    ///< Its name in the module.
};

struct SymbolRange {
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;
};

struct Program {
  FxGraph graph;
  std::vector<std::string> user_inputs;
  std::vector<StoredInput> stored_inputs;
  std::vector<Argument> user_outputs;
  std::vector<std::string> output_keys;  ///< One for each of those; empty where it has none.
  std::map<std::string, std::string> mutations;  ///< From a buffer's path to its next value.
  std::map<std::string, SymbolRange> ranges;

  const std::string& output_name(size_t index) const {
    return output_keys[index].empty() ? user_outputs[index].text : output_keys[index];
  }
};

/// Where a stored input's elements are.
struct Payload {
  std::string entry;
  std::optional<TensorMeta> meta;  ///< Absent if it is pickled.
};

Program parse_program(std::string_view json);

/// By path. `folder` goes in front of each entry's name.
std::map<std::string, Payload> parse_payloads(std::string_view json, const std::string& folder);

}  // namespace strop::formats::pt2
