#include "kernel_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "../measure/scoped_environment.h"
#include "ir/ops/reduce.h"
#include "ir/print.h"
#include "mcu/isa/cores.h"
#include "mcu/kernels/copy.h"
#include "mcu/measure/emulator.h"
#include "mcu/program/files.h"
#include "mcu/size/tokens.h"
#include "reference/reference.h"
#include "support/arithmetic.h"
#include "support/text.h"
#include "testing/checks.h"

namespace strop::mcu {
namespace {

// A loop without its hint may be vectorized wrongly, and only on some shapes.
void expect_every_loop_hinted(const CUnit& unit) {
  for (const Definition& definition : unit.definitions()) {
    const std::vector<Token> tokens = tokens_of(definition.code);
    for (size_t at = 4; at < tokens.size(); ++at) {
      if (tokens[at].kind != Token::Kind::Word || tokens[at].text != "for") continue;
      EXPECT_TRUE(tokens[at - 1].text.ends_with("_LOOP") || tokens[at - 4].text == "STROP_UNROLLED")
          << "a loop lacks `$for` in\n"
          << definition.code;
    }
  }
}

// An arena as it is before the kernels run, the calls, and what each must leave.
class KernelTrials {
 public:
  explicit KernelTrials(const Core& core) : unit_("TRIALS", core) {}

  void add(Nodes nodes, const Kernel& kernel, const Tensors& inputs, const Tensors& expected,
           const std::string& name) {
    const Trial trial = {*nodes.back(),
                         kernel,
                         inputs,
                         expected,
                         define_kernel(unit_, "kernel", kernel, parameters_of(kernel, nodes)),
                         fmt::format("{} on {}", name, to_string(*nodes.back()))};
    if (!kernel.turns.empty()) {
      add_in_turns(trial);
      return;
    }
    add_whole(trial);
    if (kernel.row_map && kernel.row_map->output.count > 1) add_row_by_row(trial);
  }

  void run_and_check(const Core& core) {
    if (!core.dialect.loop_hint_macros.empty()) expect_every_loop_hinted(unit_);
    const Subject subject = finish();
    const Emulation emulation = emulate(subject, build_image(subject, core), core, {{arena_}});
    const std::string& after = emulation.calls.at(0).outputs.at(0);
    for (const Expectation& expectation : expectations_) {
      const Tensor& expected = expectation.tensor;
      const auto bytes =
          std::as_bytes(std::span(after)).subspan(expectation.offset, expected.bytes().size());
      EXPECT_TRUE(
          test::matches(Tensor::copy_of(expected.type(), bytes), expected, expectation.tolerance))
          << expectation.name;
    }
  }

 private:
  struct Trial {
    const Node& node;
    const Kernel& kernel;
    const Tensors& inputs;
    const Tensors& expected;
    std::string function;
    std::string name;
  };

  struct Expectation {
    std::int64_t offset;
    Tensor tensor;
    std::string name;
    double tolerance = 0;
  };

  // A new block that is filled with junk, and followed by guard bytes.
  std::int64_t allocate(std::int64_t bytes, const std::string& name) {
    constexpr std::int64_t kGuardBytes = 24;
    const std::int64_t offset = round_up(std::ssize(arena_), 8);
    while (std::ssize(arena_) < offset + bytes + kGuardBytes)
      arena_ += static_cast<char>(arena_.size() * 37 + 11);
    const auto guard = std::as_bytes(std::span(arena_)).last(kGuardBytes);
    expectations_.push_back({offset + bytes, Tensor::copy_of({DType::Int8, {kGuardBytes}}, guard),
                             "the guard bytes of " + name});
    return offset;
  }

  std::int64_t place(std::span<const std::byte> bytes, const std::string& name,
                     std::int64_t before = 0, std::int64_t at_least = 0) {
    const std::int64_t offset =
        allocate(std::max(before + std::ssize(bytes), at_least), name) + before;
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(&arena_[offset]));
    return offset;
  }

  std::vector<std::int64_t> place_outputs(const Trial& trial) {
    std::vector<std::int64_t> offsets;
    for (const Tensor& output : trial.expected)
      offsets.push_back(allocate(output.type().bytes(), trial.name));
    return offsets;
  }

