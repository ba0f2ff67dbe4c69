#include "cli/flags.h"

#include <charconv>

#include "driver/streaming.h"
#include "formats/npy/npy.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cli {
namespace {

// Splits NAME=VALUE at `equals`, and refuses a name that `seen` already has.
template <typename Map>
std::pair<std::string, std::string> assignment(const std::string& text, size_t equals,
                                               const Map& seen, std::string_view flag,
                                               std::string_view example) {
  require(equals != std::string::npos && equals > 0, "{} {}: write it like {}", flag, text,
          example);
  const std::string name = text.substr(0, equals);
  require(!seen.contains(name), "{} names '{}' twice. Leave one out", flag, name);
  return {name, text.substr(equals + 1)};
}

Shape parse_shape(const std::string& name, std::string_view sizes) {
  Shape shape;
  if (sizes.empty()) return shape;
  for (const std::string_view part : split(sizes, ',')) {
    const std::string_view digits = trim(part);
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
    require(error == std::errc() && end == digits.data() + digits.size() && size > 0,
            "--shape {}={}: '{}' is not a positive size. Write it like {}=1,3,224,224", name, sizes,
            part, name);
    shape.push_back(size);
  }
  return shape;
}

}  // namespace

void ModelFlags::add_to(Options& options) {
  options.push_back(
      {"--calibrate", &calibrate, "DATA",
       "Quantize to int8 with these samples: a stack, a table, sound or a folder; once per input"});
  options.push_back({"--min-snr", &quantization.min_snr, "DB",
                     "Widen layers until each output keeps this (default 20); exit 1 if none can"});
  options.push_back({"--activations",
                     &quantization.activations,
                     "TYPE",
                     "Quantize every layer to this",
                     {"int8", "int16"}});
  options.push_back({"--weights",
                     &quantization.weights,
                     "TYPE",
                     "int4: as far as --min-snr allows or --max-flash needs; int8: never less",
                     {"int8", "int4"}});
  options.push_back(
      {"--layer", &quantization.layers, "PATTERN=TYPE",
       "Give the layers that match int4, int8, int16 or float; the last match counts"});
  options.push_back({"--recipe", &quantization.recipe, "FILE", "Take each layer's type from this"});
  options.push_back({"--save-recipe", &save_recipe, "FILE", "Write each layer's type as JSON"});
  options.push_back({"--shape", &shapes, "NAME=1,3,224,224", "Pin the shape of a dynamic input"});
  options.push_back({"--const", &constants, "NAME=X.npy", "Make an input a constant"});
  options.push_back({"--signature", &signature, "NAME", "Pick one of a TFLite file's signatures"});
  options.push_back(
      {"--outputs", &outputs, "NAME,...", "Cut the model at these tensors or layers"});
  options.push_back({"--state", &states, "INPUT=OUTPUT",
                     "Feed an output back to an input, as a state that starts at zero"});
  options.push_back({"--stream", &stream, "N",
                     "Take N new steps of the time axis per call, and keep the rest as state"});
  options.push_back({"--time-axis", &time_axis, "K",
                     "The inputs' axis that --stream follows (default: where layers slide)"});
  for (const data::Flag& flag : data::all_flags()) {
    options.push_back({flag.name, &data[flag.name], flag.value_name, flag.help, flag.choices});
  }
}

std::vector<std::string> ModelFlags::files(std::vector<std::string> others) const {
  others.insert(others.end(), calibrate.begin(), calibrate.end());
  for (std::string& file : others) file = data::Source::parse(file).path;
  for (const std::string& text : constants) others.push_back(text.substr(text.find('=') + 1));
  if (!quantization.recipe.empty()) others.push_back(quantization.recipe);
  return others;
}

