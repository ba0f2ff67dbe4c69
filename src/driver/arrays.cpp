#include "driver/arrays.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "data/array_shapes.h"
#include "reference/reference.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::driver {
namespace {

void require_one_per_input(const Model& model, const NamedArrays& arrays, std::string_view flag) {
  const std::span<Value* const> inputs = model.as_read.inputs();
  if (arrays.size() == inputs.size()) return;
  std::vector<std::string> names;
  for (const Value* input : inputs) {
    names.push_back(fmt::format("'{}' {}", input->name(), to_string(input->shape())));
  }
  fail("{}: the model has {} ({}), but got {}. Give {} once for each, in that order", model.name,
       counted(std::ssize(inputs), "input"), join(names, ", "),
       counted(std::ssize(arrays), "array"), flag);
}

/// `arrays` in the order of `ports`, if they name theirs. There are as many of each.
NamedArrays in_order_of(const std::vector<std::string>& ports, const NamedArrays& arrays,
                        std::string_view flag) {
  const auto named =
      std::ranges::count_if(arrays, std::not_fn(&std::string::empty), &NamedArray::port);
  if (named == 0) return arrays;
  require(named == std::ssize(arrays),
          "only some of {} have a name. Write each as NAME=X.npy, or none", flag);
  for (const NamedArray& array : arrays) {
    require(std::ranges::count(ports, array.port) > 0, "{} names '{}', but the model has '{}'",
            flag, array.port, join(ports, "', '"));
    require(std::ranges::count(arrays, array.port, &NamedArray::port) == 1,
            "{} names '{}' twice. Give it once for each of '{}'", flag, array.port,
            join(ports, "', '"));
  }
  NamedArrays ordered;
  for (const std::string& port : ports) {
    ordered.push_back(*std::ranges::find(arrays, port, &NamedArray::port));
  }
  return ordered;
}

template <typename Number>
Tensor exact_integers(std::span<const Number> numbers, const Value& input, const TensorType& type) {
  const auto [min, max] = range_of(input.dtype());
  Tensor result(type);
  visit_dtype(input.dtype(), [&]<typename T>(T) {
    std::ranges::transform(numbers, result.mutable_values<T>().begin(), [&](Number number) {
      const auto wide = static_cast<long double>(number);
      require(wide >= min && wide <= max && wide == std::floor(wide),
              "it holds {}, which the {} input '{}' cannot. Save the array as {}", number,
              name_of(input.dtype()), input.name(), name_of(input.dtype()));
      return static_cast<T>(number);
    });
  });
  return result;
}

Tensor in_type_of(const Value& input, const Tensor& array) {
  const TensorType type = input.type().with_shape(array.shape());
  if (array.dtype() == type.dtype) return array.with_type(type);
  if (type.is_float32()) return Tensor::of(type.shape, array.to_floats());
  if (array.type().is_float32()) {
    const std::span<const float> reals = array.values<float>();
    // Larger numbers in a float64 array have been rounded to float32 by now.
    require(type.is_quantized() ||
                std::ranges::none_of(reals, [](float real) { return std::abs(real) >= 0x1p24F; }),
            "it holds floats too large to be exact for the {0} input '{1}'. Save the array as {0}",
            name_of(type.dtype), input.name());
    if (!type.is_quantized()) return exact_integers(reals, input, type);
    require(std::ranges::none_of(reals, [](float real) { return std::isnan(real); }),
            "it holds NaN, which the quantized input '{}' cannot. Replace those elements",
            input.name());
    return reference::quantize(reals, type);
  }
  // Pixels as uint8 for an int8 input are 128 off, even where they happen to fit.
  require(!type.is_quantized() || size_of(array.dtype()) > 1,
          "it is {}, but the input '{}' is {}. Save it as {}, or as real values in float32",
          name_of(array.dtype()), input.name(), to_string(type), name_of(type.dtype));
  return exact_integers<std::int64_t>(array.to_integers(), input, type);
}

std::int64_t count_of_calls(const Shape& shape, const Value& input) {
  if (const auto count = data::calls_in(shape, input.shape())) return *count;
  Shape example = input.shape();
  example.insert(example.begin(), shape.empty() ? 1 : std::max<std::int64_t>(shape.front(), 1));
  fail("its shape is {}, but the input '{}' is {}. {}", to_string(shape), input.name(),
       to_string(input.shape()),
       data::advice_on_shape(shape, input.shape(),
                             "Stack the samples on a new first axis, as in " + to_string(example)));
}

std::string advice_for_single_call(const Shape& shape, const Shape& input) {
  const std::optional<std::int64_t> calls = data::calls_in(shape, input);
  if (!calls) return data::advice_on_shape(shape, input, "Save the array in that shape");
  return fmt::format("It holds {}: give one of them, or run all with `strop run --frames`",
                     counted(*calls, "call"));
}

// A few outliers are normal. More usually means that the data was not scaled as in training.
void warn_if_saturated(const NamedArray& array, const Value& input) {
  constexpr double kSuspiciousShare = 0.1;
  if (!array.values.type().is_real() || !input.type().is_quantized()) return;
  const Quantization& quantization = input.quantization();
  const auto [min, max] = range_of(input.dtype());
  const double step = quantization.scale();
  const double low = step * static_cast<double>(min - quantization.zero_point());
  const double high = step * static_cast<double>(max - quantization.zero_point());
  const std::span<const float> reals = array.values.values<float>();
  const auto outside = std::ranges::count_if(
      reals, [&](float real) { return real < low - step || real > high + step; });
  if (outside <= kSuspiciousShare * std::ssize(reals)) return;
  warn(fmt::format(
      "{}: {}% of its elements lie outside {:.4g} to {:.4g}, the range of the input '{}', "
      "and saturate. Check how they are scaled",
      array.name, 100 * outside / std::ssize(reals), low, high, input.name()));
}

// New inputs often pass the extremes of a few samples by a little, and the quantizer allows for it.
void warn_if_uncalibrated(const Model& model, size_t index, const NamedArray& array) {
  const Value& input = *model.as_read.inputs()[index];
  if (!model.calibrated || !input.type().is_real() || input.type().elements() == 0) return;
  const auto [low, high] = model.calibrated->input_ranges[index];
  const auto [least, most] = std::ranges::minmax(array.values.to_floats());
  const float margin = (high - low) / 2;
  const bool is_far_outside = least < low - margin || most > high + margin;
  if (!is_far_outside) return;
  warn(fmt::format(
      "{}: it goes from {:.4g} to {:.4g}, far outside {:.4g} to {:.4g}, the range that the input "
      "'{}' was calibrated on, so the results may be clipped. Check how it is scaled, or calibrate "
      "with samples like it",
      array.name, least, most, low + 0.0F, high + 0.0F, input.name()));
}

// Bell-shaped, with a deviation of 1. The standard's distributions differ between libraries.
float bell(std::mt19937& bits) {
  constexpr int kTerms = 3;
  float sum = 0;
  for (int i = 0; i < kTerms; ++i) sum += static_cast<float>(bits() >> 8) / (1 << 23) - 1;
  return sum;
}

// Quantized inputs alternate between a quiet signal and noise over the whole range, which tests
// the clamps but saturates most models. Plain integers may be indices, so they are 0 or 1.
Tensor seeded_tensor(const TensorType& type, bool loud, std::mt19937& bits) {
  Tensor tensor(type);
  visit_dtype(type.dtype, [&]<typename T>(T) {
    for (T& element : tensor.mutable_values<T>()) {
      if constexpr (std::is_same_v<T, float>) {
        element = bell(bits);
      } else if (!type.is_quantized()) {
        element = bits() % 2;
      } else if (loud) {
        element = static_cast<T>(bits());
      } else {
        const auto [min, max] = range_of(type.dtype);
        const double spread = (static_cast<double>(max) - static_cast<double>(min)) / 12;
        element = static_cast<T>(std::clamp<std::int64_t>(
            type.quantization->zero_point() + std::llround(bell(bits) * spread), min, max));
      }
    }
  });
  return tensor;
}

}  // namespace

