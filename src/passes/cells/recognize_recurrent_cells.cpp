// Puts an `Lstm` or a `Gru` in the place of each chain of cells.

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/ops/movement.h"
#include "passes/cells/chain.h"
#include "passes/passes.h"

namespace strop::passes {
namespace cells {
namespace {

// The layers come first, since their names say the most.
Origin origin_of(std::span<const Cell> cells) {
  std::vector<const Node*> nodes;
  for (const Cell& cell : cells) nodes.insert(nodes.end(), cell.nodes.begin(), cell.nodes.end());
  std::ranges::stable_partition(nodes, [](const Node* node) { return node->macs() > 0; });
  Origin origin = {nodes.front()->name()};
  std::unordered_set<std::string_view> seen;
  for (const Node* node : nodes) {
    for (const std::string& source : node->origin().sources) {
      if (seen.insert(source).second) origin.sources.push_back(source);
    }
  }
  return origin;
}

// Moves each node behind those that it reads, and otherwise keeps the order.
void restore_order(Graph& graph) {
  std::vector<Node*> order;
  std::unordered_set<const Node*> seen = {nullptr};
  std::vector<std::pair<Node*, size_t>> path;  // With how many of its inputs have been followed.
  for (Node* start : graph.nodes()) {
    if (seen.insert(start).second) path.emplace_back(start, 0);
    while (!path.empty()) {
      auto& [node, followed] = path.back();
      if (followed == node->inputs().size()) {
        order.push_back(node);
        path.pop_back();
      } else if (Node* source = node->input(followed++).producer(); seen.insert(source).second) {
        path.emplace_back(source, 0);
      }
    }
  }
  graph.reorder(order);
}

// The graph is out of order until `finish`.
class Replacer {
 public:
  explicit Replacer(Graph& graph) : graph_(graph) {}

  void replace(const Chain& chain) {
    std::vector<Value*> parameters;
    for (const Tensor& tensor : chain.parameters()) {
      parameters.push_back(&graph_.add_constant(tensor));
    }
    const size_t steps = chain.is_stepwise ? 1 : chain.cells.size();
    for (size_t first = 0; first < chain.cells.size(); first += steps) {
      add_layer(chain, std::span(chain.cells).subspan(first, steps), parameters);
    }
  }

  void finish() {
    for (Node* concat : graph_.nodes<Concat>()) rejoin_steps(*concat);
    for (const auto& [step, last_state] : last_steps_) graph_.replace_uses(*step, *last_state);
    restore_order(graph_);
    graph_.remove_dead_nodes();
  }

 private:
  void add_layer(const Chain& chain, std::span<const Cell> cells,
                 const std::vector<Value*>& parameters) {
    const Cell& first = cells.front();
    const Origin origin = origin_of(cells);
    Origin brief = {origin.name};
    if (!origin.sources.empty()) brief.sources = {origin.sources.front()};
    const Builder builder(graph_, brief);

    // A sequence that is read from its end is passed on as it lies.
    const Block start = now(first.operands.front().data);
    const Block end = now(cells.back().operands.front().data);
    const bool reverse = start.value == end.value && end.offset < start.offset;

    std::vector<Value*> inputs = {&sequence_of(builder, cells, chain.input_count(), reverse)};
    const bool has_hidden = first.operands.size() > chain.input_count();
    inputs.push_back(&state_of(builder, first, has_hidden ? &first.operands.back().data : nullptr));
    if (first.next_cell != nullptr) {
      inputs.push_back(&state_of(builder, first, first.state ? &*first.state : nullptr));
    }
    inputs.insert(inputs.end(), parameters.begin(), parameters.end());
    const Node& layer = graph_.add_node(chain.op(reverse), inputs, origin);

    const std::int64_t steps = std::ssize(cells);
    Value* step = nullptr;
    for (std::int64_t i = 0; i < steps; ++i) {
      Value& slice = builder.slice(layer.output(), 0, reverse ? steps - 1 - i : i, 1);
      step = &take_over(builder, *cells[i].next_hidden, slice);
    }
    if (first.next_cell != nullptr) take_over(builder, *cells.back().next_cell, layer.output(2));
    if (steps == 1) return;
    sequences_.insert(&layer.output());
    last_steps_.emplace_back(step, &builder.reshape(layer.output(1), step->shape()));
  }