  void add_call(const Trial& trial, const std::vector<std::int64_t>& tensors, std::int64_t scratch,
                std::int64_t first_row, std::int64_t rows) {
    std::vector<std::string> arguments;
    for (const std::int64_t offset : tensors)
      arguments.push_back(fmt::format("(void *)(arena + {})", offset));
    if (trial.kernel.scratch_bytes > 0) arguments.push_back(fmt::format("arena + {}", scratch));
    if (trial.kernel.row_map || !trial.kernel.turns.empty())
      arguments.push_back(fmt::format("{}, {}", first_row, rows));
    // Through a volatile pointer, so that the kernel is compiled once and not for each call.
    calls_ += fmt::format("{{ __typeof__({0}) *volatile run = {0}; run({1}); }}\n", trial.function,
                          join(arguments, ", "));
  }

  void expect_outputs(const Trial& trial, const std::vector<std::int64_t>& offsets,
                      const std::string& how) {
    for (size_t index = 0; index < offsets.size(); ++index) {
      // A lone sum may cancel to far less than its terms, so it is held to the rule of `verified`.
      const bool is_lone_product =
          has_weights(trial.node) && trial.expected[index].type().elements() == 1;
      const double tolerance = trial.node.is<Reduce>() || is_lone_product ? 1e-4 : 1e-5;
      expectations_.push_back({offsets[index], trial.expected[index], trial.name + how, tolerance});
    }
  }

  void add_in_turns(const Trial& trial) {
    const std::vector<std::int64_t> outputs = place_outputs(trial);
    for (size_t slot = 0; slot < trial.kernel.turns.size(); ++slot) {
      const auto [start, run] = trial.kernel.turns[slot];
      const std::int64_t input =
          place(trial.inputs[trial.kernel.inputs[slot].index].bytes(), trial.name);
      add_call(trial, {input, outputs.front()}, 0, start, run);
    }
    expect_outputs(trial, outputs, ", in turns");
  }

  // Over its first input, as closely as it allows.
  void add_whole(const Trial& trial) {
    const Kernel& kernel = trial.kernel;
    const Tensor& first = trial.inputs[kernel.inputs.front().index];
    const std::int64_t output_bytes = trial.expected.front().type().bytes();
    const bool overlaps =
        kernel.lead_bytes && (kernel.inputs.size() == 1 || first.type().bytes() == output_bytes);
    const std::int64_t lead =
        overlaps ? round_up(*kernel.lead_bytes, unit_.core().arena_alignment) : 0;

    std::vector<std::int64_t> tensors = {
        place(first.bytes(), trial.name, lead, overlaps ? output_bytes : 0)};
    for (size_t index = 1; index < kernel.inputs.size(); ++index) {
      tensors.push_back(place(trial.inputs[kernel.inputs[index].index].bytes(), trial.name));
    }
    std::vector<std::int64_t> outputs = place_outputs(trial);
    if (overlaps) outputs.front() = tensors.front() - lead;
    for (size_t index = 0; kernel.row_map && index < tensors.size(); ++index) {
      tensors[index] += kernel.row_map->inputs[index].skipped_bytes();
    }
    tensors.insert(tensors.end(), outputs.begin(), outputs.end());
    add_call(trial, tensors, allocate(kernel.scratch_bytes, trial.name), 0,
             kernel.row_map ? kernel.row_map->output.count : 0);
    expect_outputs(trial, outputs, overlaps ? ", in place" : "");
  }

  // One row, then two, then the rest, each from a copy of only the rows that it may read.
  void add_row_by_row(const Trial& trial) {
    const RowMap& map = *trial.kernel.row_map;
    const std::vector<std::int64_t> outputs = place_outputs(trial);
    const std::int64_t scratch = allocate(trial.kernel.scratch_bytes, trial.name);
    for (std::int64_t first = 0, rows = 0; first < map.output.count; first += rows) {
      rows = first < 3 ? std::min(first + 1, map.output.count - first) : map.output.count - first;
      std::vector<std::int64_t> tensors;
      for (size_t index = 0; index < map.inputs.size(); ++index) {
        const RowWindow& window = map.inputs[index];
        const auto row_at = [&](std::int64_t row) {
          return std::clamp<std::int64_t>(row, 0, window.rows.count);
        };
        const std::int64_t top = row_at(first * window.stride - window.pad);
        const std::int64_t bottom =
            row_at((first + rows - 1) * window.stride - window.pad + window.extent);
        const auto bytes = trial.inputs[trial.kernel.inputs[index].index].bytes();
        tensors.push_back(
            place(bytes.subspan(top * window.rows.bytes, (bottom - top) * window.rows.bytes),
                  trial.name));
      }
      tensors.push_back(outputs.front() + first * map.output.bytes);
      add_call(trial, tensors, scratch, first, rows);
    }
    expect_outputs(trial, outputs, ", row by row");
  }