std::vector<std::string> input_names(const Graph& graph) {
  std::vector<std::string> names;
  for (const Value* input : graph.inputs()) names.push_back(input->name());
  return names;
}

std::vector<std::string> output_names(const Graph& graph) {
  std::vector<std::string> names;
  for (const GraphOutput& output : graph.outputs()) names.push_back(output.name);
  return names;
}

NamedArrays in_input_order(const Model& model, NamedArrays arrays, std::string_view flag) {
  require_one_per_input(model, arrays, flag);
  const std::vector<std::string> names = input_names(model.as_read);
  for (NamedArray& array : arrays) array.port = model.signature.input_called(array.port);
  return with_context(model.name, [&] { return in_order_of(names, arrays, flag); });
}

NamedArrays in_output_order(const Model& model, size_t count, const NamedArrays& arrays) {
  std::vector<std::string> names = output_names(model.as_read);
  names.resize(count);
  require(arrays.size() == names.size(),
          "{}: the model has {}, but got {}. Give --expect once for each, in the model's order",
          model.name, counted(std::ssize(names), "output"),
          counted(std::ssize(arrays), "expected array"));
  return with_context(model.name, [&] { return in_order_of(names, arrays, "--expect"); });
}

Tensor as_input(const Model& model, size_t index, const NamedArray& array) {
  const Value& input = *model.as_read.inputs()[index];
  warn_if_saturated(array, input);
  warn_if_uncalibrated(model.whole(), index, array);
  return with_context(array.name, [&] { return in_type_of(input, array.values); });
}

