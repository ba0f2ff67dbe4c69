#include <set>
#include "formats/tflite/correspondence.h"
#include "formats/tflite/read/translations.h"
#include "ir/ops/conversion.h"
#include "ir/ops/normalization.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

void read_reduce(const Operation& op, Reduce::Kind kind) {
  Value& data = op.input(0);
  std::set<int> axes;
  for (const std::int64_t axis : op.integers(1)) axes.insert(normalize_axis(axis, data.rank()));
  if (axes.empty()) {
    if (!data.type().is_quantized()) return op.set_output(data);
    return op.compute(Quantize{op.output_type().dtype}, {&data});
  }
  op.compute(Reduce{kind, {axes.begin(), axes.end()}, op.options<fb::ReducerOptions>().keep_dims},
             {&data});
}

template <ArgReduce::Kind kKind>
void read_arg_reduce(const Operation& op) {
  Value& data = op.input(0);
  Value& positions =
      op.builder.add(ArgReduce{kKind, normalize_axis(op.integer(1), data.rank())}, {&data});
  const DType dtype = op.output_type().dtype;
  op.set_output(dtype == positions.dtype() ? positions : op.builder.add(Cast{dtype}, {&positions}));
}

void read_softmax(const Operation& op) {
  const TensorType output = op.output_type();
  const Softmax softmax = {
      .axis = op.input(0).rank() - 1,
      .beta = op.options<fb::SoftmaxOptions>().beta,
      .widens = op.input(0).dtype() == DType::Int8 && output.dtype == DType::Int16};
  // Kernels count in steps of 2^-16, and let the file's scale be off by a thousandth.
  constexpr float kWideStep = 0x1p-16F;
  std::optional<Quantization> steps = output.quantization;
  if (softmax.widens && steps && std::abs(steps->scale() / kWideStep - 1) <= 0.001F) {
    steps->scales = {kWideStep};
  }
  op.set_output(op.builder.add(softmax, op.inputs(), steps));
}

void read_log_softmax(const Operation& op) {
  op.compute(Softmax{.axis = op.input(0).rank() - 1, .log = true}, op.inputs());
}

void read_l2_normalization(const Operation& op) {
  constexpr float kSmallestNorm = 1e-6F;
  const Builder& builder = op.builder;
  Value& data = op.input(0);
  require(data.type().is_float32(), "it is supported only in float32");
  require(op.options<fb::L2NormOptions>().activation == fb::Activation::NONE,
          "a fused activation is not supported");
  Value& squares = builder.add(Unary{Unary::Kind::Square}, {&data});
  Value& sum = builder.add(Reduce{Reduce::Kind::Sum, {data.rank() - 1}, true}, {&squares});
  Value& norm = builder.add(Unary{Unary::Kind::Sqrt}, {&sum});
  op.compute(Binary{Binary::Kind::Div},
             {&data, &builder.add(Clamp{{.min = kSmallestNorm}}, {&norm})});
}

}  // namespace

Translations reduction_translations() {
  Translations translations = {
      {"ARG_MAX", read_arg_reduce<ArgReduce::Kind::Max>},
      {"ARG_MIN", read_arg_reduce<ArgReduce::Kind::Min>},
      {"L2_NORMALIZATION", read_l2_normalization},
      {"LOG_SOFTMAX", read_log_softmax},
      {"REDUCE_ALL", [](const Operation& op) { read_reduce(op, Reduce::Kind::Min); }},
      {"REDUCE_ANY", [](const Operation& op) { read_reduce(op, Reduce::Kind::Max); }},
      {"SOFTMAX", read_softmax},
  };
  for (const auto& row : kReductions) {
    translations[fb::EnumNameBuiltin(row.theirs)] = [row](const Operation& op) {
      read_reduce(op, row.ours);
    };
  }
  return translations;
}

}  // namespace strop::formats::tflite
