#include "driver/model.h"

#include <algorithm>
#include <cmath>

#include "driver/arrays.h"
#include "driver/kept_model.h"
#include "driver/streaming.h"
#include "driver/unsupported.h"
#include "formats/model_file.h"
#include "ir/ops/fourier.h"
#include "ir/ops/trees.h"
#include "ir/recurrence.h"
#include "ir/verify.h"
#include "passes/pipeline.h"
#include "support/error.h"
#include "support/mapped_pages.h"
#include "support/output.h"
#include "support/progress.h"
#include "support/warnings.h"

namespace strop::driver {
namespace {

void require_finite(const NamedArray& array, std::int64_t samples) {
  if (!array.values.type().is_real()) return;
  const std::span<const float> values = array.values.values<float>();
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const std::int64_t per_sample = std::ssize(values) / samples;
  fail("{}: sample {} holds {}. Calibration data must be finite: drop or mend that sample",
       array.name, (bad - values.begin()) / per_sample, std::isnan(*bad) ? "NaN" : "an infinity");
}

bool computes_in_float(const Graph& graph) {
  return std::ranges::any_of(graph.nodes(), [](const Node* node) {
    const auto is_float = [](const Value* value) { return value->type().is_real(); };
    return is_float(&node->output()) && std::ranges::any_of(node->inputs(), is_float);
  });
}

std::vector<std::ranges::minmax_result<float>> ranges_of(const std::vector<Tensors>& samples) {
  std::vector<std::ranges::minmax_result<float>> ranges(samples.front().size(),
                                                        {INFINITY, -INFINITY});
  for (const Tensors& sample : samples) {
    for (size_t i = 0; i < sample.size(); ++i) {
      for (const float value : sample[i].to_floats()) {
        ranges[i] = {std::min(ranges[i].min, value), std::max(ranges[i].max, value)};
      }
    }
  }
  return ranges;
}

Model float_copy_of(const Model& model) {
  refuse_unsupported(model, model.unsupported);
  require(!model.calibrated, "{}: it is quantized already. Start from the float model", model.name);
  return {.name = model.name,
          .signature = model.signature,
          .as_read = model.as_read.clone(),
          .macs = model.macs,
          .has_loops = model.has_loops,
          .optimized = model.optimized.clone(),
          .cache = model.cache};
}

void adopt(Model& model, quantize::Quantized quantized, std::vector<Tensors> samples) {
  model.calibrated = {
      std::move(model.optimized),       quantized.graph.clone(),     std::move(samples),
      std::move(quantized.report),      std::move(quantized.recipe), quantized.widens_interface,
      std::move(quantized.alternatives)};
  model.calibrated->input_ranges = ranges_of(model.calibrated->samples);
  model.optimized = std::move(quantized.graph);
  model.cache = cache::variant_of(model.cache, std::string_view("calibrated"));
  for_model(model.name, [&] { passes::optimize(model.optimized); });
}

// Cells that the model spells out are quantized as layers. Those take int8, where the loop of a
// recurrent operator takes int16 and nearly twice the cycles. But what is a loop in the file stays
// one, so that its code does not grow with the sequence.
void prepare_for_quantizer(Model& model, bool keeps_ffts) {
  require(model.optimized.nodes<TreeEnsemble>().empty(),
          "{}: rounded features would take other branches of its trees, which need no quantizing. "
          "Leave out --calibrate",
          model.name);
  const auto loops_in = [](const Graph& graph) {
    return std::ranges::count_if(graph.nodes(),
                                 [](const Node* node) { return is_recurrent(*node); });
  };
  const bool has_recognized_cells = loops_in(model.optimized) > loops_in(model.as_read);
  if (!has_recognized_cells && (keeps_ffts || !has_fft(model.optimized))) return;
  model.optimized = model.as_read.clone();
  const passes::Wants wants = {.ffts = keeps_ffts, .cells = false, .loops = model.has_loops};
  for_model(model.name, [&] { passes::optimize_for(model.optimized, wants); });
}

void calibrate(Model& model, const NamedArrays& arrays, const quantize::Options& options) {
  require(computes_in_float(model.optimized) || model.optimized.node_count() == 0,
          "{}: there is no float layer to quantize. Leave out --calibrate", model.name);
  std::vector<Tensors> samples = stacked_calls(model, arrays, "--calibrate");
  for (const NamedArray& array : arrays) require_finite(array, std::ssize(samples));

  show_progress("Quantizing " + model.name);
  // Without a destination the model may be bound for an NPU, which has integer layers but no FFT.
  prepare_for_quantizer(model, options.destination.has_value());
  quantize::Quantized quantized =
      for_model(model.name, [&] { return quantize::quantize(model.optimized, samples, options); });
  if (quantized.shortfall) throw TooInaccurate(model.name + ": " + *quantized.shortfall);
  adopt(model, std::move(quantized), std::move(samples));
}

// Returns the other files that were read.
std::map<std::string, MappedFile> read_source(Model& model, const MappedFile& file,
                                              const formats::ReadOptions& reading,
                                              const StatePairs& states) {
  formats::SourceModel source = formats::read_model(file, reading);
  model.as_read = std::move(source.graph);
  model.signature = std::move(source.signature);
  model.has_loops = source.has_loops;
  model.macs = model.as_read.macs();
  model.unsupported = unsupported_in(model.as_read);
  if (!model.unsupported.empty()) {
    model.supported_cut = cut_before(model.unsupported, file, reading, states);
    return {};
  }

  verify(model.as_read);
  require(!model.as_read.outputs().empty(), "the model has no outputs. Export it again");
  make_states(model.as_read, states, model.signature);
  // A float simulation of int8 stands for integer arithmetic, so that is what targets must give.
  passes::fuse_quantization(model.as_read);
  return std::move(source.data_files);
}

bool needs_source(const ModelOptions& options) { return !options.only_runs || options.calibration; }

void optimize_source(Model& model, const ModelOptions& options) {
  const bool keeps_source = needs_source(options) || !model.unsupported.empty();
  model.optimized = keeps_source ? model.as_read.clone() : std::move(model.as_read);
  if (model.unsupported.empty()) passes::optimize(model.optimized);
  if (!keeps_source) model.as_read = model.optimized.clone();
}

void load_and_keep(Model& model, const MappedFile& mapped, const formats::ReadOptions& reading,
                   const ModelOptions& options) {
  // A copy is read, of the external data too. So what is kept belongs to the digests that it is
  // kept under, even if somebody writes to the files meanwhile.
  const MappedFile file =
      mapped.access() == FileAccess::Copy ? mapped : MappedFile::copy_of(mapped.text());
  release_mapped_pages(mapped.bytes());
  const ModelKeeper keeper(options.cache, file, reading, options.states);
  model.cache = std::make_shared<const cache::ModelCache>(keeper.files());

  std::vector<std::string> warnings;
  const auto data_files = [&] {
    const CollectedWarnings collecting(warnings);
    return read_source(model, file, reading, options.states);
  }();
  std::ranges::for_each(warnings, warn);
  optimize_source(model, options);
  if (!model.unsupported.empty()) return;
  keeper.keep({model.signature, model.macs, model.has_loops, warnings, model.optimized.clone()},
              data_files);
}

void load_through_cache(Model& model, const MappedFile& file, const formats::ReadOptions& reading,
                        const ModelOptions& options) {
  ModelKeeper keeper(options.cache, file, reading, options.states);
  std::optional<KeptModel> kept = keeper.find();
  if (!kept) return load_and_keep(model, file, reading, options);

  model.cache = std::make_shared<const cache::ModelCache>(keeper.files());
  model.optimized = std::move(kept->optimized);
  if (needs_source(options)) {
    read_source(model, file, reading, options.states);
    return;
  }
  model.as_read = model.optimized.clone();
  model.signature = std::move(kept->signature);
  model.macs = kept->macs;
  model.has_loops = kept->has_loops;
  std::ranges::for_each(kept->warnings, warn);
}

}  // namespace

Model load_model(const std::filesystem::path& path, const ModelOptions& options) {
  return load_model(path.string(), MappedFile(path), options);
}

Model load_model(std::string name, const MappedFile& file, const ModelOptions& options) {
  Model model = {.name = std::move(name)};
  show_progress("Reading " + model.name);
  for_model(model.name, [&] {
    const formats::ReadOptions reading = {options.shapes, options.constants, model.name,
                                          options.signature,
                                          with_states(options.outputs, options.states)};
    if (!options.cache.empty()) return load_through_cache(model, file, reading, options);
    read_source(model, file, reading, options.states);
    optimize_source(model, options);
  });
  if (!model.unsupported.empty()) return model;
  std::optional<StreamRequest> stream;
  if (options.stream) stream = checked_request(model, *options.stream);
  if (options.calibration) {
    calibrate(model, options.calibration(model),
              stream ? with_budgets_per_call(options.quantization, *stream) : options.quantization);
    if (!options.save_recipe.empty()) save_recipe(model, options.save_recipe);
  }
  if (stream) return streamed(std::move(model), *stream);
  return model;
}

Model quantized(const Model& model, const NamedArrays& calibration,
                const quantize::Options& options, const DataReports& data) {
  if (model.stream) {
    const StreamRequest request = model.stream->request();
    return streamed(
        quantized(model.whole(), calibration, with_budgets_per_call(options, request), data),
        request);
  }
  Model result = float_copy_of(model);
  calibrate(result, calibration, options);
  result.calibrated.value().data = data;
  return result;
}

Model roughly_quantized(const Model& model, std::span<const Tensors> calls) {
  Model result = float_copy_of(model);
  prepare_for_quantizer(result, true);
  adopt(result, {quantize::to_int8(result.optimized, calls)}, {calls.begin(), calls.end()});
  return result;
}

void save_recipe(const Model& model, const std::filesystem::path& path) {
  const std::optional<Model::Calibrated>& calibrated = model.whole().calibrated;
  require(calibrated.has_value(), "{}: it has no recipe. Quantize it first", model.name);
  write_file(path, quantize::recipe_text(calibrated->recipe));
}

}  // namespace strop::driver
