#include "formats/model_file.h"

#include <array>

#include "formats/onnx/reader.h"
#include "formats/pt2/reader.h"
#include "formats/tflite/reader.h"
#include "ir/allowance.h"
#include "ir/demands.h"
#include "ir/limits.h"
#include "ir/verify.h"
#include "support/error.h"

namespace strop::formats {
namespace {

struct Format {
  bool (*recognizes)(std::string_view bytes);
  SourceModel (*read)(const MappedFile& file, ReadOptions options);
  Dataflow (*read_dataflow)(const MappedFile& file, const ReadOptions& options);
};

constexpr auto kFormats = std::to_array<Format>({
    {tflite::is_tflite, tflite::read, tflite::read_dataflow},
    {pt2::is_pytorch, pt2::read, pt2::read_dataflow},
    {onnx::is_onnx, onnx::read, onnx::read_dataflow},
});

/// Files that people take for models.
struct Lookalike {
  std::string_view start;
  std::string_view advice;
};

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {"version https://git-lfs", "it is a Git LFS pointer. Fetch the model with `git lfs pull`"},
    {"\x93NUMPY", "it is a NumPy array, not a model. Arrays go after --input or --calibrate"},
    {"\x89HDF", "it is a Keras HDF5 file. Convert it with tf.lite.TFLiteConverter"},
    {"\x1F\x8B", "it is compressed with gzip. Unpack it first"},
    {"<", "it is a web page or XML, not a model. Download the raw file"},
});

const Format& format_of(std::string_view bytes) {
  require(!bytes.empty(), "the file is empty. Export or download the model again");
  for (const Format& format : kFormats) {
    if (format.recognizes(bytes)) return format;
  }
  for (const auto& [start, advice] : kLookalikes) require(!bytes.starts_with(start), "{}", advice);
  fail("it is not a model in a format that strop reads: PyTorch's .pt2, TFLite or ONNX");
}

template <typename Read>
auto within_allowance(const Read& read, const MappedFile& file, const ReadOptions& options) {
  std::int64_t given_bytes = std::ssize(file.bytes());
  for (const auto& [name, tensor] : options.constants) given_bytes += std::ssize(tensor.bytes());
  const Allowance allowance(limits::kReadingAllowance + limits::kMaxGrowthFactor * given_bytes);
  return read(file, options);
}

}  // namespace

SourceModel read_model(const MappedFile& file, const ReadOptions& options) {
  const Format& format = format_of(file.text());
  require(options.signature.empty() || tflite::is_tflite(file.text()),
          "only TFLite files have signatures. Leave out --signature");
  SourceModel model = within_allowance(format.read, file, options);
  verify(model.graph);
  check_demands(model.graph);
  return model;
}

std::vector<std::string> outputs_before(const MappedFile& file, const ReadOptions& options,
                                        const std::set<std::string>& layers) {
  Dataflow flow = within_allowance(format_of(file.text()).read_dataflow, file, options);
  if (!options.outputs.empty()) {
    const Cut cut = cut_at(flow, options.outputs);
    cut.drop_steps_from(flow.steps);
    flow.outputs = cut.outputs;
  }
  return names_before(flow, layers);
}

std::map<std::string, std::vector<std::string>> operators_by_format() {
  const std::vector<std::string_view> tflite_names = tflite::operator_names();
  return {{"ONNX", onnx::operator_names()},
          {"PyTorch", pt2::operator_names()},
          {"TFLite", {tflite_names.begin(), tflite_names.end()}}};
}

}  // namespace strop::formats