Tensors single_call(const Model& model, const NamedArrays& given) {
  const NamedArrays arrays = in_input_order(model, given, "--input");
  Tensors call;
  for (const NamedArray& array : arrays) {
    const Value& input = *model.as_read.inputs()[call.size()];
    const Shape& shape = array.values.shape();
    if (shape != input.shape() && !data::is_one_call(shape, input.shape())) {
      fail("{}: its shape is {}, but the input '{}' of {} is {}. {}", array.name, to_string(shape),
           input.name(), model.name, to_string(input.shape()),
           advice_for_single_call(shape, input.shape()));
    }
    call.push_back(as_input(model, call.size(), array).reshaped(input.shape()));
  }
  return call;
}

std::vector<Tensors> stacked_calls(const Model& model, const NamedArrays& given,
                                   std::string_view flag) {
  const NamedArrays arrays = in_input_order(model, given, flag);
  std::vector<Tensors> calls;
  for (size_t index = 0; index < arrays.size(); ++index) {
    const Tensor& stack = arrays[index].values;
    const Value& input = *model.as_read.inputs()[index];
    with_context(arrays[index].name, [&] {
      const auto count = static_cast<size_t>(count_of_calls(stack.shape(), input));
      warn_if_saturated(arrays[index], input);
      warn_if_uncalibrated(model.whole(), index, arrays[index]);
      require(index == 0 || count == calls.size(),
              "it has {} samples, but {} has {}. Give each input as many", count, arrays[0].name,
              calls.size());
      calls.resize(count);
      const TensorType sample = stack.type().with_shape(input.shape());
      for (size_t i = 0; i < count; ++i) {
        const auto bytes = stack.bytes().subspan(i * sample.bytes(), sample.bytes());
        calls[i].push_back(in_type_of(input, Tensor::copy_of(sample, bytes)));
      }
    });
  }
  require(!calls.empty(), "{}: the model has no input to give {} to", model.name, flag);
  return calls;
}

bool hold_calls(const NamedArrays& arrays) {
  return std::ranges::any_of(arrays, &NamedArray::holds_calls);
}

Tensors stack_outputs(std::span<const Tensors> calls) {
  Tensors stacks;
  for (size_t index = 0; index < calls.front().size(); ++index) {
    TensorType type = calls.front()[index].type();
    type.shape.insert(type.shape.begin(), std::ssize(calls));
    auto next = stacks.emplace_back(type).mutable_bytes().begin();
    for (const Tensors& call : calls) next = std::ranges::copy(call[index].bytes(), next).out;
  }
  return stacks;
}

std::vector<Tensors> seeded_calls(const Graph& graph, int count) {
  std::mt19937 bits(1);
  std::vector<Tensors> calls(count);
  for (int call = 0; call < count; ++call) {
    for (const Value* input : graph.inputs()) {
      calls[call].push_back(seeded_tensor(input->type(), call % 2 == 1, bits));
    }
  }
  return calls;
}

std::vector<Tensors> positive_calls(const Graph& graph, int count) {
  constexpr float kSmallest = 0.1F;
  std::vector<Tensors> calls = seeded_calls(graph, count);
  for (Tensors& call : calls) {
    for (Tensor& input : call) {
      if (!input.type().is_float32()) continue;
      for (float& value : input.mutable_values<float>()) value = kSmallest + std::abs(value);
    }
  }
  return calls;
}

}  // namespace strop::driver
