#include "driver/model.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "binding/arrays.h"
#include "binding/gil.h"
#include "binding/parts.h"
#include "data/array_shapes.h"
#include "driver/destination.h"
#include "driver/quantization.h"
#include "driver/settings.h"
#include "driver/streaming.h"
#include "driver/unsupported.h"
#include "ir/limits.h"
#include "support/output_paths.h"
#include "support/text.h"

namespace strop::python {
namespace {

using Shapes = std::map<std::string, Shape>;

driver::Model load(const std::filesystem::path& name, const std::optional<nb::bytes>& contents,
                   const Shapes& shapes, const nb::dict& constants, const std::string& signature,
                   const std::vector<std::string>& outputs, const driver::StatePairs& states,
                   std::optional<std::int64_t> stream, std::optional<std::int64_t> time_axis,
                   const std::filesystem::path& cache) {
  driver::ModelOptions options = {.shapes = shapes,
                                  .signature = signature,
                                  .outputs = outputs,
                                  .states = states,
                                  .stream = driver::stream_request(stream, time_axis),
                                  .cache = cache};
  for (const auto [key, array] : constants) {
    const auto input = nb::cast<std::string>(key);
    options.constants.emplace(input, tensor_of("the constant '" + input + "'", array));
  }
  const std::optional<std::string_view> bytes =
      contents ? std::optional(std::string_view(contents->c_str(), contents->size()))
               : std::nullopt;
  return without_gil([&] {
    // A copy, since in a notebook the file is often exported again while the model lives.
    const MappedFile file =
        bytes ? MappedFile::copy_of(*bytes) : MappedFile(name, FileAccess::Copy);
    driver::Model model = driver::load_model(name.string(), file, options);
    driver::refuse_unsupported(model, model.unsupported);
    return model;
  });
}

driver::Model quantize(const driver::Model& model, const nb::list& samples,
                       const data::Settings& flags, std::optional<double> min_snr,
                       const std::string& activations, const std::string& weights,
                       const std::vector<std::string>& layers, const std::string& recipe,
                       const std::vector<std::string>& targets,
                       const driver::BuildSettings& build) {
  const driver::Sources sources = sources_of("the samples of input", samples);
  const driver::QuantizationSettings settings = {min_snr, activations, weights, layers, recipe};
  return without_gil([&] {
    const driver::BuildOptions options = build.parse(targets, driver::Job::Bench);
    driver::DataReader reader(flags);
    const driver::NamedArrays calibration = reader.calibration(model, sources);
    return driver::quantized(model, calibration,
                             settings.parse(driver::io_type_for(targets, options.io),
                                            driver::destination_for(targets, options)),
                             reader.finish());
  });
}

void save_recipe(const driver::Model& model, const std::string& source, const std::string& path) {
  check_output_paths({path}, {source});
  driver::save_recipe(model, path);
}

nb::tuple describe(const std::string& name, const TensorType& type) {
  std::optional<float> scale;
  std::optional<std::int32_t> zero_point;
  if (type.is_quantized()) {
    scale = type.quantization->scale();
    zero_point = type.quantization->zero_point();
  }
  return nb::make_tuple(valid_utf8(name), type.shape, std::string(name_of(type.dtype)), scale,
                        zero_point);
}

nb::list inputs_of(const driver::Model& model) {
  nb::list inputs;
  for (const Value* input : model.as_read.inputs()) {
    inputs.append(describe(input->name(), input->type()));
  }
  return inputs;
}

nb::dict inputs_by_tensor(const driver::Model& model) {
  nb::dict names;
  for (const auto& [tensor, input] : model.signature.inputs_by_tensor) {
    names[nb::cast(valid_utf8(tensor))] = valid_utf8(input);
  }
  return names;
}

nb::list outputs_of(const driver::Model& model) {
  nb::list outputs;
  for (const GraphOutput& output : model.as_read.outputs()) {
    outputs.append(describe(output.name, output.value->type()));
  }
  return outputs;
}

ClassNames classes_of(const driver::Model& model) {
  ClassNames classes;
  for (const auto& [output, names] : model.signature.classes) {
    std::ranges::transform(names, std::back_inserter(classes[valid_utf8(output)]), valid_utf8);
  }
  return classes;
}

std::optional<nb::tuple> stream_of(const driver::Model& model) {
  if (!model.stream) return std::nullopt;
  const Stream& stream = *model.stream;
  std::vector<std::int64_t> output_delays;
  for (const Stream::Output& output : stream.outputs) output_delays.push_back(output.delay);
  return nb::make_tuple(stream.steps_per_call, stream.time_axis,
                        stream.is_window ? std::optional(stream.source_steps) : std::nullopt,
                        stream.calls_to_warm_up(), stream.delay,
                        nb::tuple(nb::cast(output_delays)));
}

}  // namespace

void bind_model(nb::module_& module) {
  module.attr("MAX_TENSOR_BYTES") = limits::kMaxTensorBytes;
  nb::class_<driver::Model>(module, "Model")
      .def_prop_ro("name", [](const driver::Model& model) { return printable(model.name); })
      .def("inputs", inputs_of)
      .def("sample_inputs", [](const driver::Model& model) { return inputs_of(model.whole()); })
      .def("stream", stream_of)
      .def("inputs_by_tensor", inputs_by_tensor)
      .def("outputs", outputs_of)
      .def("classes", classes_of)
      .def("quantize", quantize, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg())
      .def("save_recipe", save_recipe);
  module.def("advice_to_transpose", data::advice_to_transpose);
  module.def("load", load, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
}

}  // namespace strop::python
