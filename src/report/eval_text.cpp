// An evaluation on the terminal: the totals, then where accuracy went.

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "report/cells.h"
#include "report/common/figures.h"
#include "report/common/terminal.h"
#include "report/data.h"
#include "report/eval.h"
#include "support/text.h"

namespace strop::report {
namespace {

constexpr auto kFlushRight = Table::Align::Right;
constexpr size_t kMostClassRows = 16;
constexpr size_t kMostChangedRows = 10;

double share_of(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string share_or_blank(std::optional<double> share) {
  return share ? format_share(*share) : "";
}

std::string more_rows_text(size_t total, size_t shown, bool colour) {
  if (total <= shown) return {};
  return styled(fmt::format("  and {} more, in --html and --json", with_commas(total - shown)),
                Style::Dim, colour) +
         "\n";
}

// What the column of the target's results is called, beside "float".
std::string tested_name(const Evaluation& result) {
  return result.is_quantized ? "quantized" : result.target;
}

std::string class_text(const Evaluation& result, std::int64_t id) {
  constexpr size_t kNameWidth = 24;
  if (id < 0 || id >= std::ssize(result.class_names)) return std::to_string(id);
  return fmt::format("{} {}", shortened(result.class_names[id], kNameWidth), id);
}

std::string totals_text(const Evaluation& result, bool colour) {
  const std::optional<Classification>& found = result.classification;
  const bool has_two_sides = found && found->float_accuracy();
  Table table({{},
               {has_two_sides ? "float" : "", kFlushRight},
               {has_two_sides ? tested_name(result) : "", kFlushRight},
               {}});
  if (found && found->accuracy()) {
    table.add_row({"accuracy",
                   share_or_blank(found->float_accuracy()),
                   {format_share(*found->accuracy()), Style::Bold}});
  }
  if (found && found->agreement()) {
    table.add_row({"agreement", "", format_share(*found->agreement()),
                   counted(std::ssize(found->changed_samples()), "sample") + " changed"});
  }
  const Verification& check = result.verification;
  table.add_row({"verified", "", verified_cell(check), check.summary});
  return table.render(colour);
}

std::string outputs_text(const Evaluation& result, bool colour) {
  constexpr size_t kNameWidth = 40;
  if (result.errors.empty()) return {};
  Table table({{"output"}, {"signal to noise", kFlushRight}, {"largest difference", kFlushRight}});
  for (size_t i = 0; i < result.errors.size(); ++i) {
    table.add_row({shortened(result.output_names[i], kNameWidth),
                   decibel_cell(result.errors[i].snr_db),
                   fmt::format("{:.3g}", result.errors[i].max_difference)});
  }
  return "\n" + table.render(colour);
}

// Of many classes, those that lost the most against float, and then those with the most errors.
std::vector<ClassResult> classes_to_show(std::vector<ClassResult> classes, bool has_float) {
  if (classes.size() <= kMostClassRows) return classes;
  std::ranges::stable_sort(classes, {}, [&](const ClassResult& one) {
    return std::tuple(has_float ? one.right - one.float_right : 0, one.right - one.expected,
                      -one.answered);
  });
  classes.resize(kMostClassRows);
  return classes;
}

std::string classes_text(const Evaluation& result, const Classification& found, bool colour) {
  const bool has_labels = !found.labels.empty();
  const bool has_float = !found.float_answers.empty();
  const std::vector<ClassResult> classes = found.classes();
  Table table({{"class", kFlushRight},
               {has_labels ? "labels" : "in float", kFlushRight},
               {"float", kFlushRight},
               {has_labels ? tested_name(result) : "agreement", kFlushRight},
               {"answered", kFlushRight}});
  for (const ClassResult& one : classes_to_show(classes, has_float)) {
    const auto share = [&](std::int64_t right) {
      return one.expected > 0 ? format_share(share_of(right, one.expected)) : "";
    };
    table.add_row({class_text(result, one.id),
                   has_labels || has_float ? with_commas(one.expected) : "",
                   has_labels && has_float ? share(one.float_right) : "",
                   {share(one.right), one.right < one.float_right ? Style::Warning : Style::Plain},
                   with_commas(one.answered)});
  }
  return fmt::format("\n{} of {}: {}\n", styled("Classes", Style::Bold, colour),
                     printable(found.output), found.rule) +
         table.render(colour) + more_rows_text(classes.size(), kMostClassRows, colour);
}

Table::Cell effect_of(const ChangedSample& one) {
  if (one.label == one.answer) return {"now right", Style::Good};
  if (one.label == one.float_answer) return {"now wrong", Style::Bad};
  return "";
}

std::string changed_text(const Evaluation& result, const Classification& found, bool colour) {
  const std::vector<ChangedSample> changed = found.changed_samples();
  if (changed.empty()) return {};
  Table table({{"sample", kFlushRight},
               {"label", kFlushRight},
               {"float", kFlushRight},
               {tested_name(result), kFlushRight},
               {},
               {}});
  for (const ChangedSample& one :
       std::span(changed).first(std::min(changed.size(), kMostChangedRows))) {
    table.add_row(
        {std::to_string(one.sample), one.label ? class_text(result, *one.label) : "",
         class_text(result, one.float_answer), class_text(result, one.answer), effect_of(one),
         one.changed_answers > 1 ? "the first of " + counted(one.changed_answers, "changed answer")
                                 : ""});
  }
  return "\n" + styled("Samples that changed", Style::Bold, colour) + "\n" + table.render(colour) +
         more_rows_text(changed.size(), kMostChangedRows, colour);
}

// With four digits, so that a narrow miss does not read as two equal figures.
std::string gate_text(const AccuracyGate& gate, bool colour) {
  const std::string sentence =
      fmt::format("The {} of {:.4f} {} --min-{} {}", gate.name, gate.found,
                  gate.is_met() ? "meets" : "is below", gate.name, gate.least);
  return styled(sentence, gate.is_met() ? Style::Good : Style::Bad, colour) + "\n";
}

}  // namespace

std::string eval_text(const Evaluation& result, bool colour) {
  std::string text =
      data_text(result.data) +
      fmt::format("{}, {}\n", styled(result.model + " on " + result.target, Style::Bold, colour),
                  counted(result.samples, result.has_state ? "consecutive call" : "sample"));
  text += totals_text(result, colour) + outputs_text(result, colour);
  if (const auto& found = result.classification) {
    text += classes_text(result, *found, colour) + changed_text(result, *found, colour);
  }
  if (!result.is_quantized) {
    text += "\n" + wrapped("note: ",
                           "the model ran in float. To see what quantizing it costs, add "
                           "--calibrate.");
  } else if (result.errors.empty()) {
    text += "\n" + wrapped("note: ",
                           "the model came quantized, so there is no float model to compare it "
                           "with, and only --labels can judge it.");
  }
  if (!result.gates.empty()) text += "\n";
  for (const AccuracyGate& gate : result.gates) text += gate_text(gate, colour);
  return text;
}

}  // namespace strop::report
