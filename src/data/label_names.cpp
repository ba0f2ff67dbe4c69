// From the names in labels to the numbers of the model's classes.

#include <algorithm>
#include <map>
#include <set>

#include "data/decode/number.h"
#include "data/labels.h"
#include "support/error.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::data {
namespace {

// A spreadsheet may write the class 2 as 2.0 or as 2,0.
std::optional<double> number_of_label(std::string_view label) {
  const std::optional<double> number = number_in(label, DecimalMark::Point);
  return number && !contains(label, ",") ? number : number_in(label, DecimalMark::Comma);
}

bool are_numbers(std::span<const std::string> labels) {
  return std::ranges::all_of(
      labels, [](const std::string& label) { return number_of_label(label).has_value(); });
}

std::string canonical(const std::string& label) {
  const std::optional<double> number = number_of_label(label);
  return number ? fmt::format("{}", *number) : label;
}

Tensor own_numbers(std::span<const std::string> labels) {
  std::vector<float> numbers;
  for (const std::string& label : labels) {
    numbers.push_back(static_cast<float>(number_of_label(label).value()));
  }
  return Tensor::of({std::ssize(numbers)}, numbers);
}

Tensor positions_in(const std::vector<std::string>& names, std::string_view named_by,
                    std::span<const std::string> labels) {
  std::map<std::string, std::vector<size_t>> positions;
  for (size_t i = 0; i < names.size(); ++i) positions[canonical(names[i])].push_back(i);
  std::vector<float> numbers;
  for (const std::string& label : labels) {
    const auto found = positions.find(canonical(label));
    if (found == positions.end()) {
      const std::optional<std::string> near = nearest_name(label, names);
      fail(
          "the label '{}' is none of the classes that {} names: {}. {}Mend it, or give all names "
          "with --classes",
          printable(label), named_by, listed(names),
          near ? fmt::format("Did you mean {}? ", printable(*near)) : "");
    }
    require(found->second.size() == 1,
            "{} names several classes '{}'. Tell them apart with --classes", named_by,
            printable(label));
    numbers.push_back(static_cast<float>(found->second.front()));
  }
  return Tensor::of({std::ssize(numbers)}, numbers);
}

bool may_have(const KnownClasses& known, size_t count) {
  return known.counts.empty() || std::ranges::count(known.counts, count) > 0;
}

// Training tools sort folders as text, which puts 10 before 2. Their users often mean numbers.
void require_one_order(const std::vector<std::string>& sorted) {
  require(std::ranges::is_sorted(own_numbers(sorted).to_floats()),
          "the subfolders are numbers, which sort as text to {}. Give the model's order with "
          "--classes",
          listed(sorted));
}

NumberedLabels numbered_texts(std::span<const std::string> labels,
                              std::span<const std::string> subfolders, const KnownClasses& known,
                              Journal& journal) {
  if (!known.names.empty() && (!are_numbers(labels) || are_numbers(known.names))) {
    journal.note(fmt::format("classes as {} names them: {}", known.named_by, listed(known.names)));
    return {positions_in(known.names, known.named_by, labels), known.names};
  }
  const std::span<const std::string> present = subfolders.empty() ? labels : subfolders;
  const std::set<std::string> distinct(present.begin(), present.end());
  const std::vector<std::string> sorted(distinct.begin(), distinct.end());
  const bool names_all_classes = may_have(known, sorted.size());
  if (are_numbers(sorted)) {
    if (subfolders.empty() || !names_all_classes || known.counts.empty() || !known.names.empty()) {
      journal.note("labels as class numbers");
      return {own_numbers(labels), known.names};
    }
    require_one_order(sorted);
  }
  require(
      !known.counts.empty(),
      "the model gives a class number, and does not tell which of {} each is. Give all names in "
      "its order with --classes",
      listed(sorted));
  require(names_all_classes,
          "the labels have {} ({}), but the model has {} classes. Give all names in its order with "
          "--classes, or do without labels with --labels none",
          counted(std::ssize(sorted), "name"), listed(sorted), known.counts.front());
  journal.note("classes in sorted order, from 0: " + listed(sorted));
  return {positions_in(sorted, "the data", labels), sorted};
}

}  // namespace

NumberedLabels numbered(const GivenLabels& labels, std::span<const std::string> subfolders,
                        const KnownClasses& known, Journal& journal) {
  const Tensor* array = std::get_if<Tensor>(&labels);
  if (array == nullptr) {
    return numbered_texts(std::get<std::vector<std::string>>(labels), subfolders, known, journal);
  }
  // Where the classes are called 3, 5 and 7, an array holds those and not 0, 1 and 2.
  if (known.names.empty() || !are_numbers(known.names) || array->type().rank() == 0 ||
      array->type().elements() != array->shape().front()) {
    return {*array, known.names};
  }
  std::vector<std::string> texts;
  for (const float number : array->to_floats()) texts.push_back(fmt::format("{}", number));
  return numbered_texts(texts, {}, known, journal);
}

}  // namespace strop::data