driver::ModelOptions ModelFlags::parse(driver::DataReader& reader, driver::IoType io,
                                       std::optional<quantize::Destination> destination,
                                       const std::string& cache) const {
  require(
      !calibrate.empty() || (quantization == driver::QuantizationSettings() && save_recipe.empty()),
      "--min-snr, --activations, --weights, --layer, --recipe and --save-recipe apply to "
      "quantizing. Add "
      "--calibrate, or leave them out");
  driver::ModelOptions options = {.quantization = quantization.parse(io, std::move(destination)),
                                  .save_recipe = save_recipe,
                                  .signature = signature,
                                  .cache = cache};
  if (!calibrate.empty()) {
    options.calibration = [&reader,
                           sources = driver::sources_of(calibrate)](const driver::Model& model) {
      return reader.calibration(model, sources);
    };
  }
  for (const std::string& list : outputs) {
    for (const std::string_view name : split(list, ',')) options.outputs.emplace_back(name);
  }
  options.stream = driver::stream_request(stream, time_axis);
  for (const std::string& text : shapes) {
    const auto [name, sizes] =
        assignment(text, text.rfind('='), options.shapes, "--shape", "input=1,3,224,224");
    options.shapes.emplace(name, parse_shape(name, sizes));
  }
  for (const std::string& text : constants) {
    const auto [name, path] =
        assignment(text, text.find('='), options.constants, "--const", "axes=axes.npy");
    options.constants.emplace(name, formats::read_npy(path));
  }
  for (const std::string& text : states) {
    options.states.insert(
        assignment(text, text.find('='), options.states, "--state", "cache=cache_out"));
  }
  return options;
}

void add_io_options(driver::IoSettings& io, Options& options) {
  options.push_back({"--io", &io.type, "TYPE", "The inputs and outputs of a quantized model",
                     driver::io_type_names()});
  options.push_back({"--channels-last", &io.channels_last, "",
                     "Take and give channels last, without the layout change at both ends"});
}

void BuildFlags::add_to(Options& options) {
  options.push_back(
      {"--optimize", &optimize, "GOAL", "What to favour (default balanced)", driver::goal_names()});
}

void BuildFlags::add_host_options_to(Options& options) {
  options.push_back({"--threads", &host.threads, "N", "Threads on the host (default 1)"});
  options.push_back({"--prefer", &host.prefer, "PROVIDER[/IMPLEMENTATION]",
                     "Use this on the host where it can be; repeat to rank several"});
  options.push_back(
      {"--force", &host.force, "", "Fail where nothing that --prefer names can be used"});
  options.push_back({"--tune", &host.tune, "",
                     "Choose the host's kernels by timing them, and keep the times for next time"});
  options.push_back({"--precision", &precision, "TYPE",
                     "What the host may multiply floats in (default float32)",
                     driver::precision_names()});
  options.push_back({"--cache", &cache, "DIR",
                     "Keep the optimized and packed model there, for a quick next start"});
}

void BuildFlags::add_memory_budgets_to(Options& options) {
  options.push_back({"--max-ram", &max_ram, "SIZE",
                     "Find the best plan within this RAM (65536, 64K); exit 1 if there is none"});
  options.push_back({"--max-flash", &max_flash, "SIZE", "The same for flash"});
}

void BuildFlags::add_timing_options_to(Options& options) {
  options.push_back({"--max-ms", &max_ms, "MS", "Exit 1 if an inference takes longer"});
  options.push_back({"--clock-mhz", &clock_mhz, "MHZ", "The core's clock, for the estimated time"});
  options.push_back(
      {"--period-ms", &pace.period_ms, "MS",
       "The time between calls: show the share of the core, the latency and the state"});
  options.push_back({"--max-share", &pace.max_share, "SHARE",
                     "Exit 1 if the calls take more of the core, as a share of 1"});
}

void BuildFlags::add_firmware_options_to(Options& options) {
  options.push_back({"--stepwise", &firmware.stepwise, "",
                     "Add NAME_run_step, to feed a watchdog or to yield during a run"});
  options.push_back({"--separate-io", &firmware.separate_io, "",
                     "Read the inputs from your own buffers, and write the outputs to yours"});
  options.push_back({"--separate-state", &firmware.separate_state, "",
                     "Keep the state outside the arena, which models can then share"});
  options.push_back({"--fast-ram", &firmware.fast_ram, "SIZE",
                     "Put the most used tensors in a second arena of at most this size"});
  options.push_back({"--weights-section", &firmware.weights_sections, "PATTERN=SECTION",
                     "Put the weights of the layers that match in this section of the linker"});
}

Option runnable_target_option(std::string& target) {
  return {.names = "--target",
          .destination = &target,
          .value_name = "T",
          .help = "Or a chip's .json; default host",
          .choices = driver::target_names(driver::Job::Run),
          .refused_later = driver::target_names(driver::Job::Bench)};
}

Option model_argument(std::string& path) {
  return {.names = "model",
          .destination = &path,
          .value_name = "MODEL",
          .help = "A .tflite, .pt2 or .onnx file",
          .required = true};
}

}  // namespace strop::cli
