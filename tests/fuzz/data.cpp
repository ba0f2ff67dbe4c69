// Each kind of data, read for several inputs under several options, and as labels.

#include <libdeflate.h>

#include <vector>

#include "data/decode/image.h"
#include "data/labels.h"
#include "data/samples.h"
#include "fuzz/fuzzer.h"
#include "fuzz/text.h"
#include "support/error.h"

namespace strop::fuzz {
namespace {

struct DataUse {
  TensorType type;
  data::Settings settings;
};

template <typename Action>
void allowing_refusal(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    check_message(error.what());
  }
}

void read_for_each(std::string_view file, const std::string& name,
                   const std::vector<DataUse>& uses) {
  for (const auto& [type, settings] : uses) {
    data::Options options = data::Options::parse(settings);
    options.wants_labels = true;
    allowing_refusal([&] {
      const data::Samples samples =
          data::samples_in(file, {name}, {.name = "x", .type = type}, options);
      if (!samples.is_as_given &&
          samples.values.type().elements() != samples.report.calls * type.elements()) {
        report_finding("the samples are not whole calls");
      }
    });
  }
}

void read_as_labels(std::string_view file, const std::string& name) {
  const data::Samples folder = {.values = Tensor::scalar(0),
                                .name = "clips",
                                .files = {{"clips/a.wav", 1}, {"clips/b.wav", 2}},
                                .is_folder = true};
  data::Journal journal;
  const data::GivenLabels labels = data::labels_in(file, {name}, folder, 3, {}, journal);
  allowing_refusal([&] { data::numbered(labels, {}, {.counts = {2}}, journal); });
  data::numbered(labels, {}, {{"0", "1", "2"}, "--classes"}, journal);
}

TensorType int8_of(Shape shape) {
  return {DType::Int8, std::move(shape), Quantization::per_tensor(1.0F / 255, -128)};
}

void read_npz(std::string_view file) {
  read_for_each(file, "a.npz",
                {{{DType::Float32, {1, 2}}, {{"--mean", "1,2"}}},
                 {{DType::Float32, {1, 2, 2}}, {{"--hop", "1"}, {"--range", "0,1"}}}});
  read_as_labels(file, "a.npz");
}

void read_csv(std::string_view file) {
  read_for_each(file, "a.csv",
                {{{DType::Float32, {1, 3}}, {}},
                 {{DType::Int32, {2, 2}}, {{"--columns", "1-2"}, {"--decimal", "comma"}}},
                 {int8_of({1, 2, 3}), {{"--label-column", "label"}, {"--remainder", "pad"}}}});
  read_as_labels(file, "a.csv");
}

void read_wav(std::string_view file) {
  read_for_each(file, "a.wav",
                {{{DType::Int16, {1, 8}}, {{"--channels", "mix"}, {"--hop", "5"}}},
                 {{DType::Float32, {1, 2, 4}}, {{"--range", "-1,1"}, {"--remainder", "pad"}}}});
}

void read_image(std::string_view file) {
  constexpr std::int64_t kMostPixels = 1 << 12;
  data::decode_image(file, kMostPixels);
  read_for_each(file, "a.png",
                {{int8_of({1, 5, 6, 1}), {{"--resize", "pad"}, {"--interpolation", "bicubic"}}},
                 {{DType::Float32, {1, 3, 2, 2}}, {{"--resize", "crop"}, {"--range", "0,1"}}}});
}

void mutate_any_bytes(std::string& file, Chance& /*chance*/) { mutate_bytes(file); }

// A PNG chunk is a length, a type, that many bytes, and a checksum of the last two.
void mutate_image(std::string& file, Chance& /*chance*/) {
  constexpr size_t kFirstChunk = 8;
  constexpr size_t kWord = 4;
  mutate_bytes(file);
  for (size_t at = kFirstChunk; file.starts_with("\x89PNG") && at + 3 * kWord <= file.size();) {
    size_t length = 0;
    for (const unsigned char byte : file.substr(at, kWord)) length = length << 8 | byte;
    if (length > file.size() - at - 3 * kWord) return;
    const std::uint32_t sum = libdeflate_crc32(0, &file[at + kWord], kWord + length);
    at += 3 * kWord + length;
    for (size_t i = 0; i < kWord; ++i) file[at - 1 - i] = static_cast<char>(sum >> (8 * i));
  }
}

}  // namespace

Fuzzer npz_fuzzer() { return {"npz", read_npz, mutate_any_bytes}; }
Fuzzer csv_fuzzer() { return {"csv", read_csv, mutate_text, splice_lines}; }
Fuzzer wav_fuzzer() { return {"wav", read_wav, mutate_any_bytes}; }
Fuzzer image_fuzzer() { return {"image", read_image, mutate_image}; }

}  // namespace strop::fuzz
