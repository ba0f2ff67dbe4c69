#pragma once

// Labels from a file, and from names to the model's class numbers.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "data/samples.h"

namespace strop::data {

/// Texts, one for each sample; or an array of class numbers or one-hot rows.
using GivenLabels = std::variant<std::vector<std::string>, Tensor>;

/// The labels of so many `items`, which came from `samples`. A table may instead give each file of
/// a folder its label by name. Errors name the file.
GivenLabels read_labels(const Source& source, const Samples& samples, std::int64_t items,
                        const Options& options, Journal& journal);

/// The same for a file's bytes.
GivenLabels labels_in(std::string_view file, const Source& source, const Samples& samples,
                      std::int64_t items, const Options& options, Journal& journal);

/// What is known of the classes before the labels are seen.
struct KnownClasses {
  std::vector<std::string> names;    ///< In the model's order. Empty if nobody has named them.
  std::string named_by;              ///< "--classes".
  std::vector<std::int64_t> counts;  ///< As many as some output may have. Empty if any number.
};

struct NumberedLabels {
  Tensor numbers;
  std::vector<std::string> names;  ///< Of the classes. Empty if they have none.
};

/// Without known names, numbers are classes, and other names are sorted as torchvision, Keras and
/// scikit-learn do. `subfolders` are the names that there are, if the labels come from them. Fails
/// where the order is in doubt.
NumberedLabels numbered(const GivenLabels& labels, std::span<const std::string> subfolders,
                        const KnownClasses& known, Journal& journal);

}  // namespace strop::data
