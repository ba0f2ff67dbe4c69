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
  Graph (*read)(const MappedFile& file, const ReadOptions& options);
};

constexpr auto kFormats = std::to_array<Format>({
    {tflite::is_tflite, tflite::read},
    {pt2::is_pytorch, pt2::read},
    {onnx::is_onnx, onnx::read},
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

Graph read_within_allowance(const Format& format, const MappedFile& file,
                            const ReadOptions& options) {
  std::int64_t given_bytes = std::ssize(file.bytes());
  for (const auto& [name, tensor] : options.constants) given_bytes += std::ssize(tensor.bytes());
  const Allowance allowance(limits::kReadingAllowance + limits::kMaxGrowthFactor * given_bytes);
  return format.read(file, options);
}

}  // namespace

Graph read_model(const MappedFile& file, const ReadOptions& options) {
  const std::string_view bytes = file.text();
  require(!bytes.empty(), "the file is empty. Export or download the model again");
  for (const Format& format : kFormats) {
    if (!format.recognizes(bytes)) continue;
    require(options.signature.empty() || tflite::is_tflite(bytes),
            "only TFLite files have signatures. Leave out --signature");
    Graph graph = read_within_allowance(format, file, options);
    verify(graph);
    check_demands(graph);
    return graph;
  }
  for (const auto& [start, advice] : kLookalikes) require(!bytes.starts_with(start), "{}", advice);
  fail("it is not a model in a format that strop reads: PyTorch's .pt2, TFLite or ONNX");
}

Signature read_signature(const MappedFile& file, const ReadOptions& options) {
  if (!tflite::is_tflite(file.text()) && onnx::is_onnx(file.text())) {
    return {.classes = onnx::read_class_names(file, options)};
  }
  return tflite::is_tflite(file.text()) ? tflite::read_signature(file, options) : Signature{};
}

std::map<std::string, std::vector<std::string>> operators_by_format() {
  const std::vector<std::string_view> tflite_names = tflite::operator_names();
  return {{"ONNX", onnx::operator_names()},
          {"PyTorch", pt2::operator_names()},
          {"TFLite", {tflite_names.begin(), tflite_names.end()}}};
}

}  // namespace strop::formats
