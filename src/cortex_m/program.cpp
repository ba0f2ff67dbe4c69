#include "cortex_m/program.h"

#include <algorithm>

#include "cortex_m/bench/self_test.h"
#include "cortex_m/files.h"
#include "cortex_m/plan/search.h"
#include "cortex_m/step_code.h"
#include "ir/logits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cortex_m {
namespace {

// The generated C counts bytes in an int.
constexpr std::int64_t kMaxArenaBytes = std::int64_t{1} << 30;

double clock_mhz_of(const Options& options) {
  return options.clock_mhz.value_or(find_core(options.target).usual_clock_mhz);
}

void add_alternatives(Step& step, const Layer& layer, const Candidate& chosen) {
  const std::string prefix = step.nodes.size() > 1 ? layer.node->name() + ": " : "";
  for (const Candidate& candidate : layer.candidates) {
    const Kernel& kernel = candidate.kernel;
    step.alternatives.push_back(
        {candidate.name, &candidate == &chosen,
         fmt::format("{}about {} cycles, {} of flash, {} of scratch", prefix,
                     with_commas(kernel.cycles), format_bytes(kernel.flash_bytes),
                     format_bytes(kernel.scratch_bytes))});
  }
  for (const Alternative& declined : layer.declined) {
    step.alternatives.push_back({declined.implementation, false, prefix + declined.verdict});
  }
}

Step describe_step(const Network& network, const PlannedStep& planned) {
  const Segment& segment = *planned.segment;
  std::vector<const Node*> nodes;
  for (int layer = segment.first; layer <= segment.last; ++layer) {
    nodes.push_back(network.layers[layer].node);
  }
  Step step = make_step(
      segment.chain ? "rows/chain" : planned.candidate(network, segment.first).name, nodes);
  for (int layer = segment.first; layer <= segment.last; ++layer) {
    add_alternatives(step, network.layers[layer], planned.candidate(network, layer));
  }
  step.ram_bytes = planned.arena_bytes;
  step.estimated_cycles = planned.cycles;
  step.flash_bytes = planned.flash_bytes;
  return step;
}

void place_tensors(Program& program, const Network& network, const std::vector<PlannedStep>& steps,
                   const Arena& arena) {
  const auto place = [&](const std::string& name, const Value& value) {
    return Placement{name, value.type(), arena.buffer_offsets[network.buffer_of(value)]};
  };
  for (const Value* input : network.graph.inputs()) {
    program.inputs.push_back(place(input->name(), *input));
  }
  for (const GraphOutput& output : network.graph.outputs()) {
    program.outputs.push_back(place(output.name, *output.value));
  }
  for (const Value* logits : final_logits(network.graph)) {
    const int writer = network.buffers[network.buffer_of(*logits)].producer;
    const auto next = std::ranges::partition_point(
        steps, [&](const PlannedStep& step) { return step.segment->first <= writer; });
    program.logits.push_back(
        {place(logits->name(), *logits), static_cast<int>(next - steps.begin())});
  }
}

std::string write_reset(CUnit& unit, const Network& network, const Arena& arena) {
  std::string code;
  unit.set_array_prefix("state");
  for (const State& state : network.graph.states()) {
    const auto bytes = state.initial.bytes();
    if (bytes.empty()) continue;
    unit.include("string.h");
    const bool is_uniform = std::ranges::count(bytes, bytes.front()) == std::ssize(bytes);
    code += fmt::format("{}((int8_t *)arena + {}, {}, {});\n", is_uniform ? "memset" : "memcpy",
                        arena.buffer_offsets[network.buffer_of(*state.current)],
                        is_uniform ? std::to_string(static_cast<int>(bytes.front()))
                                   : unit.array("initial", state.initial),
                        bytes.size());
  }
  return code;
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
  program.ram_advice = fmt::format("no plan comes nearer; the peak is at {}, which needs {}",
                                   layers_of(widest), format_bytes(widest.ram_bytes));
  program.flash_advice =
      fmt::format("no plan comes nearer; the largest is {}, at about {}", layers_of(largest),
                  format_bytes(largest.flash_bytes.value_or(0)));
  program.time_advice = fmt::format("the slowest is {}", layers_of(slowest));
}

}  // namespace

std::optional<std::string> why_unsupported(const Node& node, const Options& options) {
  return why_unsupported(node, find_core(options.target));
}

Program generate(const Graph& graph, const Options& options) {
  const Core& core = find_core(options.target);
  CUnit unit(macro_prefix_of(options.name));
  const Network network = lower(graph, core);
  const std::vector<Segment> segments = list_segments(network, core);
  const SearchResult plan =
      search(network, segments, options.goal, options.budget, clock_mhz_of(options));
  const Arena arena = lay_out(network, plan.steps);
  require(arena.bytes <= kMaxArenaBytes,
          "it needs {} of RAM, which no Cortex-M has; use --target host",
          format_bytes(arena.bytes));

  Program program = {.schedule = {.blocks = arena.blocks, .arena_bytes = arena.bytes},
                     .estimate = plan.estimate,
                     .trade_offs = plan.trade_offs};
  for (const PlannedStep& planned : plan.steps) {
    const auto known_names = std::ssize(unit.names());
    const std::string body = write_step(unit, network, planned, arena, core);
    // The comment keeps apart two steps that would be the same.
    const size_t index = program.schedule.steps.size();
    unit.define(fmt::format("{}_step_{}", options.name, index),
                "/* step$index */\n$noinline void $name(int8_t *arena) {\n$body\n}",
                {{"index", index}, {"body", body}});
    program.schedule.steps.push_back(describe_step(network, planned));
    program.schedule.steps.back().code = unit.take_excerpt();
    program.step_symbols.emplace_back(unit.names().begin() + known_names, unit.names().end());
  }
  const std::string reset = write_reset(unit, network, arena);
  program.schedule.weight_bytes = unit.array_bytes();
  place_tensors(program, network, plan.steps, arena);
  add_advice(program);
  if (options.self_test)
    program.self_test_declaration = add_self_test(unit, program, graph, options);
  program.files = {{options.name + ".h", header_text(program, options.name, core, !reset.empty())},
                   {options.name + ".c", source_text(program, options.name, core, unit, reset)}};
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
  check("ram", options.budget.ram_bytes, static_cast<double>(cost.ram_bytes), program.ram_advice);
  check("flash", options.budget.flash_bytes, static_cast<double>(cost.flash_bytes),
        program.flash_advice);
  check("ms", options.budget.milliseconds, milliseconds, program.time_advice);
  return compiled;
}

}  // namespace strop::cortex_m
