#include "driver/classes.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <unordered_set>

#include "data/reading.h"
#include "driver/arrays.h"
#include "ir/logits.h"
#include "ir/ops/normalization.h"
#include "ir/ops/selection.h"
#include "ir/ops/unary.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::driver {
namespace {

using data::without_ones;
using ReadAs = ClassReading::Kind;

Shape without_axis(Shape shape, int axis) {
  shape.erase(shape.begin() + axis);
  return shape;
}

bool holds_reals(const Value& value) {
  return value.type().is_real() || value.type().is_quantized();
}

// What the nodes that `selects` chose, and what is made of that without any further layer.
std::unordered_set<const Value*> lists_from(const Graph& graph, bool (*selects)(const Node&)) {
  std::unordered_set<const Value*> lists;
  const auto is_list = [&](const Value* value) { return lists.contains(value); };
  for (const Node* node : graph.nodes()) {
    if (selects(*node) || (node->macs() == 0 && std::ranges::any_of(node->inputs(), is_list))) {
      for (size_t i = 0; i < node->outputs().size(); ++i) lists.insert(&node->output(i));
    }
  }
  return lists;
}

bool suppresses(const Node& node) { return node.is<NonMaxSuppression>() || node.is<Detect>(); }

bool ends_in_sigmoid(const Value& output) {
  const Node* last = last_computation(output);
  return last != nullptr && last->op() == Op(Unary{Unary::Kind::Sigmoid});
}

bool are_probabilities(const Tensor& tensor) {
  return std::ranges::all_of(tensor.to_floats(), [](float x) { return x >= 0 && x <= 1; });
}

// The axes that may run over classes. The last is the likeliest, and comes first.
Axes class_axes(const Value& output) {
  Axes axes;
  for (int axis = output.type().rank() - 1; axis >= 0; --axis) {
    if (output.shape()[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

// The axis of `output` along which a final softmax ran, if that can be told.
std::optional<int> softmax_axis(const Value& output) {
  const Node* last = last_computation(output);
  const Axes axes = class_axes(output);
  if (last == nullptr || !last->is<Softmax>() || axes.empty()) return std::nullopt;
  if (axes.size() == 1) return axes.front();
  if (last->output().shape() != output.shape()) return std::nullopt;
  return last->get_if<Softmax>()->axis;
}

// Calls `visit` with each row along `axis` of `values`, which are many tensors of one `shape`.
template <typename Visit>
void for_each_row(std::span<const float> values, const Shape& shape, int axis, const Visit& visit) {
  const std::int64_t stride = strides_of(shape)[axis];
  std::vector<float> row(shape[axis]);
  for (std::int64_t block = 0; block < std::ssize(values); block += stride * shape[axis]) {
    for (std::int64_t start = block; start < block + stride; ++start) {
      for (std::int64_t i = 0; i < shape[axis]; ++i) row[i] = values[start + i * stride];
      visit(row);
    }
  }
}

std::vector<std::int64_t> largest_along(std::span<const float> scores, const Shape& shape,
                                        int axis) {
  std::vector<std::int64_t> classes;
  for_each_row(scores, shape, axis, [&](const std::vector<float>& row) {
    classes.push_back(std::ranges::max_element(row) - row.begin());
  });
  return classes;
}

// Smoothed labels count too, even in float16.
bool is_one_hot_along(std::span<const float> labels, const Shape& shape, int axis) {
  constexpr double kSlack = 0.01;
  bool is_one_hot = std::ranges::all_of(labels, [](float label) { return label >= 0; });
  for_each_row(labels, shape, axis, [&](const std::vector<float>& row) {
    is_one_hot &= std::abs(std::accumulate(row.begin(), row.end(), 0.0) - 1) < kSlack;
  });
  return is_one_hot;
}

// Axes of size 1 are left out of the comparison, since labels rarely have a batch axis.
std::optional<ClassReading> reading_that_fits(const Graph& graph, size_t index,
                                              const Tensor& labels) {
  const Value& output = *graph.outputs()[index].value;
  if (output.type().elements() == 0) return std::nullopt;
  const Shape given = without_ones(without_axis(labels.shape(), 0));
  const bool has_same_shape = given == without_ones(output.shape());
  if (!holds_reals(output)) {
    return has_same_shape ? std::optional(ClassReading{index, ReadAs::Index}) : std::nullopt;
  }

  const std::optional<int> of_softmax = softmax_axis(output);
  for (const int axis : of_softmax ? Axes{*of_softmax} : class_axes(output)) {
    const bool fits = has_same_shape ? is_one_hot_along(labels.to_floats(), output.shape(), axis)
                                     : given == without_ones(without_axis(output.shape(), axis));
    if (fits) return ClassReading{index, ReadAs::Largest, axis};
  }
  if (!has_same_shape || of_softmax) return std::nullopt;
  return ClassReading{index, ReadAs::Threshold};
}

ClassReading only_reading_that_fits(const Model& model, const NamedArray& labels) {
  const Graph& graph = model.as_read;
  std::vector<ClassReading> readings;
  std::vector<std::string> tried;
  for (size_t index = 0; index < graph.outputs().size(); ++index) {
    const auto& [name, value] = graph.outputs()[index];
    if (!labels.port.empty() && labels.port != name) continue;
    tried.push_back(fmt::format("'{}' {}", name, to_string(value->shape())));
    if (const auto reading = reading_that_fits(graph, index, labels.values)) {
      readings.push_back(*reading);
    }
  }
  require(!tried.empty(), "{} has no output '{}'. Choose from '{}'", model.name, labels.port,
          join(output_names(graph), "', '"));
  require(!readings.empty(),
          "these labels, of shape {}, do not fit the output {} of {}. For each row of scores, give "
          "a class number or a one-hot row that adds up to 1",
          to_string(labels.values.shape()), join(tried, " or "), model.name);
  // Class numbers have the shape of a single score too, but only 0 and 1 can label it.
  const auto is_threshold = [](const ClassReading& one) { return one.kind == ReadAs::Threshold; };
  if (!are_probabilities(labels.values) && !std::ranges::all_of(readings, is_threshold)) {
    std::erase_if(readings, is_threshold);
  }
  // A classical classifier gives its label and then its scores, and the label is its answer.
  if (graph.outputs().size() == 2 && readings.size() == 2 && readings[0].kind == ReadAs::Index &&
      readings[1].kind == ReadAs::Largest) {
    return readings.front();
  }
  std::vector<std::string> fitting;
  for (const ClassReading& one : readings) fitting.push_back(graph.outputs()[one.output].name);
  require(readings.size() == 1, "these labels fit the outputs '{}' of {}. Name one, as in {}=Y.npy",
          join(fitting, "', '"), model.name, fitting.front());
  return readings.front();
}

std::vector<std::int64_t> class_numbers(const Tensor& labels, const GraphOutput& output,
                                        const ClassReading& reading) {
  constexpr std::int64_t kExactInFloat = 1 << 24;
  const std::int64_t class_count = reading.kind == ReadAs::Index ? kExactInFloat
                                   : reading.kind == ReadAs::Threshold
                                       ? 2
                                       : output.value->shape()[reading.axis];
  const std::int64_t per_sample = labels.type().elements() / labels.shape().front();
  std::vector<std::int64_t> classes;
  for (const float label : labels.to_floats()) {
    const std::int64_t sample = std::ssize(classes) / per_sample;
    require(label == std::floor(label),
            "sample {} has the label {}, which is no class number. For a model that is no "
            "classifier, leave out --labels",
            sample, label);
    require(label >= 0 && label < static_cast<float>(class_count),
            "sample {} has the label {}, but the classes of the output '{}' are 0 to {}. Number "
            "them from 0 or give their order with --classes, and drop samples that have none",
            sample, label, output.name, class_count - 1);
    classes.push_back(static_cast<std::int64_t>(label));
  }
  return classes;
}

std::vector<std::int64_t> answers_in(const Tensor& stack, const GraphOutput& output,
                                     const ClassReading& reading, float threshold) {
  if (reading.kind == ReadAs::Index) return stack.to_integers();
  const std::vector<float> scores = stack.to_floats();
  const auto nan = std::ranges::find_if(scores, [](float score) { return std::isnan(score); });
  require(nan == scores.end(),
          "sample {} gives NaN in the output '{}', so it has no class. Drop or mend that sample",
          (nan - scores.begin()) / output.value->type().elements(), output.name);
  if (reading.kind == ReadAs::Largest) {
    return largest_along(scores, output.value->shape(), reading.axis);
  }
  std::vector<std::int64_t> answers(scores.size());
  std::ranges::transform(scores, answers.begin(), [&](float score) { return score > threshold; });
  return answers;
}

std::string rule_of(const ClassReading& reading, float threshold) {
  if (reading.kind == ReadAs::Index) return "its own values";
  if (reading.kind == ReadAs::Threshold) return fmt::format("1 above {}, else 0", threshold);
  return fmt::format("the largest along axis {}", reading.axis);
}

}  // namespace

std::vector<std::string> class_names_of(const Model& model) {
  // An integer output without names holds the labels themselves, so those stay numbers.
  const std::span<const GraphOutput> outputs = model.as_read.outputs();
  const auto label = std::ranges::find_if_not(
      outputs, [](const GraphOutput& output) { return holds_reals(*output.value); });
  const ClassNames& classes = model.signature.classes;
  const auto found = label != outputs.end() ? classes.find(label->name) : classes.begin();
  return found != classes.end() ? found->second : std::vector<std::string>{};
}

std::vector<std::int64_t> class_counts_of(const Graph& graph) {
  std::vector<std::int64_t> counts;
  for (const auto& [name, output] : graph.outputs()) {
    if (!holds_reals(*output)) continue;
    const Shape& shape = output->shape();
    Axes axes = class_axes(*output);
    if (shape.size() > 1) std::erase(axes, 0);
    for (const int axis : axes) counts.push_back(shape[axis]);
    // A single score tells two classes apart.
    if (axes.empty()) counts.push_back(2);
  }
  return counts;
}

Labels read_labels(const Model& model, const NamedArray& array, std::int64_t samples) {
  return with_context(array.name, [&]() -> Labels {
    const Tensor& labels = array.values;
    require(!labels.shape().empty() && labels.shape().front() == samples,
            "its shape is {}, but --input has {}. Give a label for each, on the first axis",
            to_string(labels.shape()), counted(samples, "sample"));
    const ClassReading reading = only_reading_that_fits(model, array);
    const GraphOutput& output = model.as_read.outputs()[reading.output];
    const bool is_one_hot = reading.kind == ReadAs::Largest &&
                            labels.type().elements() == samples * output.value->type().elements();
    return {reading, is_one_hot
                         ? largest_along(labels.to_floats(), output.value->shape(), reading.axis)
                         : class_numbers(labels, output, reading)};
  });
}

std::optional<ClassReading> guess_reading(const Graph& graph, const Tensors& stacks) {
  const auto detections = lists_from(graph, suppresses);
  const auto rankings = lists_from(graph, selects_by_rank);
  for (size_t index = 0; index < stacks.size(); ++index) {
    const Value& output = *graph.outputs()[index].value;
    const Shape& shape = output.shape();
    const std::int64_t elements = output.type().elements();
    if (elements == 0 || detections.contains(&output)) continue;
    if (!holds_reals(output)) return ClassReading{index, ReadAs::Index};
    // Of the best scores the first is always the largest, whatever its class.
    if (rankings.contains(&output)) continue;
    if (const auto axis = softmax_axis(output)) return ClassReading{index, ReadAs::Largest, *axis};
    if (elements == 1 && !are_probabilities(stacks[index])) continue;

    // Rows of scores are [classes] or [batch, classes], maybe with axes of size 1 behind.
    const int axis = shape.size() < 2 ? 0 : 1;
    if (shape.size() > 2 && shape[0] * shape[1] != elements) continue;
    if (elements == 1 || ends_in_sigmoid(output)) return ClassReading{index, ReadAs::Threshold};
    if (shape[axis] > 1) return ClassReading{index, ReadAs::Largest, axis};
  }
  return std::nullopt;
}

Classification classify(const Graph& graph, const ClassReading& reading, const Tensors& stacks,
                        const Tensors& float_stacks) {
  const GraphOutput& output = graph.outputs()[reading.output];
  const Tensor& stack = stacks[reading.output];
  const Tensor& most_exact = float_stacks.empty() ? stack : float_stacks[reading.output];
  // A logit of 0 is a probability of one half.
  const float threshold = are_probabilities(most_exact) ? 0.5F : 0;

  Classification result = {.output = output.name,
                           .rule = rule_of(reading, threshold),
                           .answers = answers_in(stack, output, reading, threshold)};
  if (!float_stacks.empty()) {
    result.float_answers = answers_in(most_exact, output, reading, threshold);
  }
  result.answers_per_sample = std::ssize(result.answers) / stack.shape().front();
  return result;
}

}  // namespace strop::driver
