#include "quantize/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "ir/logits.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduce.h"
#include "ir/ops/selection.h"
#include "quantize/tally.h"
#include "reference/reference.h"
#include "support/progress.h"

namespace strop::quantize {
namespace {

// Rows of class scores: [classes] or [batch, classes], maybe with axes of size 1 behind.
std::optional<std::int64_t> class_count(const Graph& graph) {
  if (graph.outputs().size() != 1) return std::nullopt;
  const TensorType& type = graph.outputs().front().value->type();
  if (!type.is_float32() || type.rank() == 0 || type.elements() == 0) return std::nullopt;
  const std::int64_t classes = type.shape[type.rank() == 1 ? 0 : 1];
  const bool is_rows = type.rank() == 1 || type.shape[0] * classes == type.elements();
  return is_rows && classes > 1 ? std::optional(classes) : std::nullopt;
}

double share_with_same_top_class(const Tensor& exact, const Tensor& actual, std::int64_t classes) {
  const auto top_class = [&](const Tensor& scores, std::int64_t row) {
    const std::span<const float> values = scores.values<float>().subspan(row * classes, classes);
    return std::ranges::max_element(values) - values.begin();
  };
  const std::int64_t rows = exact.type().elements() / classes;
  double same = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    same += top_class(exact, row) == top_class(actual, row) ? 1 : 0;
  }
  return same / static_cast<double>(rows);
}

bool is_choice(const Value& value) {
  return value.producer() != nullptr && selects_by_rank(*value.producer());
}

}  // namespace

// The noise in one result: as a whole, and in each of its parts.
class Judge::Score {
 public:
  explicit Score(const Result& result) : result_(result), parts_(result.partition.parts.size()) {}

  void add(size_t call, const Tensor& approximate) {
    const std::vector<float> exact = result_.expected[call].to_floats();
    const std::vector<float> actual = approximate.to_floats();
    for (size_t i = 0; i < exact.size(); ++i) {
      whole_.add(exact[i], actual[i]);
      const int part = result_.partition.part_of[i];
      if (!result_.partition.parts[part].is_masked(exact[i])) parts_[part].add(exact[i], actual[i]);
    }
  }

  void enter_in(Verdict& verdict) const {
    const Value& value = *result_.value;
    const std::string& name = result_.name;
    const std::string& source = value.producer() != nullptr ? value.producer()->source() : name;
    const double whole_db = whole_.decibels();
    verdict.outputs.push_back({name, source, result_.kind, whole_db, whole_db});
    if (is_choice(value) || (!value.type().is_float32() && !value.type().is_quantized())) return;

    const auto consider = [&](double decibels, std::string place) {
      if (decibels >= verdict.worst_db) return;
      verdict.worst_db = decibels;
      verdict.worst_place = std::move(place);
    };
    consider(whole_db, fmt::format("'{}'", name));
    for (size_t i = 0; i < parts_.size(); ++i) {
      const Part& part = result_.partition.parts[i];
      if (parts_.size() == 1 && !part.has_mask) continue;
      const double decibels = parts_[i].decibels();
      std::string kind = part.has_mask ? "not masked" : "part";
      std::string place = part.has_mask
                              ? fmt::format("what is not masked of '{}'", name)
                              : fmt::format("the part of '{}' from '{}'", name, part.source);
      if (part.at_most) {
        kind = fmt::format("up to {:.3g}", *part.at_most);
        place = fmt::format("the part of '{}' that stays within {:.3g}", name, *part.at_most);
      }
      verdict.parts.push_back({name, part.source, std::move(kind), decibels, decibels});
      consider(decibels, std::move(place));
    }
  }

 private:
  const Result& result_;
  Tally whole_;
  std::vector<Tally> parts_;
};

void Verdict::keep_worse(const Verdict& other) {
  const auto lower = [](const LayerNoise& a, const LayerNoise& b) {
    return a.snr_db <= b.snr_db ? a : b;
  };
  std::ranges::transform(outputs, other.outputs, outputs.begin(), lower);
  std::ranges::transform(parts, other.parts, parts.begin(), lower);
  top1_agreement = std::min(top1_agreement, other.top1_agreement);
  if (other.worst_db >= worst_db) return;
  worst_db = other.worst_db;
  worst_place = other.worst_place;
}

