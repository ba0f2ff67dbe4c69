#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "ir/graph.h"
#include "ir/ops/conv.h"
#include "ir/ops/unary.h"

namespace strop::formats::tflite {

/// Where TFLite has several spellings, the one that the file's consumer prefers. The default suits
/// LiteRT and TFLite Micro.
struct Dialect {
  /// Whether to write TRANSPOSE_CONV where that is possible, or an ordinary convolution instead.
  bool (*keeps_transposed)(const Node& conv_transpose) = [](const Node&) { return true; };

  /// A convolution or maximum with a longer stride gets its padding from a PAD.
  std::int64_t max_padded_stride = std::numeric_limits<std::int64_t>::max();

  /// Functions that stay int8 operators although TFLite Micro has none that gives our bytes.
  std::vector<Unary::Kind> int8_functions;

  /// Whether to compose SiLU and the like of integer operators, which rounds once more, instead of
  /// looking them up with a GATHER, which NPUs lack.
  bool composes_functions = false;

  bool packs_int4 = false;  ///< If not, int4 weights are written as int8.

  bool resizes_batches = true;  ///< If not, each image gets a RESIZE_BILINEAR of its own.
};

/// Rewrites a graph whose windows are 2-D until each node is one builtin operator. Integer results
/// keep their bytes, but for the nodes that the returned notes name. The graph is then fit only
/// for `write`. Fails, naming the node, on what TFLite cannot express.
std::vector<std::string> legalize(Graph& graph, const Dialect& dialect = {});

struct WrittenOperator {
  std::string builtin;         ///< "CONV_2D".
  std::string output;          ///< The name of its output tensor, which is unique in the file.
  const Node* node = nullptr;  ///< Null for what handles variables.
};

struct Written {
  std::string bytes;
  std::vector<WrittenOperator> operators;  ///< Of the main subgraph, in order.
  /// As the signature has them, where a name that repeats has been made unique.
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
};

constexpr std::string_view kDefaultSignature = "serving_default";

/// The states that become resource variables. The others are kept inside their operators.
std::vector<State> variables_of(const Graph& graph);

/// Serializes a legalized graph, with the default signature.
Written write(const Graph& graph);

/// A file from `write`, with another key for its signature.
std::string with_signature_key(std::string_view file, const std::string& key);

/// The kernels that TFLite Micro lacks for a file from `write`, a sentence each.
std::vector<std::string> why_litert_is_needed(std::string_view file);

}  // namespace strop::formats::tflite
