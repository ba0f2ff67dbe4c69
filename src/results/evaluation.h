#pragma once

// What `strop eval` found: a model as it runs on a target, beside its float form, on a test set.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "results/data_report.h"
#include "results/measurement.h"

namespace strop {

/// How far one output is from the float model's, over all samples.
struct OutputError {
  double snr_db = 0;  ///< Infinite if there is no difference.
  double max_difference = 0;
};

/// How often one class was expected and another, or the same, was the answer.
struct Confusion {
  std::int64_t expected = 0;
  std::int64_t answer = 0;
  std::int64_t count = 0;
  std::int64_t float_count = 0;  ///< Zero without a float model.
};

struct ClassResult {
  std::int64_t id = 0;
  std::int64_t answered = 0;  ///< How often it was the target's answer.
  std::int64_t expected = 0;
  std::int64_t right = 0;  ///< Of those that were expected.
  std::int64_t float_right = 0;
};

/// A sample on which the target and the float model disagree, by the first such answer.
struct ChangedSample {
  std::int64_t sample = 0;
  std::int64_t changed_answers = 0;
  std::optional<std::int64_t> label;
  std::int64_t float_answer = 0;
  std::int64_t answer = 0;
};

/// One output, read as classes. A sample has several answers if the output is a batch, a sequence
/// or a map. The expected class is the label, or without labels the float model's answer.
struct Classification {
  std::string output;
  std::string rule;  ///< How its numbers became classes: "the largest along axis 1".
  std::int64_t answers_per_sample = 1;
  std::vector<std::int64_t> answers;
  std::vector<std::int64_t> float_answers;  ///< Empty for a model that came quantized.
  std::vector<std::int64_t> labels;         ///< Empty if there are none.

  // Shares of 1, where both lists that they compare are there.
  std::optional<double> accuracy() const;
  std::optional<double> float_accuracy() const;
  std::optional<double> agreement() const;

  /// Only the pairs and the classes that occur, in ascending order.
  std::vector<Confusion> confusion() const;
  std::vector<ClassResult> classes() const;

  std::vector<ChangedSample> changed_samples() const;
};

/// `--min-accuracy` or `--min-agreement`.
struct AccuracyGate {
  std::string name;  ///< "accuracy" or "agreement".
  double least = 0;
  double found = 0;

  bool is_met() const { return found >= least; }
};

/// The model under one recipe, on the same test set.
struct RecipeResult {
  std::string name;  ///< "int8", or "chosen" for the one that was evaluated.
  std::optional<double> accuracy;
  std::optional<double> agreement;
  double snr_db = 0;  ///< Of the worst output.
  std::int64_t estimated_cycles = 0;
  std::int64_t flash_bytes = 0;
};

struct Evaluation {
  std::string model;  ///< The path, as given.
  std::string target;
  std::int64_t samples = 0;
  bool is_quantized = false;
  bool has_state = false;     ///< Then the samples were consecutive calls.
  Verification verification;  ///< On the first samples.
  std::vector<std::string> output_names;
  std::vector<std::string> class_names;  ///< By their numbers. Empty if they have none.
  DataReports data;
  std::vector<OutputError> errors;  ///< For each output. Empty for a model that came quantized.
  std::optional<Classification> classification;  ///< None if no output looks like classes.
  std::vector<AccuracyGate> gates;
  std::optional<Measurement> measurement;  ///< What this build costs, if that was asked for.
  std::vector<RecipeResult> recipes;       ///< Only for the page, of a calibrated model.
  std::string recipes_priced_on;           ///< A core, whose planner gave their costs.

  bool is_acceptable() const;
};

}  // namespace strop
