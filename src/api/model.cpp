#include "driver/model.h"

#include "api/model_contents.h"
#include "driver/streaming.h"
#include "driver/unsupported.h"

namespace strop {
namespace {

TensorInfo info_of(const std::string& name, const TensorType& type) {
  TensorInfo info = {name, type.dtype, type.shape, static_cast<size_t>(type.bytes())};
  if (type.is_quantized()) {
    info.scale = type.quantization->scale();
    info.zero_point = type.quantization->zero_point();
  }
  return info;
}

StreamInfo info_of(const Stream& stream) {
  StreamInfo info = {.steps_per_call = stream.steps_per_call,
                     .time_axis = stream.time_axis,
                     .warm_up_calls = stream.calls_to_warm_up(),
                     .delay = stream.delay};
  if (stream.is_window) info.window_steps = stream.source_steps;
  for (const Stream::Output& output : stream.outputs) info.output_delays.push_back(output.delay);
  return info;
}

}  // namespace

driver::ModelOptions model_options_of(const LoadOptions& options) {
  return {.shapes = options.shapes,
          .signature = options.signature,
          .outputs = options.outputs,
          .states = options.states,
          .stream = driver::stream_request(options.stream, options.time_axis)};
}

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  driver::ModelOptions loading = model_options_of(options);
  loading.cache = options.cache;
  loading.only_runs = true;
  driver::Model loaded = driver::load_model(path, loading);
  driver::refuse_unsupported(loaded, loaded.unsupported);

  auto contents = std::make_shared<Contents>(Contents{loaded.name, std::move(loaded.optimized)});
  for (const Value* input : contents->graph.inputs()) {
    contents->inputs.push_back(info_of(input->name(), input->type()));
  }
  for (const GraphOutput& output : contents->graph.outputs()) {
    contents->outputs.push_back(info_of(output.name, output.value->type()));
  }
  contents->cache = loaded.cache;
  if (loaded.stream) contents->stream = info_of(*loaded.stream);
  return Model(std::move(contents));
}

std::span<const TensorInfo> Model::inputs() const { return contents_->inputs; }

std::span<const TensorInfo> Model::outputs() const { return contents_->outputs; }

const std::optional<StreamInfo>& Model::stream() const { return contents_->stream; }

}  // namespace strop
