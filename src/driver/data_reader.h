#pragma once

// Reads a job's files and folders as the arrays that a model takes, and keeps an account of what
// was done to them.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/samples.h"
#include "driver/model.h"

namespace strop::driver {

using Sources = std::vector<data::Source>;

/// From arguments of the form [NAME=]PATH[:KEY]. Fails on a path that does not exist.
Sources sources_of(const std::vector<std::string>& arguments);

/// In place of a file of labels: subfolders are not to be taken for classes.
constexpr std::string_view kNoLabels = "none";

struct TestSet {
  NamedArrays inputs;  ///< One per input, with samples stacked on a new first axis.
  std::optional<NamedArray> labels;
  std::vector<std::string> class_names;  ///< Empty if the classes have none.
  std::vector<size_t> restarts;          ///< As `DataReader::restarts`.
};

/// Arrays that no option changes pass through unchecked. Errors name the file.
class DataReader {
 public:
  /// `earlier` is what was read for the same model before, such as its calibration data.
  explicit DataReader(data::Settings settings, DataReports earlier = {});

  NamedArrays calibration(const Model& model, const Sources& sources);

  /// For `run`. Without `frames`, a streamed model gets one whole signal.
  NamedArrays inputs(const Model& model, const Sources& sources, bool frames);

  /// The calls of `inputs` that begin another file, and so start from the model's initial state.
  const std::vector<size_t>& restarts() const { return restarts_; }

  /// As `inputs`, but only the first calls, since the reference has to run them too.
  NamedArrays inputs_to_verify(const Model& model, const Sources& sources);

  /// What the `outputs` of a run should be. With `are_stacked` those hold several calls.
  NamedArrays expected(const Model& model, const Sources& sources, const Tensors& outputs,
                       bool are_stacked);

  /// Without `labels`, they are those of the subfolders or of a column, if there are any.
  TestSet test_set(const Model& model, const Sources& inputs,
                   const std::optional<data::Source>& labels);

  /// For a flag that the job has another use for.
  void excuse(const std::string& flag) { settings_.erase(flag); }

  /// For when everything is read. Fails as `data::check_all_data` does. Arrays
  /// to which nothing was done are left out.
  DataReports finish() const;

 private:
  std::vector<data::Samples> read(const Model& model, std::vector<data::Port> ports,
                                  const Sources& sources, const std::string& flag);
  NamedArrays signals(const Model& model, const Sources& sources);
  void find_restarts(const Model& model, std::span<const data::Samples> all);
  NamedArray labels_for(const Model& model, const data::Samples& samples,
                        const std::optional<data::Source>& source, std::vector<std::string>& names);

  data::Settings settings_;
  data::Options options_;
  DataReports reports_;
  std::vector<size_t> restarts_;
  bool can_run_ = true;
};

}  // namespace strop::driver
