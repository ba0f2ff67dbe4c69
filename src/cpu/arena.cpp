#include "cpu/arena.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "ir/logits.h"
#include "memory/planner.h"

namespace strop::cpu {
namespace {

// Time is counted in ticks, one for each choice that runs, so that values inside a joined stage
// share bytes too.
struct Lifetimes {
  size_t add(std::string name, std::int64_t bytes, int tick) {
    names.push_back(std::move(name));
    requests.push_back({bytes, tick, tick});
    return requests.size() - 1;
  }

  void define(const Value& value, int tick) {
    request_of[&value] = add(value.name(), value.type().bytes(), tick);
  }

  void use(const Value& value, int tick) {
    if (value.constant() != nullptr) return;
    int& last = requests[request_of.at(&value)].last;
    last = std::max(last, tick);
  }

  std::vector<memory::Request> requests;
  std::vector<std::string> names;
  std::unordered_map<const Value*, size_t> request_of;
  int ticks = 0;
};

Lifetimes find_lifetimes(const Graph& graph, const Choices& choices) {
  Lifetimes lifetimes;
  for (const Value* input : graph.inputs()) lifetimes.define(*input, 0);
  for (const State& state : graph.states()) lifetimes.define(*state.current, 0);
  for (const Candidate* choice : choices) {
    const Node& last = *choice->offer.nodes.back();
    if (choice->is_view()) {
      lifetimes.request_of[&last.output()] = lifetimes.request_of.at(&last.input(0));
      continue;
    }
    const int tick = lifetimes.ticks++;
    for (const Value* input : outside_inputs(choice->offer.nodes)) lifetimes.use(*input, tick);
    for (const Value* output : last.outputs()) lifetimes.define(*output, tick);
  }
  const int end = std::max(lifetimes.ticks - 1, 0);
  for (const GraphOutput& output : graph.outputs()) lifetimes.use(*output.value, end);
  for (const State& state : graph.states()) lifetimes.use(*state.next, end);
  for (const Value* logits : final_logits(graph)) lifetimes.use(*logits, end);
  return lifetimes;
}

// Where a tick lies in the plan.
struct Moment {
  int stage = 0;
  int first_node = 0;
  int last_node = 0;
};

void add_moments(const Stage& stage, int index, std::vector<Moment>& moments) {
  int node = 0;
  for (const Candidate* choice : stage.choices) {
    const auto count = static_cast<int>(choice->offer.nodes.size());
    moments.push_back({index, node, node + count - 1});
    node += count;
  }
}

std::vector<std::int64_t> bytes_at_each_tick(const Lifetimes& lifetimes) {
  std::vector<std::int64_t> bytes(lifetimes.ticks + 2);
  for (const memory::Request& request : lifetimes.requests) {
    bytes[request.first] += request.bytes;
    bytes[request.last + 1] -= request.bytes;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

}  // namespace

Arena::Arena(const Graph& graph, const Choices& choices, std::span<const Stage> stages)
    : scratch_(stages.size()), bytes_in_use_(stages.size()) {
  Lifetimes lifetimes = find_lifetimes(graph, choices);
  std::vector<Moment> moments;
  std::unordered_map<int, size_t> scratch_requests;
  for (int index = 0; index < std::ssize(stages); ++index) {
    const Stage& stage = stages[index];
    if (const std::int64_t bytes = stage.kernel->scratch_bytes(); bytes > 0) {
      const auto tick = static_cast<int>(moments.size());
      scratch_requests[index] =
          lifetimes.add(stage.nodes().front()->name() + " (scratch)", bytes, tick);
    }
    add_moments(stage, index, moments);
  }

  const memory::Layout layout = memory::plan(lifetimes.requests, kAlignment);
  bytes_ = layout.bytes;
  storage_ = Block(bytes_);
  const auto address = [&](size_t request) { return storage_.data() + layout.offsets[request]; };
  for (const auto& [value, request] : lifetimes.request_of) memory_.place(*value, address(request));
  for (const auto& [stage, request] : scratch_requests) scratch_[stage] = address(request);

  const std::vector<std::int64_t> in_use = bytes_at_each_tick(lifetimes);
  for (int tick = 0; tick < lifetimes.ticks; ++tick) {
    std::int64_t& most = bytes_in_use_[moments[tick].stage];
    most = std::max(most, in_use[tick]);
  }
  if (stages.empty()) moments.emplace_back();
  for (size_t i = 0; i < lifetimes.requests.size(); ++i) {
    const memory::Request& request = lifetimes.requests[i];
    const Moment& first = moments[request.first];
    const Moment& last = moments[request.last];
    blocks_.push_back({lifetimes.names[i], layout.offsets[i], request.bytes, first.stage,
                       last.stage, first.first_node, last.last_node});
  }
}

}  // namespace strop::cpu