  // The whole arena is the one input and the one output.
  Subject finish() {
    const auto bytes = std::ssize(arena_);
    const ArenaTensor everything = {"arena", {DType::Int8, {bytes}}};
    unit_.define("trials_step_0", "$noinline void $name(int8_t *arena) {\n$calls\n}",
                 {{"calls", calls_}});
    Program program = {.schedule = {.steps = {Step{}}, .arena_bytes = bytes},
                       .memories = {{.name = "arena", .bytes = bytes}},
                       .inputs = {everything},
                       .outputs = {everything}};
    add_c_files(program, "trials", unit_, "");
    std::vector<OutputFile> files = std::move(program.files);
    // A kernel's warnings are errors here.
    files.front().bytes.insert(
        0, "#pragma GCC diagnostic error \"-Wall\"\n#pragma GCC diagnostic error \"-Wextra\"\n");
    return {.name = "trials",
            .files = std::move(files),
            .arena_bytes = bytes,
            .arena_alignment = 8,
            .input_bytes = {bytes},
            .output_bytes = {bytes}};
  }

  CUnit unit_;
  std::string arena_;
  std::string calls_;
  std::vector<Expectation> expectations_;
};

// The outputs of the last of `nodes`, given a tensor for each of `inputs_of(nodes)`.
Tensors evaluate_in_turn(Nodes nodes, const Tensors& inputs) {
  if (nodes.front()->is<Copy>()) return inputs;
  if (nodes.size() == 1) return reference::evaluate(*nodes.front(), inputs);
  std::map<const Value*, Tensor> known;
  for (const Value* input : inputs_of(nodes)) known.emplace(input, inputs[known.size()]);
  Tensors outputs;
  for (const Node* node : nodes) {
    Tensors operands;
    for (const Value* input : node->inputs()) operands.push_back(known.at(input));
    outputs = reference::evaluate(*node, operands);
    for (size_t index = 0; index < outputs.size(); ++index)
      known.emplace(&node->output(index), outputs[index]);
  }
  return outputs;
}

// Each node by itself, and each run of nodes that one kernel may cover.
std::vector<std::vector<const Node*>> runs_of(const Graph& graph) {
  std::vector<std::vector<const Node*>> runs;
  std::vector<const Node*> so_far;
  for (const Node* node : graph.nodes()) {
    so_far.push_back(node);
    for (int count = 1; count <= std::min<int>(kMostFusedNodes, std::ssize(so_far)); ++count) {
      const Nodes run = Nodes(so_far).last(count);
      if (can_fuse(run)) runs.emplace_back(run.begin(), run.end());
    }
  }
  return runs;
}

}  // namespace

std::set<std::string> check_kernels(const Graph& graph, const Core& core,
                                    const std::function<bool(const KernelMaker&)>& is_wanted,
                                    test::Random& random) {
  KernelTrials trials(core);
  std::set<std::string> makers;
  for (const std::vector<const Node*>& nodes : runs_of(graph)) {
    Tensors inputs;
    std::map<const Value*, Tensor> drawn;  // A node may read one value twice.
    for (const Value* input : inputs_of(nodes)) {
      const Tensor* constant = input->constant();
      inputs.push_back(
          drawn.emplace(input, constant != nullptr ? *constant : random.tensor(input->type()))
              .first->second);
    }
    const Tensors expected = evaluate_in_turn(nodes, inputs);
    for (const KernelMaker* maker : core.kernel_makers()) {
      const Offer offer = maker->offer_for(nodes, core);
      if (offer.kernels.empty() || !is_wanted(*maker)) continue;
      for (const Kernel& kernel : offer.kernels) {
        trials.add(nodes, kernel, inputs, expected,
                   fmt::format("{} {}", maker->name, kernel.variant));
        makers.emplace(maker->name);
      }
    }
  }
  trials.run_and_check(core);
  return makers;
}

void for_each_round(const Core& core, int rounds,
                    const std::function<void(Graph&, test::Random&)>& round) {
  for (int index = 0; index < rounds; ++index) {
    const std::uint64_t seed = (test::test_seed() + index) * 100 + (&core - all_cores().data());
    SCOPED_TRACE("seed " + std::to_string(seed));
    const test::ScopedEnvironment compiler("STROP_ARM_CC",
                                           index % 2 == 0 ? "" : "arm-none-eabi-gcc");
    test::Random random(seed);
    Graph graph;
    round(graph, random);
  }
}

}  // namespace strop::mcu