void Judge::add_results() {
  for (const auto& [name, value] : graph_.outputs()) results_.push_back({name, "output", value});
  for (const GraphOutput& output : graph_.outputs()) {
    const Node* last = last_computation(*output.value);
    if (last == nullptr || !(last->is<Softmax>() || last->is<ArgReduce>())) continue;
    const Value& logits = last->input(0);
    // Logits that came quantized have no float form to compare with.
    if (!logits.type().is_float32()) continue;
    results_.push_back(
        {logits.name(), last->is<Softmax>() ? "before softmax" : "before argmax", &logits, last});
  }

  for (const Node* node : graph_.nodes()) {
    if (!selects_by_rank(*node)) continue;
    for (size_t i = 0; i < node->inputs().size(); ++i) {
      const Value& input = node->input(i);
      if (!input.type().is_float32() || input.constant() != nullptr) continue;
      results_.push_back({input.name(), "before selection", &input, node, i});
      choices_.try_emplace(node);
    }
  }
}

Judge::Judge(const Graph& source, std::span<const Tensors> calls) : graph_(source), calls_(calls) {
  add_results();
  const auto keep_inner_results = [&](const Node& node, const Tensors& inputs,
                                      const Tensors& outputs) {
    for (Result& result : results_) {
      if (&node == result.reader) result.expected.push_back(inputs[result.operand]);
    }
    if (choices_.contains(&node)) choices_[&node].push_back(outputs);
  };
  reference::Interpreter interpreter(graph_);
  for (size_t call = 0; call < calls.size(); ++call) {
    show_progress("Running the float model", call, calls.size());
    const Tensors outputs = interpreter.run(calls[call], keep_inner_results);
    for (size_t i = 0; i < outputs.size(); ++i) results_[i].expected.push_back(outputs[i]);
  }
  for (Result& result : results_) {
    result.partition = partition(*result.value, result.expected);
  }
}

Verdict Judge::verdict_on(const Rebuilt& rebuilt, std::span<const size_t> indices) const {
  std::vector<Score> scores(results_.begin(), results_.end());
  std::unordered_multimap<const Node*, size_t> by_reader;
  for (size_t i = graph_.outputs().size(); i < results_.size(); ++i) {
    by_reader.emplace(rebuilt.counterparts.at(results_[i].reader), i);
  }
  const std::optional<std::int64_t> classes = choices_.empty() ? class_count(graph_) : std::nullopt;
  double agreement = 0;

  reference::Interpreter interpreter(rebuilt.graph);
  for (const size_t call : indices) {
    std::unordered_map<const Value*, Tensor> own_choices;
    const auto score_inputs = [&](const Node& node, const Tensors& inputs, Tensors& outputs) {
      const Node* source = nullptr;
      for (auto [found, end] = by_reader.equal_range(&node); found != end; ++found) {
        scores[found->second].add(call, inputs[results_[found->second].operand]);
        source = results_[found->second].reader;
      }
      if (!choices_.contains(source)) return;
      for (size_t i = 0; i < outputs.size(); ++i)
        own_choices.emplace(&source->output(i), outputs[i]);
      outputs = choices_.at(source)[call];
    };
    const Tensors outputs = by_reader.empty() ? interpreter.run(calls_[call])
                                              : interpreter.run(calls_[call], score_inputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto own = own_choices.find(results_[i].value);
      scores[i].add(call, own != own_choices.end() ? own->second : outputs[i]);
    }
    if (!classes) continue;
    agreement += share_with_same_top_class(results_[0].expected[call], outputs[0], *classes);
  }

  Verdict verdict;
  for (const Score& score : scores) score.enter_in(verdict);
  if (classes) verdict.top1_agreement = agreement / static_cast<double>(indices.size());
  return verdict;
}

}  // namespace strop::quantize
