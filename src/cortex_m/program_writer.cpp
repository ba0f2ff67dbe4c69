#include "cortex_m/program_writer.h"

#include <algorithm>
#include <map>

#include "cortex_m/bench/self_test.h"
#include "cortex_m/files.h"
#include "cortex_m/step_code.h"
#include "ir/logits.h"
#include "ir/ops/conv.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::cortex_m {
namespace {

// The generated C counts bytes in an int.
constexpr std::int64_t kMaxArenaBytes = std::int64_t{1} << 30;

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

// Each layer with its kernel's estimate, which leaves out the chain's own loop and copies.
std::vector<InnerOperator> describe_chain(const Network& network, const PlannedStep& planned) {
  const Segment& segment = *planned.segment;
  std::vector<InnerOperator> layers;
  std::map<std::string, int> count_by_kind;
  for (int layer = segment.first; layer <= segment.last; ++layer) {
    const Node* node = network.layers[layer].node;
    const Candidate& candidate = planned.candidate(network, layer);
    const Step alone = make_step(candidate.name, {&node, 1});
    const std::string& kind = alone.kinds.front();
    const std::int64_t further_calls = segment.slots[layer - segment.first].calls - 1;
    layers.push_back(
        {.name = fmt::format("{} #{}", kind, ++count_by_kind[kind]),
         .source = node->source(),
         .inputs = alone.inputs,
         .outputs = alone.outputs,
         .macs = alone.macs,
         .estimated_cycles = candidate.kernel.cycles + further_calls * candidate.kernel.call_cycles,
         .is_float = alone.is_float});
  }
  return layers;
}

std::string describe_shares(const Step& chain) {
  const std::int64_t total = std::max<std::int64_t>(*chain.estimated_cycles, 1);
  std::vector<std::string> shares;
  for (size_t index = 0; index < chain.operators.size(); ++index) {
    shares.push_back(fmt::format("{} {}%", chain.nodes[index],
                                 100 * *chain.operators[index].estimated_cycles / total));
  }
  return "Its layers take turns, row by row. Estimated shares of its cycles: " +
         join(shares, ", ") + ".";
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
  if (segment.chain) {
    step.operators = describe_chain(network, planned);
    step.notes.push_back(describe_shares(step));
  }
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

}  // namespace

Program write_program(const Network& network, const SearchResult& plan, const Options& options) {
  const Core& core = find_core(options.target);
  const std::string& name = options.name;
  const std::vector<PlannedStep>& steps = plan.steps;
  CUnit unit(macro_prefix_of(name));
  if (core.instruction_set == InstructionSet::Helium) unit.keep_word_loops_scalar();
  const Arena arena = lay_out(network, steps);
  require(arena.bytes <= kMaxArenaBytes,
          "it needs {} of RAM, which no Cortex-M has; use --target host",
          format_bytes(arena.bytes));

  Program program = {.schedule = {.blocks = arena.blocks, .arena_bytes = arena.bytes},
                     .estimate = plan.estimate,
                     .trade_offs = plan.trade_offs};
  for (const PlannedStep& planned : steps) {
    const auto known_names = std::ssize(unit.names());
    const size_t number = program.schedule.steps.size();
    const Step& step = program.schedule.steps.emplace_back(describe_step(network, planned));
    const std::string body = write_step(unit, network, planned, number, arena, core);
    // The title also keeps apart two steps that would be the same.
    unit.define(fmt::format("{}_step_{}", name, number),
                "$title\n$noinline void $name(int8_t *arena) {\n$body\n}",
                {{"title", comment(fmt::format("step{}: {}", number, step.implementation))},
                 {"body", body}});
    program.schedule.steps.back().code = unit.take_excerpt();
    program.step_symbols.emplace_back(unit.names().begin() + known_names, unit.names().end());
  }
  const std::string reset = write_reset(unit, network, arena);
  program.schedule.weight_bytes = unit.array_bytes();
  place_tensors(program, network, steps, arena);
  if (options.self_test) {
    program.self_test_declaration = add_self_test(unit, program, *network.source, options);
  }
  program.files = c_files(program, name, core, unit, reset);
  return program;
}

}  // namespace strop::cortex_m
