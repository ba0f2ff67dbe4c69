#pragma once

// Reads a model's output as classes, and the labels that users bring in the same way.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "driver/model.h"
#include "results/evaluation.h"

namespace strop::driver {

/// How the numbers of one output become classes.
struct ClassReading {
  enum class Kind {
    Largest,    ///< Scores along `axis`, of which the first largest wins.
    Threshold,  ///< Each element is a yes or a no.
    Index,      ///< The elements are integers, and the classes themselves.
  };

  size_t output = 0;
  Kind kind = Kind::Largest;
  int axis = 0;
};

struct Labels {
  ClassReading reading;
  std::vector<std::int64_t> classes;  ///< One for each answer of each sample.
};

/// The names that the model's file gives its classes. Empty if there are none.
std::vector<std::string> class_names_of(const Model& model);

/// How many classes the outputs' scores may be for.
std::vector<std::int64_t> class_counts_of(const Graph& graph);

/// Finds the output that `array` labels, by its name or else by its shape. The array holds class
/// numbers, one-hot rows, or a 0 or 1 for each element. Fails if it does not fit the model or the
/// number of samples.
Labels read_labels(const Model& model, const NamedArray& array, std::int64_t samples);

/// Without labels: the first output that looks like a classifier's. `stacks` has each output's
/// samples on its first axis.
std::optional<ClassReading> guess_reading(const Graph& graph, const Tensors& stacks);

/// All but the labels. `float_stacks` may be empty. Fails on NaN, which is no class.
Classification classify(const Graph& graph, const ClassReading& reading, const Tensors& stacks,
                        const Tensors& float_stacks);

}  // namespace strop::driver
