#include "data/reading.h"

#include <algorithm>
#include <set>

#include "data/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {

std::string Port::text() const {
  return fmt::format("the {} '{}' {}", is_output ? "output" : "input", printable(name),
                     to_string(type.shape));
}

Journal::Entry& Journal::entry(const std::string& text) {
  const auto found = std::ranges::find(entries_, text, &Entry::text);
  return found != entries_.end() ? *found : entries_.emplace_back(Entry{text});
}

void Journal::note(const std::string& step) { ++entry(step).amount; }

void Journal::count(const std::string& what, std::int64_t amount) {
  if (amount == 0) return;
  Entry& total = entry(what);
  total.is_total = true;
  total.amount += amount;
}

void Journal::set_sample_rate(int rate, const std::string& file) {
  if (!report_.sample_rate) first_sound_ = file;
  require(report_.sample_rate.value_or(rate) == rate,
          "its rate is {} Hz, but that of {} is {} Hz. strop does not resample: convert the files "
          "to the rate that the model was trained on",
          rate, first_sound_, report_.sample_rate.value_or(0));
  report_.sample_rate = rate;
}

void Journal::set_columns(std::vector<std::string> names) {
  require_same_order(names, report_.columns);
  if (report_.columns.empty()) report_.columns = std::move(names);
}

DataReport Journal::report(std::int64_t files) const {
  DataReport report = report_;
  report.files = files;
  for (const auto& [text, is_total, amount] : entries_) {
    report.steps.push_back(is_total         ? fmt::format("{}: {}", text, with_commas(amount))
                           : amount < files ? fmt::format("{} ({})", text, counted(amount, "file"))
                                            : text);
  }
  return report;
}

void require_same_order(const std::vector<std::string>& columns,
                        const std::vector<std::string>& earlier) {
  if (columns == earlier || std::multiset(columns.begin(), columns.end()) !=
                                std::multiset(earlier.begin(), earlier.end()))
    return;
  fail(
      "its columns are {}, but those of another table are {}. Give the model's order with "
      "--columns",
      listed(columns), listed(earlier));
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void require_room_for(std::int64_t items, std::int64_t elements) {
  require(items <= kMaxElements / std::max<std::int64_t>(elements, 1),
          "the samples hold over {} numbers, which is the limit. Take fewer samples, or a longer "
          "--hop",
          with_commas(kMaxElements));
}

std::string listed(std::vector<std::string> names) {
  constexpr std::ptrdiff_t kMostListed = 20;
  if (std::ssize(names) > kMostListed) {
    *(names.erase(names.begin() + kMostListed - 2, names.end() - 2)) = "…";
  }
  return printable(join(names, ", "));
}

}  // namespace strop::data
