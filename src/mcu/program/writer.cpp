#include "mcu/program/writer.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/logits.h"
#include "ir/ops/conv.h"
#include "mcu/program/files.h"
#include "mcu/program/handle.h"
#include "mcu/program/sections.h"
#include "mcu/program/self_test.h"
#include "mcu/program/step_code.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

// The generated C counts bytes in an int.
constexpr std::int64_t kMaxArenaBytes = std::int64_t{1} << 30;

void add_alternatives(Step& step, const Layer& layer, const Candidate& chosen) {
  const std::string prefix = step.nodes.size() > 1 ? layer.name() + ": " : "";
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

void note_if_untuned(Step& step, const Layer& layer) {
  if (layer.has_tuned_kernel) return;
  const auto& declined = layer.declined;
  step.untuned_nodes[layer.name()] =
      declined.empty() ? "" : declined.front().implementation + " " + declined.front().verdict;
}

// The layers of one node each that `layer` covers.
std::span<const Layer> covered_by(const Layer& layer, const Network& network) {
  return std::span(network.layers).subspan(layer.first, layer.nodes.size());
}

// The estimate of a layer's fastest kernel, and at least 1.
double least_cycles(const Layer& layer) {
  const auto cycles_of = [](const Candidate& offer) { return offer.kernel.cycles; };
  const auto fastest = std::ranges::min_element(layer.candidates, {}, cycles_of);
  return std::max(static_cast<double>(fastest->kernel.cycles), 1.0);
}

// Each node of a step with its kernel's estimate, which leaves out a chain's own loop and copies.
// The nodes of a fused layer divide the estimate by what each would cost alone.
std::vector<InnerOperator> describe_nodes(const Network& network, const PlannedStep& planned) {
  std::vector<InnerOperator> operators;
  std::map<std::string, int> count_by_kind;
  for (size_t slot = 0; slot < planned.candidates.size(); ++slot) {
    const Candidate& candidate = planned.candidate(slot);
    const auto cycles = static_cast<double>(planned.cycles_of(slot));
    const std::span<const Layer> covered = covered_by(planned.layer(slot), network);
    double total_alone = 0;
    for (const Layer& layer : covered) total_alone += least_cycles(layer);
    for (const Layer& layer : covered) {
      const Step alone = make_step(candidate.name, layer.nodes);
      const std::string& kind = alone.kinds.front();
      operators.push_back(
          {.name = fmt::format("{} #{}", kind, ++count_by_kind[kind]),
           .kind = kind,
           .source = layer.nodes.front()->source(),
           .inputs = alone.inputs,
           .outputs = alone.outputs,
           .macs = alone.macs,
           .estimated_cycles = std::llround(cycles * least_cycles(layer) / total_alone),
           .is_float = alone.is_float,
           .node = layer.name()});
      operators.back().planned_cycles = operators.back().estimated_cycles;
    }
  }
  return operators;
}

Step describe_step(const Network& network, const PlannedStep& planned) {
  const Segment& segment = *planned.segment;
  std::vector<const Node*> nodes;
  for (int layer = segment.first; layer <= segment.last; ++layer) {
    nodes.push_back(network.layers[layer].nodes.front());
  }
  Step step = make_step(segment.chain ? "rows/chain" : planned.candidate(0).name, nodes);
  for (size_t slot = 0; slot < planned.candidates.size(); ++slot) {
    const Layer& layer = planned.layer(slot);
    add_alternatives(step, layer, planned.candidate(slot));
    for (const Layer& covered : covered_by(layer, network)) {
      if (&covered != &layer) add_alternatives(step, covered, planned.candidate(slot));
      if (!layer.has_tuned_kernel) note_if_untuned(step, covered);
    }
  }
  step.ram_bytes = planned.arena_bytes;
  step.estimated_cycles = step.planned_cycles = planned.cycles;
  if (nodes.size() > 1) {
    step.operators = describe_nodes(network, planned);
    step.notes.emplace_back(segment.chain ? "Its layers take turns, row by row."
                                          : "One kernel does all its layers.");
  }
  return step;
}

void place_tensors(Program& program, const Network& network, const std::vector<PlannedStep>& steps,
                   const Arena& arena) {
  const auto place = [&](const std::string& name, const Value& value) {
    return ArenaTensor{name, value.type(), arena.buffers[network.buffer_of(value)]};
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

std::string write_reset(CUnit& unit, const Network& network, const Arena& arena,
                        const Handle& handle) {
  std::string code;
  unit.set_array_prefix("state");
  for (const State& state : network.graph.states()) {
    const auto bytes = state.initial.bytes();
    if (bytes.empty()) continue;
    unit.include("string.h");
    const bool is_filled = is_uniform(state.initial);
    code += fmt::format("{}({}, {}, {});\n", is_filled ? "memset" : "memcpy",
                        handle.address(arena.buffers[network.buffer_of(*state.current)]),
                        is_filled ? std::to_string(static_cast<int>(bytes.front()))
                                  : unit.array("initial", state.initial),
                        bytes.size());
  }
  return code;
}

std::int64_t state_bytes_of(const Network& network) {
  std::int64_t bytes = 0;
  for (const Buffer& buffer : network.buffers) bytes += buffer.is_state ? buffer.bytes() : 0;
  return bytes;
}

// A stepwise run has a call for each step, or for each band of a chain.
void add_stepwise_calls(Program& program, size_t number, const Segment& segment) {
  BandRange bands;
  if (const auto& chain = segment.chain) {
    bands =
        program.bands_by_step[number] = {chain->first_band, chain->end_band - chain->first_band};
  }
  program.step_by_call->insert(program.step_by_call->end(), bands.count, number);
}

void add_step(Program& program, CUnit& unit, const StepInPlan& planned, SectionSorter& sections) {
  const int first_new = static_cast<int>(unit.definitions().size());
  const size_t number = program.schedule.steps.size();
  const Segment& segment = *planned.step.segment;
  Step& step = program.schedule.steps.emplace_back(describe_step(planned.network, planned.step));
  std::vector<StepKernel>& kernels = program.step_kernels.emplace_back(segment.slots.size());
  // What the unit is asked for from one kernel to the next belongs to the first of them.
  Nodes current;
  std::vector<int> needed;
  const auto take_requested = [&] {
    const std::vector<int> requested = unit.take_requested();
    sections.note(current, requested);
    for (const int index : requested) {
      if (std::ranges::count(needed, index) == 0) needed.push_back(index);
    }
  };
  const auto define_layer = [&](size_t slot) {
    take_requested();
    const Kernel& kernel = planned.step.candidate(slot).kernel;
    const std::string stem =
        fmt::format("step{}_layer{}", number, segment.chain ? std::to_string(slot) : "");
    unit.set_array_prefix(stem);
    current = planned.step.layer(slot).nodes;
    kernels[slot] = {define_kernel(unit, stem, kernel, parameters_of(kernel, current)),
                     current.size()};
    return kernels[slot].function;
  };
  define_step(unit, planned, fmt::format("{}_step_{}", planned.model, number),
              fmt::format("step{}: {}", number, step.implementation), define_layer);
  take_requested();
  if (planned.checks_indices()) program.steps_that_check_indices.insert(number);
  if (program.step_by_call) add_stepwise_calls(program, number, segment);

  std::vector<std::string>& symbols = program.step_symbols.emplace_back();
  for (const int index : needed) {
    const Definition& definition = unit.definitions()[index];
    step.code += definition.short_text();
    if (index < first_new) continue;
    symbols.push_back(definition.name);
    if (definition.is_assembly) symbols.push_back(definition.name + "_holder");
  }
}

}  // namespace

Program write_program(const Network& network, const Plan& plan, const Options& options) {
  const std::string& name = options.name;
  const std::vector<PlannedStep>& steps = plan.steps;
  CUnit unit(macro_prefix_of(name), *network.core, options.goal == Goal::Flash);
  const Arena arena = lay_out(network, steps);
  require(arena.total_bytes() <= kMaxArenaBytes,
          "it needs {} of RAM, which no microcontroller has; use --target host",
          format_bytes(arena.total_bytes()));

  Program program = {
      .schedule = {.blocks = arena.memories.front().blocks,
                   .arena_bytes = arena.memories.front().bytes,
                   .other_memories = {arena.memories.begin() + 1, arena.memories.end()},
                   .state_bytes = state_bytes_of(network)},
      .stack_bytes = plan.estimate.most_stack_bytes,
      .memories = arena.memories,
      .estimate = {.estimated_cycles = plan.estimate.cycles,
                   .ram_bytes = plan.estimate.ram_bytes.most,
                   .flash_bytes = plan.estimate.flash_bytes.most},
      .least = {plan.estimate.ram_bytes.least, plan.estimate.flash_bytes.least}};
  if (network.firmware.is_stepwise) program.step_by_call.emplace();
  SectionSorter sections(network.firmware.section_rules, unit);
  for (size_t index = 0; index < steps.size(); ++index) {
    add_step(program, unit, {network, steps[index], arena, name}, sections);
    program.schedule.steps.back().flash_bytes = plan.estimate.flash_bytes_by_step[index];
  }
  sections.enter_in(program);
  const std::string reset = write_reset(unit, network, arena, Handle(name, arena.memories));
  for (const Definition& definition : unit.definitions()) {
    if (definition.elements) program.schedule.weight_bytes += definition.elements->type().bytes();
  }
  program.stack_depends_on_data = unit.stack_depends_on_data();
  place_tensors(program, network, steps, arena);
  if (options.self_test) {
    program.self_test_declaration = add_self_test(unit, program, *network.source, options);
  }
  program.stream = options.stream;
  program.classes = options.classes;
  add_c_files(program, name, unit, reset);
  return program;
}

}  // namespace strop::mcu
