#include "cortex_m/program.h"

#include <algorithm>

#include "cortex_m/plan/search.h"
#include "cortex_m/program_writer.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cortex_m {
namespace {

double clock_mhz_of(const Options& options) {
  return options.clock_mhz.value_or(find_core(options.target).usual_clock_mhz);
}

void add_advice(Program& program) {
  const std::vector<Step>& steps = program.schedule.steps;
  if (steps.empty()) return;
  const auto layers_of = [](const Step& step) {
    const std::string& first = step.sources.empty() ? step.nodes.front() : step.sources.front();
    const auto others = std::ssize(step.nodes) - 1;
    return fmt::format("{} '{}'{}", step.kinds.front(), first,
                       others == 0 ? "" : " with the next " + counted(others, "layer"));
  };
  const Step& widest = *std::ranges::max_element(steps, {}, &Step::ram_bytes);
  const Step& largest = *std::ranges::max_element(steps, {}, &Step::flash_bytes);
  const Step& slowest = *std::ranges::max_element(steps, {}, &Step::estimated_cycles);
  program.ram_advice = fmt::format("No plan comes nearer: the peak is at {}, which needs {}",
                                   layers_of(widest), format_bytes(widest.ram_bytes));
  program.flash_advice =
      fmt::format("No plan comes nearer: the largest is {}, at about {}", layers_of(largest),
                  format_bytes(largest.flash_bytes.value_or(0)));
  program.time_advice = fmt::format("The slowest is {}", layers_of(slowest));
}

}  // namespace

std::optional<std::string> why_unsupported(const Node& node, const Options& options) {
  return why_unsupported(node, find_core(options.target));
}

Program generate(const Graph& graph, const Options& options) {
  const Core& core = find_core(options.target);
  const Network network = lower(graph, core);
  const std::vector<Segment> segments = list_segments(network, core);
  const SearchResult plan =
      search(network, segments, options.goal, options.budget, clock_mhz_of(options));
  Program program = write_program(network, plan, options);
  add_advice(program);
  return program;
}

Compiled compile(const Graph& graph, const Options& options) {
  Program program = generate(graph, options);
  Compiled compiled = {.files = std::move(program.files), .schedule = std::move(program.schedule)};
  const auto check = [&](const char* name, auto limit, double used, const std::string& advice) {
    if (limit) compiled.budgets.push_back({name, static_cast<double>(*limit), used, advice});
  };
  const TradeOff& cost = program.estimate;
  const double milliseconds =
      static_cast<double>(cost.estimated_cycles) / clock_mhz_of(options) / 1000;
  if (compiled.schedule.arena_bytes < options.budget.ram_bytes.value_or(0)) {
    program.ram_advice += fmt::format(
        ". The arena fits, but not with the {} allowed for the stack; `strop bench` measures the "
        "real one",
        format_bytes(cost.ram_bytes - compiled.schedule.arena_bytes));
  }
  check("ram", options.budget.ram_bytes, static_cast<double>(cost.ram_bytes), program.ram_advice);
  check("flash", options.budget.flash_bytes, static_cast<double>(cost.flash_bytes),
        program.flash_advice);
  check("ms", options.budget.milliseconds, milliseconds, program.time_advice);
  return compiled;
}

}  // namespace strop::cortex_m
