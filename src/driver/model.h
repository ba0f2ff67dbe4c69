#pragma once

// The first stage of every job: a model is read, optimized and, if asked, quantized.

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/states.h"
#include "formats/signature.h"
#include "ir/graph.h"
#include "ir/stream.h"
#include "quantize/quantize.h"
#include "results/data_report.h"
#include "results/inspection.h"
#include "results/quantization.h"
#include "support/error.h"
#include "support/mapped_file.h"

namespace strop::cache {
class ModelCache;
}

namespace strop::driver {

/// An array, and what to call it in a message: usually its file.
struct NamedArray {
  std::string name;
  Tensor values;
  std::string port;  ///< The input or output that it is for. Empty if its position says that.
  bool holds_calls = false;  ///< strop itself stacked several on its first axis.
};

using NamedArrays = std::vector<NamedArray>;

struct Model;

/// Files become arrays only once it is known what the model takes.
using ArraysFor = std::function<NamedArrays(const Model&)>;

struct ModelOptions {
  std::map<std::string, Shape> shapes;
  std::map<std::string, Tensor> constants;
  ArraysFor calibration;  ///< One per input, with samples stacked on a new first axis; or null.
  quantize::Options quantization;
  std::string save_recipe;  ///< The file for the recipe that the quantizer settles on, if any.
  std::string signature;
  std::vector<std::string> outputs;  ///< Where to cut the model, if anywhere.
  StatePairs states;
  std::optional<StreamRequest> stream;
  std::filesystem::path cache;  ///< The folder of `--cache`, or empty.

  /// Nothing will be verified against the model, so a cache may spare reading it.
  bool only_runs = false;
};

/// The quantized model misses the accuracy that was asked for. That is a finding, like an exceeded
/// budget, and not a fault in the input.
class TooInaccurate : public Error {
 public:
  using Error::Error;
};

/// A model after all that does not depend on the target. Every graph here has the source model's
/// inputs and outputs.
struct Model {
  std::string name;  ///< The path, as given.
  formats::Signature signature;
  Graph as_read;  ///< Under `only_runs`, a copy of `optimized`, unless it is calibrated.
  std::int64_t macs = 0;
  bool has_loops = false;  ///< In the file. `as_read` has them unrolled.

  /// What the reader could not translate, or the reference cannot run.
  std::vector<UnsupportedOperator> unsupported;
  std::vector<std::string> supported_cut;  ///< Outputs with which none of that is needed, if any.

  /// After the passes and, under calibration, the quantizer. With anything `unsupported`, this is
  /// a copy of `as_read`.
  Graph optimized;

  /// What calibration adds.
  struct Calibrated {
    Graph float_graph;  ///< After the passes, before the quantizer.
    Graph int8_graph;   ///< Straight from the quantizer.
    std::vector<Tensors> samples;
    QuantizationReport report;
    quantize::Recipe recipe;
    bool widens_interface = false;
    std::function<std::vector<quantize::Alternative>()> alternatives;
    std::vector<std::ranges::minmax_result<float>> input_ranges;  ///< Over the samples.
    DataReports data;  ///< For a caller that reads more data for this model later.
  };
  std::optional<Calibrated> calibrated;

  /// Set under `--stream`. This is then the model of one call, with a call's inputs and outputs,
  /// and only `source` may be calibrated.
  std::optional<Stream> stream;
  std::shared_ptr<const Model> source;

  std::shared_ptr<const cache::ModelCache> cache;  ///< For its plans on the host; or null.

  /// The model as it would be without `--stream`.
  const Model& whole() const { return source ? *source : *this; }

  /// The graph whose results every target must give.
  const Graph& specification() const { return calibrated ? calibrated->int8_graph : as_read; }

  std::optional<QuantizationReport> quantization() const {
    return whole().calibrated ? std::optional(whole().calibrated->report) : std::nullopt;
  }
};

/// Runs `action`, and names the model in its errors, a lack of memory among them.
template <typename Action>
decltype(auto) for_model(const std::string& name, const Action& action) {
  try {
    return with_context(name, action);
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory. Use a smaller model or input, or try --optimize ram", name);
  }
}

Model load_model(const std::filesystem::path& path, const ModelOptions& options);
Model load_model(std::string name, const MappedFile& file, const ModelOptions& options);

/// What `load_model` gives for the same file with `calibration` and `options` among its own.
Model quantized(const Model& model, const NamedArrays& calibration,
                const quantize::Options& options, const DataReports& data);

/// The model in plain int8, whatever that does to its accuracy: for learning what it would cost.
Model roughly_quantized(const Model& model, std::span<const Tensors> calls);

/// Fails unless the model was calibrated.
void save_recipe(const Model& model, const std::filesystem::path& path);

}  // namespace strop::driver
