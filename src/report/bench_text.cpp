#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "report/advice.h"
#include "report/bench.h"
#include "report/cells.h"
#include "report/common/figures.h"
#include "report/common/terminal.h"
#include "report/layers.h"
#include "report/memories.h"
#include "report/stream.h"
#include "support/text.h"

namespace strop::report {
namespace {

constexpr auto kRight = Table::Align::Right;
constexpr size_t kMostLayerRows = 20;
constexpr size_t kSourceWidth = 30;

// Each `_detail` is what the summary says beside that cost's value.
std::string time_detail(const Measurement& result, const Cost& time) {
  if (time.method == Method::Timed) {
    return fmt::format("median of {}; minimum {}", counted(time.samples, "run"),
                       format_time(find_cost(result.costs, kLeastTime)->value));
  }
  const std::string cycles = with_commas(*result.count_of(kCycles));
  const double clock_mhz = *result.platform.clock_mhz;
  if (time.method == Method::OnBoard)
    return fmt::format("{} cycles counted on the board, at {:g} MHz", cycles, clock_mhz);
  if (!result.offload) return fmt::format("estimated: {} cycles at {:g} MHz", cycles, clock_mhz);
  return fmt::format("{} cycles at {:g} MHz, estimated by {}", cycles, clock_mhz,
                     result.offload->estimator);
}

std::string ram_detail(const Measurement& result) {
  if (result.offload) return {};
  std::string text =
      (result.has(kRam, Method::Estimated) ? "estimated; " : "") + memories_text(result.schedule);
  const std::optional<std::int64_t> stack = result.count_of(kStack);
  if (!stack) return text;
  text += fmt::format(", stack {} B", with_commas(*stack));
  const std::int64_t statics = result.ram_bytes() - result.schedule.memory_bytes() - *stack;
  return statics > 0 ? fmt::format("{}, C library {} B", text, with_commas(statics)) : text;
}

std::string flash_detail(const Measurement& result) {
  if (result.offload) return {};
  const std::string weights = weights_text(result.schedule);
  return result.has(kFlash, Method::Estimated) ? "estimated; " + weights
                                               : weights + "; built by " + result.platform.compiler;
}

std::string percent_of(std::int64_t part, std::int64_t whole) {
  return format_share(static_cast<double>(part) / std::max(static_cast<double>(whole), 1.0));
}

void add_waits_row(Table& table, const Measurement& result) {
  const std::vector<Step>& steps = result.schedule.steps;
  if (steps.empty() || !steps.front().waits) return;
  FlashWaits total;
  for (const Step& step : steps) {
    total = {total.for_code + step.waits->for_code, total.for_weights + step.waits->for_weights};
  }
  const std::int64_t cycles = *result.count_of(kCycles);
  table.add_row(
      {"waiting", percent_of(total.for_code + total.for_weights, cycles),
       fmt::format("for flash: {} for code, {} for weights", percent_of(total.for_code, cycles),
                   percent_of(total.for_weights, cycles))});
}

void add_speed_rows(Table& table, const Measurement& result) {
  const auto macs = static_cast<double>(result.macs);
  if (const auto instructions = result.count_of(kInstructions)) {
    const double per_mac = static_cast<double>(*instructions) / macs;
    table.add_row(
        {"instructions",
         {with_commas(*instructions), Style::Bold},
         (macs > 0 ? fmt::format("{:.2f} per MAC, ", per_mac) : "") + "counted under QEMU"});
  }
  const Cost* time = find_cost(result.costs, kTime);
  if (time == nullptr) return;
  table.add_row({"time", {format_time(time->value), Style::Bold}, time_detail(result, *time)});
  add_waits_row(table, result);
  if (const Cost* longest = find_cost(result.costs, kLongestStep))
    table.add_row(
        {"longest step", format_time(longest->value), "estimated, for a call of NAME_run_step"});
  if (time->method != Method::Timed) return;
  const Platform& platform = result.platform;
  table.add_row({"speed", fmt::format("{:.1f} GMAC/s", macs / time->value / 1e6),
                 fmt::format("measured peak {:.1f} on {}, {}", platform.peak_gmacs,
                             counted(platform.threads, "thread"), platform.cpu)});
}

void add_real_time_rows(Table& table, const Measurement& result) {
  if (!result.real_time) return;
  const RealTime& real_time = *result.real_time;
  const std::string period = format_time(real_time.period_ms);
  if (const auto share = real_time.core_share) {
    const bool keeps_up = real_time.latency_ms.has_value();
    table.add_row(
        {"core",
         {format_share(*share), keeps_up ? Style::Bold : Style::Bad},
         fmt::format("at a call every {}{}", period, keeps_up ? "" : ": it cannot keep up")});
  } else {
    table.add_row({"period", period, "without a time, the share of the core is unknown"});
  }
  if (const auto delay = real_time.delay_ms) {
    table.add_row(
        {"delay", *delay > 0 ? format_time(*delay) : "none",
         *delay > 0 ? "the model looks this far ahead" : "the model does not look ahead"});
  }
  if (const auto latency = real_time.latency_ms) {
    table.add_row({"latency", format_time(*latency),
                   real_time.delay_ms
                       ? "a period, the delay and the time"
                       : "a period and the time, without any delay inside the model"});
  }
  if (const auto bytes = real_time.state_bytes)
    table.add_row({"state", format_bytes(*bytes), "kept from call to call"});
}

void add_memory_rows(Table& table, const Measurement& result) {
  const std::string ram = format_bytes(result.ram_bytes());
  const std::string weights = format_bytes(result.schedule.weight_bytes);
  if (result.platform.weights_in_ram) {
    table.add_row(
        {"memory", ram,
         fmt::format("arena {}, weights {}", format_bytes(result.schedule.arena_bytes), weights)});
    return;
  }
  table.add_row({"RAM", {ram, Style::Bold}, ram_detail(result)});
  if (const auto flash = result.flash_bytes()) {
    table.add_row({"flash", {format_bytes(*flash), Style::Bold}, flash_detail(result)});
  } else {
    table.add_row({"weights", {weights, Style::Bold}});
  }
}

std::string summary_text(const Measurement& result, bool colour) {
  Table table({{}, {"", kRight}, {}});
  if (result.verification) {
    table.add_row({"verified", verified_cell(result.verification), result.verification->summary});
  }
  add_speed_rows(table, result);
  add_real_time_rows(table, result);
  add_memory_rows(table, result);
  if (const auto& offload = result.offload) {
    const int operators = offload->npu_operators + offload->cpu_operators;
    table.add_row(
        {"on the NPU", fmt::format("{} of {}", offload->npu_operators, operators), "operators"});
  }
  return table.render(colour);
}

std::string bar_of(double fraction) {
  constexpr int kFullLength = 10;
  std::string bar;
  for (int i = 0; i < std::lround(fraction * kFullLength); ++i) bar += "█";
  return bar;
}

std::string ratio_to_estimate(const LayerRow& layer) {
  if (layer.expected_cycles.value_or(0) <= 0) return {};
  return fmt::format(
      "{:.2f}", static_cast<double>(layer.cycles) / static_cast<double>(*layer.expected_cycles));
}

std::string layers_text(const Measurement& result, bool colour) {
  const std::vector<LayerRow> all = layers_of(result);
  if (all.empty()) return {};
  const std::vector<LayerRow> shown = costliest(all, kMostLayerRows);
  const double largest = std::ranges::max_element(all, {}, &LayerRow::share)->share;

  Table table({{"layer"},
               {"operator"},
               {"output"},
               {"MACs", kRight},
               {"instructions", kRight},
               {"waits: code", kRight},
               {"weights", kRight},
               {"on the board", kRight},
               {"estimate", kRight},
               {"ratio", kRight},
               {"time", kRight},
               {"of peak", kRight},
               {"share", kRight},
               {}});
  double shown_share = 0;
  for (const LayerRow& layer : shown) {
    const bool marked_float = layer.is_float && layer.instructions;
    shown_share += layer.share;
    table.add_row(
        {shortened(layer.source, kSourceWidth),
         (layer.step->operators.empty() || layer.instructions ? layer.kind : layer.name) +
             (marked_float ? " (float)" : ""),
         layer.outputs.empty() ? "" : to_string(layer.outputs.front()),
         layer.macs > 0 ? format_count(layer.macs) : "",
         layer.instructions ? with_commas(*layer.instructions) : "",
         layer.waits ? percent_of(layer.waits->for_code, layer.cycles) : "",
         layer.waits ? percent_of(layer.waits->for_weights, layer.cycles) : "",
         layer.expected_cycles ? with_commas(layer.cycles) : "",
         layer.expected_cycles ? with_commas(*layer.expected_cycles) : "",
         ratio_to_estimate(layer),
         layer.milliseconds && !layer.instructions ? format_time(*layer.milliseconds) : "",
         layer.share_of_peak && !layer.instructions ? format_share(*layer.share_of_peak) : "",
         largest > 0 ? format_share(layer.share) : "",
         {largest > 0 ? bar_of(layer.share / largest) : "", Style::Accent}});
  }
  std::string text = "\n" + table.render(colour);
  if (shown.size() < all.size()) {
    const std::string rest = format_share(std::max(0.0, 1 - shown_share));
    text += styled(
        fmt::format("  and {} more{}; --html and --json show all\n", all.size() - shown.size(),
                    largest > 0 ? ", with " + rest + " of the time" : ""),
        Style::Dim, colour);
  }
  return text;
}

// `place` tells several results apart.
std::string budgets_text(const Measurement& result, const std::string& place, bool colour) {
  std::string text;
  for (const BudgetCheck& budget : result.budgets) {
    text += styled(wrapped("  ", place + budget_text(budget)),
                   budget.is_met() ? Style::Good : Style::Bad, colour);
  }
  return text;
}

std::string note_text(const std::string& note, bool colour) {
  return styled(wrapped("  note: ", note), Style::Dim, colour);
}

// Each note once, behind the places of the results that have it, unless all do.
std::string shared_notes_text(std::span<const Measurement> results,
                              std::span<const std::string> places, bool colour) {
  std::vector<std::string> notes;
  std::map<std::string, std::vector<std::string>> places_by_note;
  for (size_t i = 0; i < results.size(); ++i) {
    for (const std::string& note : results[i].notes) {
      if (!places_by_note.contains(note)) notes.push_back(note);
      places_by_note[note].push_back(places[i]);
    }
  }
  std::string text;
  for (const std::string& note : notes) {
    const std::vector<std::string>& with_note = places_by_note[note];
    const bool is_everywhere = with_note.size() == results.size();
    text += note_text(is_everywhere ? note : join(with_note, ", ") + ": " + note, colour);
  }
  return text;
}

std::string single_text(const Measurement& result, bool colour) {
  std::string text = styled(printable(result.model + " on " + result.target), Style::Bold, colour);
  text += fmt::format(", {} MACs\n", format_count(result.macs));
  text +=
      stream_text(result.stream) + summary_text(result, colour) + budgets_text(result, "", colour);
  for (const std::string& note : result.notes) text += note_text(note, colour);
  text += layers_text(result, colour);
  if (result.quantization) text += "\n" + quantization_text(*result.quantization, colour);

  int number = 0;
  for (const std::string& advice : worth_fixing(result)) {
    if (number == 0) text += "\n" + styled("Most worth fixing", Style::Bold, colour) + "\n";
    text += wrapped(fmt::format("  {}. ", ++number), advice);
  }
  return text;
}

// File names, unless two different models share one.
std::vector<std::string> short_model_names(std::span<const Measurement> results) {
  std::set<std::string> paths;
  std::vector<std::string> names;
  for (const Measurement& result : results) {
    paths.insert(result.model);
    names.push_back(std::filesystem::path(result.model).filename().string());
  }
  if (std::set(names.begin(), names.end()).size() < paths.size()) {
    std::ranges::transform(results, names.begin(), &Measurement::model);
  }
  return names;
}

std::string basis_of_time(const Measurement& result) {
  const Cost* time = find_cost(result.costs, kTime);
  if (time == nullptr) return {};
  if (time->method == Method::Timed) return "measured";
  const std::string basis = time->method == Method::OnBoard ? "counted on the board"
                            : result.offload                ? result.offload->tool + "'s estimate"
                                                            : "estimated";
  return fmt::format("{}, {:g} MHz", basis, *result.platform.clock_mhz);
}

// Empty where the result has no such cost.
std::string cost_cell(const Measurement& result, const Quantity& quantity) {
  const Cost* cost = find_cost(result.costs, quantity);
  if (cost == nullptr) return {};
  if (quantity.unit == Unit::Milliseconds) return format_time(cost->value);
  const std::int64_t count = std::llround(cost->value);
  return quantity.unit == Unit::Bytes ? format_bytes(count) : with_commas(count);
}

std::string comparison_text(std::span<const Measurement> results, bool colour) {
  Table table({{"model"},
               {"target"},
               {"verified"},
               {"instructions", kRight},
               {"cycles", kRight},
               {"RAM", kRight},
               {"flash", kRight},
               {"core", kRight},
               {"latency", kRight},
               {"state", kRight},
               {"time", kRight},
               {}});
  const std::vector<std::string> names = short_model_names(results);
  std::vector<std::string> places;
  std::string remarks;
  for (size_t i = 0; i < results.size(); ++i) {
    const Measurement& result = results[i];
    const RealTime real_time = result.real_time.value_or(RealTime{});
    table.add_row({names[i],
                   result.target,
                   verified_cell(result.verification),
                   cost_cell(result, kInstructions),
                   cost_cell(result, kCycles),
                   cost_cell(result, kRam),
                   cost_cell(result, kFlash),
                   real_time.core_share ? format_share(*real_time.core_share) : "",
                   real_time.latency_ms ? format_time(*real_time.latency_ms) : "",
                   real_time.state_bytes ? format_bytes(*real_time.state_bytes) : "",
                   {cost_cell(result, kTime), Style::Bold},
                   {basis_of_time(result), Style::Dim}});

    const std::string place = places.emplace_back(names[i] + " on " + result.target) + ": ";
    if (result.verification && !result.verification->passed) {
      remarks += styled(wrapped("  ", place + result.verification->summary), Style::Bad, colour);
    }
    remarks += budgets_text(result, place, colour);
  }
  remarks += shared_notes_text(results, places, colour);

  std::string text = table.render(colour) + (remarks.empty() ? "" : "\n" + remarks);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i].quantization || (i > 0 && results[i].model == results[i - 1].model)) continue;
    text += fmt::format("\n{}: {}", printable(names[i]),
                        quantization_text(*results[i].quantization, colour));
  }
  return text;
}

}  // namespace

std::string bench_text(std::span<const Measurement> results, bool colour) {
  return results.size() == 1 ? single_text(results.front(), colour)
                             : comparison_text(results, colour);
}

std::string budget_text(const BudgetCheck& budget) {
  const auto amount = [&](double value) {
    if (budget.quantity->unit == Unit::Load) return format_share(value);
    return budget.quantity->unit == Unit::Milliseconds ? format_time(value)
                                                       : with_commas(std::llround(value)) + " B";
  };
  const std::string verdict =
      budget.is_of_chip
          ? fmt::format("{} the chip's {}", budget.is_met() ? "it fits" : "it does not fit",
                        budget.quantity->label)
          : fmt::format("--max-{} is {}", budget.name, budget.is_met() ? "met" : "exceeded");
  return fmt::format("{}: {} of {}{}", verdict, amount(budget.used), amount(budget.limit),
                     budget.is_met() || budget.advice.empty() ? "" : ". " + budget.advice);
}

}  // namespace strop::report
