#include "cpu/plan.h"

#include <cstring>

#include "cpu/explain.h"
#include "cpu/machine.h"
#include "cpu/packing.h"
#include "cpu/tuning.h"
#include "ir/logits.h"
#include "support/error.h"

namespace strop::cpu {
namespace {

Candidates checked_candidates(const Graph& graph, const Providers& providers,
                              const HostOptions& options) {
  check_options(options, providers);
  Candidates candidates = collect_candidates(graph, providers, options);
  if (options.tune) {
    TuningCache cache(default_tuning_folder(), cpu_name());
    tune(candidates, options, cache);
    cache.save();
  }
  return candidates;
}

// An empty tensor's buffer may be null, which memcpy does not allow.
void copy_bytes(void* to, const void* from, size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

}  // namespace

Plan::Plan(Graph graph, const HostOptions& options, Providers providers)
    : graph_(std::move(graph)),
      providers_(std::move(providers)),
      candidates_(checked_candidates(graph_, providers_, options)),
      choices_(select(graph_, candidates_, options)),
      resources_(options.threads),
      stages_(group_into_stages(choices_)) {
  resources_.weights = WeightPool(packed_weights(graph_, candidates_, stages_, options));
  for (Stage& stage : stages_) stage.kernel = prepare_kernel(stage, resources_);
  arena_ = Arena(graph_, choices_, stages_);
  for (size_t i = 0; i < stages_.size(); ++i) {
    stages_[i].kernel->bind(arena_.memory(), arena_.scratch(i));
  }
  open_ports();
  reset();
}

void Plan::open_ports() {
  Memory& memory = arena_.memory();
  const auto add_entry = [&](const Value& value) {
    entries_.push_back({memory.write(value), static_cast<size_t>(value.type().bytes())});
  };
  const auto add_exit = [&](const Value& value) {
    exits_.push_back({memory.read(value), static_cast<size_t>(value.type().bytes())});
  };
  for (const Value* input : graph_.inputs()) add_entry(*input);
  for (const GraphOutput& output : graph_.outputs()) add_exit(*output.value);
  for (const State& state : graph_.states()) {
    add_entry(*state.current);
    add_exit(*state.next);
    states_.emplace_back(state.current->type().bytes());
  }
}

void Plan::run(std::span<const void* const> inputs, std::span<void* const> outputs) {
  require(inputs.size() == graph_.inputs().size() && outputs.size() == graph_.outputs().size(),
          "the model has {} inputs and {} outputs, but got {} and {}", graph_.inputs().size(),
          graph_.outputs().size(), inputs.size(), outputs.size());
  if (timeline_) {
    const Clock::time_point start = Clock::now();
    copy_in(inputs);
    threads().run_judged([&] { timeline_->run_stages(); });
    copy_out(outputs);
    timeline_->report(start);
    return;
  }
  copy_in(inputs);
  threads().run_judged([&] {
    for (const Stage& stage : stages_) stage.kernel->run();
  });
  copy_out(outputs);
}

// Kernels read past the ends of tensors and keep their addresses, so they never see the caller's.
void Plan::copy_in(std::span<const void* const> inputs) {
  for (size_t i = 0; i < entries_.size(); ++i) {
    const void* from = i < inputs.size() ? inputs[i] : states_[i - inputs.size()].data();
    copy_bytes(entries_[i].address, from, entries_[i].bytes);
  }
}

void Plan::copy_out(std::span<void* const> outputs) {
  for (size_t i = 0; i < exits_.size(); ++i) {
    void* to = i < outputs.size() ? outputs[i] : states_[i - outputs.size()].data();
    copy_bytes(to, exits_[i].address, exits_[i].bytes);
  }
}

Tensors Plan::run(const Tensors& inputs) {
  require(inputs.size() == graph_.inputs().size(), "the model has {} inputs, but got {}",
          graph_.inputs().size(), inputs.size());
  std::vector<const void*> input_buffers;
  for (const Value* wanted : graph_.inputs()) {
    const Tensor& given = inputs[input_buffers.size()];
    if (given.dtype() != wanted->dtype() || given.shape() != wanted->shape()) {
      fail("input '{}' must be {}, not {}", wanted->name(), to_string(wanted->type()),
           to_string(given.type()));
    }
    input_buffers.push_back(given.bytes().data());
  }
  Tensors outputs;
  std::vector<void*> output_buffers;
  for (const GraphOutput& output : graph_.outputs()) {
    output_buffers.push_back(outputs.emplace_back(output.value->type()).mutable_bytes().data());
  }
  run(input_buffers, output_buffers);
  return outputs;
}

Tensors Plan::logits() {
  Tensors tensors;
  for (const Value* value : final_logits(graph_)) {
    const auto bytes = static_cast<size_t>(value->type().bytes());
    tensors.push_back(
        Tensor::copy_of(value->type(), {arena_.memory().read<std::byte>(*value), bytes}));
  }
  return tensors;
}

void Plan::reset() {
  for (size_t i = 0; i < states_.size(); ++i) {
    const std::span<const std::byte> initial = graph_.states()[i].initial.bytes();
    copy_bytes(states_[i].data(), initial.data(), initial.size());
  }
}

void Plan::attach(Tracer* tracer) {
  timeline_.reset();
  if (tracer != nullptr) timeline_.emplace(*tracer, stages_);
}

Schedule Plan::schedule() const {
  Schedule schedule = {explain(stages_, candidates_), arena_.blocks(), arena_.bytes(),
                       resources_.weights.bytes()};
  for (size_t i = 0; i < stages_.size(); ++i) schedule.steps[i].ram_bytes = arena_.bytes_in_use(i);
  return schedule;
}

}  // namespace strop::cpu
