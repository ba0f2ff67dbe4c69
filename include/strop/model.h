#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "strop/dtype.h"
#include "strop/export.h"

namespace strop {

/// An input or an output. Its elements are dense and row-major, in the source model's layout.
struct TensorInfo {
  std::string name;
  DType dtype = DType::Float32;
  std::vector<std::int64_t> shape;
  std::size_t bytes = 0;
  /// real = scale * (stored - zero_point). The scale is 0 unless the tensor is quantized.
  float scale = 0;
  std::int32_t zero_point = 0;
};

struct LoadOptions {
  /// Pins dynamic inputs, by name.
  std::map<std::string, std::vector<std::int64_t>> shapes;
  /// Picks one of a TFLite file's signatures. Only a file with several needs it.
  std::string signature;
  /// From an input's name to that of the output to feed back to it. Each pair becomes a state that
  /// starts at zero, and leaves `inputs()` and `outputs()`.
  std::map<std::string, std::string> states;
  /// As `--stream`: each run takes so many new steps of the time axis, and keeps the rest as state.
  std::optional<std::int64_t> stream;
  /// The inputs' axis for `stream`. By default it is the one along which the layers slide.
  std::optional<std::int64_t> time_axis;
  /// As `--outputs`: cuts the model at these tensors or layers.
  std::vector<std::string> outputs;
  /// As `--cache`: a folder that keeps the optimized model and its sessions' packed weights for the
  /// next start. What is stale or damaged there is made again.
  std::filesystem::path cache;
};

/// How the runs of a streamed model stand to the source model. Steps are those of the inputs.
struct StreamInfo {
  std::int64_t steps_per_call = 0;
  int time_axis = 0;
  /// Set if each run gives the source model's result on the latest so many steps. Otherwise a run
  /// gives the next steps of each output.
  std::optional<std::int64_t> window_steps;
  std::int64_t warm_up_calls = 0;  ///< The runs before the first whose results are all of use.
  std::int64_t delay = 0;          ///< How far the outputs lag, since the model looks ahead.
  /// For each output of a sequence model: how many of its own steps to drop at the start.
  std::vector<std::int64_t> output_delays;
};

/// A `.tflite`, `.pt2` or `.onnx` model, read and optimized. It never changes, so copies are cheap
/// and any number of threads and sessions may share it.
class STROP_API Model {
 public:
  /// Throws `Error`, which lists every unsupported operator. The file is mapped: replace it by
  /// renaming, not by writing into it, while the model or one of its sessions lives.
  static Model load(const std::filesystem::path& path, const LoadOptions& options = {});

  std::span<const TensorInfo> inputs() const;
  std::span<const TensorInfo> outputs() const;

  /// Set if it was loaded with `stream`. The inputs and outputs are then those of one run.
  const std::optional<StreamInfo>& stream() const;

 private:
  friend class Session;
  struct Contents;

  explicit Model(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace strop
