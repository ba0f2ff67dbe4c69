#pragma once

// Cutting a model at some of its tensors, before it is translated: what lies past the cut then
// need not be supported. Each reader describes its file by names, and drops what is not needed.

#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "formats/read_options.h"

namespace strop::formats {

/// One operator of a model file.
struct Step {
  /// What reports call it, and the operators in any graph that it holds. Its own name comes first.
  std::vector<std::string> layers;
  std::vector<std::string> reads;
  std::vector<std::string> writes;

  /// Memory that links steps beside their tensors, such as a variable. Whoever needs one of these
  /// needs all the steps that change it, since a later one does so for the next call.
  std::vector<std::string> observes;
  std::vector<std::string> changes;
};

struct NamedTensor {
  std::string name;  ///< For the user.
  std::string tensor;
};

struct Dataflow {
  std::vector<std::string> inputs;
  std::vector<Step> steps;  ///< In the order in which they run.
  std::vector<NamedTensor> outputs;
};

struct Cut {
  std::vector<NamedTensor> outputs;
  std::vector<bool> keeps_step;
  std::unordered_set<std::string> needed;  ///< Tensors and memory.

  /// `steps` are the file's own forms of those of the `Dataflow`.
  template <typename FileStep>
  void drop_steps_from(std::vector<FileStep>& steps) const {
    std::vector<FileStep> kept;
    for (size_t i = 0; i < steps.size(); ++i) {
      if (keeps_step[i]) kept.push_back(std::move(steps[i]));
    }
    steps = std::move(kept);
  }

  /// Drops the inputs that are not needed, and what `options` say of them.
  void drop_inputs_from(std::vector<std::string>& inputs, ReadOptions& options) const;
};

/// Each of `names` is an output, a tensor, or a layer, which stands for its last result. Fails on
/// one that the model lacks.
Cut cut_at(const Dataflow& flow, std::span<const std::string> names);

/// Names for `cut_at` that keep all that does not depend on `layers`. It may be none.
std::vector<std::string> names_before(const Dataflow& flow, const std::set<std::string>& layers);

}  // namespace strop::formats