  Value& sequence_of(const Builder& builder, std::span<const Cell> cells, size_t part_count,
                     bool reverse) const {
    std::vector<Value*> parts;
    for (size_t part = 0; part < part_count; ++part) {
      std::vector<Block> steps;
      for (const Cell& cell : cells) steps.push_back(now(cell.operands[part].data));
      if (reverse) std::ranges::reverse(steps);
      parts.push_back(&stack_blocks(builder, steps));
    }
    return builder.concat(parts, 2);
  }

  // Null stands for zeros.
  Value& state_of(const Builder& builder, const Cell& cell, const Block* state) const {
    const Shape shape = {cell.next_hidden->type().elements() / cell.width(), cell.width()};
    if (state == nullptr) return builder.constant(Tensor({DType::Float32, shape}));
    const auto [value, offset, rows, columns] = now(*state);
    return cut_out(builder, *value, offset, {rows, columns}, shape);
  }

  Value& take_over(const Builder& builder, Value& old, Value& result) {
    Value& successor = builder.reshape(result, old.shape());
    graph_.replace_uses(old, successor);
    successors_[&old] = &successor;
    return successor;
  }

  // Where the block lies once earlier chains have been replaced.
  Block now(Block block) const {
    const auto successor = successors_.find(block.value);
    if (successor != successors_.end()) block.value = successor->second;
    return traced(block);
  }

  // The steps that the model stacks are already side by side in the layer's result. Other parts,
  // such as a first step that stayed as layers, are kept between those runs.
  void rejoin_steps(Node& concat) {
    const std::int64_t elements = concat.input(0).type().elements();
    if (elements == 0) return;
    std::vector<Block> steps;
    for (Value* part : concat.inputs()) {
      if (part->type().elements() != elements) return;
      steps.push_back(traced(Block::whole(*part, elements)));
    }
    const auto is_step = [&](const Block& block) {
      return sequences_.contains(block.value) && block.columns.is_dense();
    };
    if (std::ranges::none_of(steps, is_step)) return;

    const Builder builder(graph_, concat);
    const int axis = concat.as<Concat>().axis;
    const std::int64_t inner = element_count(std::span(concat.input(0).shape()).subspan(axis));
    std::vector<Value*> parts;
    for (size_t i = 0; i < steps.size();) {
      const Run time = is_step(steps[i]) ? leading_run(std::span(steps).subspan(i)) : Run(1, 0);
      Shape shape = concat.input(i).shape();
      shape[axis] *= time.size;
      parts.push_back(time.size == 1
                          ? &concat.input(i)
                          : &cut_out(builder, *steps[i].value, steps[i].offset,
                                     {{elements / inner, inner}, time, {inner, 1}}, shape));
      i += time.size;
    }
    if (parts.size() < steps.size())
      graph_.replace_uses(concat.output(), builder.concat(parts, axis));
  }

  Graph& graph_;
  std::unordered_map<const Value*, Value*> successors_;
  std::unordered_set<const Value*> sequences_;

  // Each layer's last step as a slice of its sequence, and as its last state, which needs no copy.
  std::vector<std::pair<Value*, Value*>> last_steps_;
};

}  // namespace
}  // namespace cells

bool recognize_recurrent_cells(Graph& graph, bool takes_single_steps) {
  const auto is_tanh = [](const Node* node) { return node->as<Unary>().kind == Unary::Kind::Tanh; };
  if (std::ranges::none_of(graph.nodes<Unary>(), is_tanh)) return false;

  std::vector<cells::Chain> chains = cells::find_chains(graph);
  cells::keep_replaceable(graph, chains);
  std::erase_if(chains, [&](const cells::Chain& chain) {
    return !takes_single_steps && (chain.is_stepwise || chain.cells.size() == 1);
  });
  if (chains.empty()) return false;

  cells::Replacer replacer(graph);
  for (const cells::Chain& chain : chains) replacer.replace(chain);
  replacer.finish();
  return true;
}

}  // namespace strop::passes
