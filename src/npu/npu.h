#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "target/target.h"

namespace strop::npu {

/// "neutron" and "ethos-u55".
std::vector<std::string> npu_names();

/// Where one operator of the written file would run.
struct Placement {
  std::string name;
  std::string source;
  std::string tflite_operator;
  std::optional<std::string> why_on_cpu;  ///< Nothing if the NPU takes it.
};

struct Converted {
  std::string tflite;
  std::vector<Placement> placements;  ///< In the file's order.
};

/// Writes a graph that has been through the passes as TFLite, shaped for `npu` unless it is empty.
Converted convert(const Graph& graph, std::string_view npu);

/// Measures by converting the model and running Vela on it.
std::unique_ptr<Target> make_ethos_u55_target();

}  // namespace strop::npu
