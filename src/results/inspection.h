#pragma once

// The result of `inspect`.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ir/class_names.h"
#include "ir/stream.h"
#include "ir/tensor_type.h"
#include "results/quantization.h"
#include "results/step.h"

namespace strop {

struct NamedType {
  std::string name;
  TensorType type;
};

struct UnsupportedOperator {
  std::string kind;    ///< As the model's format spells it, or as the graph does.
  std::string source;  ///< Its name in the model.
  std::string reason;  ///< May be empty.
};

/// What can be said of a model on a target without running it.
struct Inspection {
  std::string model;
  std::string target;
  std::string signature;  ///< The key of the TFLite signature that was read, if there is one.
  std::vector<NamedType> inputs;
  std::vector<NamedType> outputs;
  std::vector<NamedType> states;
  ClassNames classes;
  std::optional<Stream> stream;
  std::map<std::string, int> operators;  ///< After the passes.
  std::int64_t macs = 0;
  std::int64_t weight_bytes = 0;
  std::vector<UnsupportedOperator> unsupported;
  std::optional<Schedule> schedule;  ///< None if anything is unsupported.
  std::optional<QuantizationReport> quantization;
  std::string graph;  ///< Printed after the passes.
};

}  // namespace strop
