#pragma once

// An ONNX model as plain data. Only its parser knows protobuf.

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "formats/lowering/elements.h"
#include "formats/onnx/external_data.h"

namespace strop::formats::onnx {

/// For a `TensorProto.DataType`.
StoredType element_type(std::int64_t code);

/// What the file holds but a graph cannot. It is refused only if something uses it.
struct Unreadable {
  std::string reason;
};

struct OnnxGraph;
using Subgraph = std::shared_ptr<const OnnxGraph>;

/// A single number is a list of one.
using Attribute = std::variant<std::vector<std::int64_t>, std::vector<float>,
                               std::vector<std::string>, StoredTensor, Subgraph, Unreadable>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct OnnxNode {
  std::string name;
  std::string op;                   ///< With its domain in front, unless that is the default one.
  std::vector<std::string> inputs;  ///< Empty for one that is left out, here and below.
  std::vector<std::string> outputs;
  Attributes attributes;

  /// In a function that is not inlined yet: attributes that are the call's, with their names there.
  std::map<std::string, std::string> references;
};

struct DeclaredType {
  StoredType element;
  std::optional<Shape> shape;  ///< May hold `kDynamicSize`.
};

struct TextTensor {
  Shape shape;
  std::vector<std::string> elements;
};

struct OnnxGraph {
  std::vector<std::string> inputs;  ///< Without those that have an initializer.
  std::vector<std::string> outputs;
  std::vector<OnnxNode> nodes;
  std::map<std::string, std::variant<StoredTensor, Unreadable>> initializers;
  std::map<std::string, TextTensor> texts;  ///< What the initializers of type string hold.
  std::unordered_map<std::string, DeclaredType> types;
};

struct OnnxModel {
  OnnxGraph graph;
  std::int64_t opset = 0;  ///< Of the default domain; 0 if the model does not import it.
  std::map<std::string, MappedFile> data_files;  ///< By location.
};

std::vector<const OnnxGraph*> subgraphs_of(const OnnxNode& node);

/// Its inputs, its initializers and its nodes' outputs.
std::vector<std::string_view> names_defined_in(const OnnxGraph& graph);

/// Its inputs, and the names that its subgraphs take from outside themselves.
std::vector<std::string_view> names_read_by(const OnnxNode& node);

/// The nodes come in an order in which they can run, with the model's functions inlined.
OnnxModel parse_model(const MappedFile& file, ExternalData external);

}  // namespace strop::formats::onnx
