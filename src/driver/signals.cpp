#include "driver/signals.h"

#include <numeric>

#include "driver/arrays.h"
#include "passes/take.h"
#include "support/arithmetic.h"

namespace strop::driver {
namespace {

// The steps of all calls in a row, for their tensor `index`.
Tensor joined(std::span<const Tensors> calls, size_t index, int axis) {
  TensorType type = calls.front()[index].type();
  const std::int64_t sequences = element_count(std::span(type.shape).first(axis));
  const std::int64_t size = type.bytes() / sequences;
  type.shape[axis] *= std::ssize(calls);
  Tensor result(type);
  auto next = result.mutable_bytes().begin();
  for (std::int64_t i = 0; i < sequences; ++i) {
    for (const Tensors& call : calls) {
      next = std::ranges::copy(call[index].bytes().subspan(i * size, size), next).out;
    }
  }
  return result;
}

void require_suitable_length(const Stream& stream, std::int64_t steps) {
  const std::int64_t hop = stream.steps_per_call;
  const std::int64_t least = stream.is_window ? stream.calls_to_fill_window() * hop : hop;
  require(steps >= least,
          "it has {} steps along axis {}, but the first {} takes {}. Give a longer "
          "signal",
          steps, stream.time_axis, stream.is_window ? "full window" : "call", least);
  require(steps % hop == 0,
          "it has {} steps along axis {}, which is no multiple of --stream {}. Cut it to {}, or "
          "pad it to {}",
          steps, stream.time_axis, hop, steps / hop * hop, round_up(steps, hop));
}

}  // namespace

Tensors signal_of(const Model& model, const NamedArrays& given) {
  const Stream& stream = *model.stream;
  const int axis = stream.time_axis;
  const NamedArrays arrays = in_input_order(model, given, "--input");
  std::optional<std::int64_t> steps;
  Tensors signal;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Value& input = *model.whole().as_read.inputs()[i];
    Shape shape = arrays[i].values.shape();
    Shape wanted = input.shape();
    if (shape.size() + 1 == wanted.size() && wanted.front() == 1) shape.insert(shape.begin(), 1);
    if (stream.is_signal[i] && shape.size() == wanted.size()) {
      wanted[axis] = *(steps = steps.value_or(shape[axis]));
    }
    with_context(arrays[i].name, [&] {
      require(
          shape == wanted,
          "its shape is {}, but the input '{}' of {} is {}, with time on axis {}. Save it as {}, "
          "and give all signals one length",
          to_string(arrays[i].values.shape()), input.name(), model.name, to_string(input.shape()),
          axis, to_string(wanted));
      if (stream.is_signal[i]) require_suitable_length(stream, *steps);
    });
    signal.push_back(as_input(model, i, arrays[i]).reshaped(shape));
  }
  return signal;
}

std::int64_t length_of(const Stream& stream, const Tensors& signal) {
  const auto first = std::ranges::find(stream.is_signal, true) - stream.is_signal.begin();
  return signal[first].shape()[stream.time_axis];
}

Tensor part_of(const Tensor& sequence, int axis, std::int64_t first, std::int64_t steps) {
  passes::Indices indices(steps);
  std::iota(indices.begin(), indices.end(), first);
  const std::int64_t last = sequence.shape()[axis] - 1;
  for (std::int64_t& index : indices) index = std::clamp<std::int64_t>(index, 0, last);
  return passes::take(sequence, axis, indices);
}

Tensors part_of_signal(const Stream& stream, const Tensors& signal, std::int64_t first,
                       std::int64_t steps) {
  Tensors part = signal;
  for (size_t i = 0; i < part.size(); ++i) {
    if (stream.is_signal[i]) part[i] = part_of(signal[i], stream.time_axis, first, steps);
  }
  return part;
}

std::vector<Tensors> calls_of_signal(const Stream& stream, const Tensors& signal) {
  const std::int64_t hop = stream.steps_per_call;
  const std::int64_t steps = length_of(stream, signal);
  std::int64_t count = std::max(ceil_div(steps, hop), stream.calls_to_warm_up() + 1);
  for (const Stream::Output& output : stream.outputs) {
    count = std::max(count, ceil_div(output.delay + output.length, output.steps_per_call));
  }
  const std::int64_t first = stream.is_window ? steps - count * hop : 0;
  std::vector<Tensors> calls;
  for (std::int64_t call = 0; call < count; ++call) {
    calls.push_back(part_of_signal(stream, signal, first + call * hop, hop));
  }
  return calls;
}

std::vector<Tensors> calls_of_samples(const Stream& stream, std::span<const Tensors> samples) {
  std::vector<Tensors> calls;
  for (const Tensors& sample : samples) {
    std::ranges::move(calls_of_signal(stream, sample), std::back_inserter(calls));
  }
  return calls;
}

Tensors signal_of_calls(const Stream& stream, std::span<const Tensors> calls) {
  Tensors signal = calls.front();
  for (size_t i = 0; i < signal.size(); ++i) {
    if (stream.is_signal[i]) signal[i] = joined(calls, i, stream.time_axis);
  }
  return signal;
}

Tensors lined_up(const Stream& stream, std::span<const Tensors> results) {
  if (stream.is_window) return stack_outputs(results.subspan(stream.calls_to_warm_up()));
  Tensors sequences;
  for (const auto& [axis, steps_per_call, delay, length] : stream.outputs) {
    sequences.push_back(part_of(joined(results, sequences.size(), axis), axis, delay, length));
  }
  return sequences;
}

}  // namespace strop::driver
