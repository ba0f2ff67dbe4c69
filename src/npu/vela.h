#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/tflite/writer.h"
#include "target/measurement.h"

namespace strop::npu {

struct VelaLayer {
  std::string tensor;  ///< Starts with the name of a tensor in the file, as a rule.
  std::int64_t cycles = 0;
};

struct VelaReport {
  NpuCost cost;  ///< Without the counts of operators.
  std::vector<VelaLayer> layers;
  std::vector<formats::tflite::WrittenOperator> cpu_operators;
};

/// Compiles a TFLite file with Arm's Vela, which must be in PATH.
VelaReport run_vela(std::string_view tflite);

}  // namespace strop::npu
