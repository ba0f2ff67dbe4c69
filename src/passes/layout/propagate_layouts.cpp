// One sweep backwards finds the layout that each value's users wish for. One sweep forwards then
// drops every reshape and transpose, noting only how it changes the view of its input, and puts one
// back where an operator cannot take the data as it lies.

#include <algorithm>
#include <numeric>

#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "passes/layout/flexible_operators.h"
#include "passes/layout/placement.h"
#include "passes/layout/wishes.h"
#include "passes/passes.h"

namespace strop::passes {
namespace {

// No operator is given more dims than this, unless it had them already.
constexpr size_t kMaxFrameRank = 4;

// How many of a node's inputs may propose a frame, so that a wide concatenation takes linear time.
constexpr size_t kMaxProposals = 4;

Shape without_leading_ones(const Shape& shape) {
  return {std::ranges::find_if(shape, [](std::int64_t size) { return size != 1; }), shape.end()};
}

class LayoutPropagator {
 public:
  explicit LayoutPropagator(Graph& graph)
      : graph_(graph),
        wishes_(find_wishes(graph)),
        placements_(graph.value_count()),
        follows_layer_(graph.value_count()) {}

  void run() {
    // Roles depend on a node's neighbours, so they are settled before any of those changes.
    const std::vector<Node*> nodes = graph_.nodes();
    std::vector<Role> roles(nodes.size());
    std::ranges::transform(nodes, roles.begin(), [](const Node* node) { return role_of(*node); });

    for (size_t i = 0; i < nodes.size(); ++i) {
      note_layers(*nodes[i]);
      switch (roles[i]) {
        case Role::View: place_view(*nodes[i]); break;
        case Role::Flexible: place_flexible(*nodes[i]); break;
        case Role::Dense: place_dense(*nodes[i]); break;
        case Role::Fixed: place_fixed(*nodes[i]); break;
      }
    }
    place_results();
  }

 private:
  Placement placement_of(Value& value) const {
    return placements_[value.id()].value_or(Placement{&value, Layout::plain(value.shape())});
  }

  Value& in_plain_layout(const Builder& builder, Value& value) const {
    const std::optional<Placement>& placement = placements_[value.id()];
    return placement ? rearrange(builder, *placement, Layout::plain(value.shape())) : value;
  }

  void note_layers(const Node& node) {
    const auto follows_layer = [&](const Value* input) { return follows_layer_[input->id()]; };
    const bool is_layer = !is_flexible(node) && !node.is<Reshape>() && !node.is<Transpose>();
    const bool result = is_layer || std::ranges::any_of(node.inputs(), follows_layer);
    for (const Value* output : node.outputs()) follows_layer_[output->id()] = result;
  }

  void place_view(Node& node) {
    Placement placement = placement_of(node.input(0));
    const Shape& shape = node.output().shape();
    if (const auto* transpose = node.get_if<Transpose>()) {
      placement.layout = placement.layout.transposed(transpose->permutation);
    } else if (std::optional<Layout> layout = placement.layout.reshaped(shape)) {
      placement.layout = std::move(*layout);
    } else {
      placement = {&in_plain_layout(Builder(graph_, node), node.input(0)), Layout::plain(shape)};
    }
    placements_[node.output().id()] = std::move(placement);
  }

  void place_fixed(Node& node) {
    const Builder builder(graph_, node);
    const bool has_taken_rhs = node.is<MatMul>() && take_rhs_transposed(builder, node);
    for (size_t i = 0; i < (has_taken_rhs ? 1 : node.inputs().size()); ++i) {
      Value& plain = in_plain_layout(builder, node.input(i));
      if (&plain != &node.input(i)) node.set_input(i, plain);
    }
  }

  // A matrix product reads its right side either way round.
  bool take_rhs_transposed(const Builder& builder, Node& matmul) {
    if (!placements_[matmul.input(1).id()]) return false;
    Placement rhs = placement_of(matmul.input(1));
    if (rhs.layout.has_plain_order()) return false;
    Axes swap(matmul.input(1).rank());
    std::iota(swap.begin(), swap.end(), 0);
    std::swap(swap.end()[-1], swap.end()[-2]);
    rhs.layout = rhs.layout.transposed(swap);
    if (!rhs.layout.has_plain_order()) return false;

    matmul.set_input(1, builder.reshape(*rhs.stored, rhs.layout.shape()));
    matmul.set_op(MatMul{!matmul.as<MatMul>().transpose_rhs});
    return true;
  }

  void place_dense(Node& node) {
    const Builder builder(graph_, node);
    const auto reorder = [&](size_t index, int axis, const Indices& order) {
      if (std::ranges::is_sorted(order) || index >= node.inputs().size()) return;
      node.set_input(index, builder.constant(take(*node.input(index).constant(), axis, order)));
    };

    // A single row is passed as the model has it, since every back end knows that form.
    const Placement input = placement_of(node.input(0));
    const Shape& shape = node.input(0).shape();
    const std::optional<Layout> rows = input.layout.with_sorted_rows();
    const bool is_taken_as_it_lies = rows && rows->dims().size() <= kMaxFrameRank;
    const bool has_many_rows = element_count(shape) > shape.back();
    const Layout frame = is_taken_as_it_lies && has_many_rows ? *rows : Layout::plain(shape);
    if (is_taken_as_it_lies) reorder(1, 1, input.layout.row_order());
    Value& data = is_taken_as_it_lies ? builder.reshape(*input.stored, frame.dims())
                                      : rearrange(builder, input, frame);

    // The outputs can be made in any order too, as for a vector that is to become an image.
    Layout layout = *frame.resized(node.output().shape());
    const std::optional<Layout>& wish = wishes_[node.output().id()];
    const std::optional<Layout> wished_rows = wish ? wish->with_sorted_rows() : std::nullopt;
    if (wished_rows && wished_rows->has_order_of(layout) && !wish->has_order_of(layout)) {
      reorder(1, 0, wish->row_order());
      reorder(2, 0, wish->row_order());
      layout = *wish;
    }

    std::vector<Value*> inputs(node.inputs().begin(), node.inputs().end());
    inputs.front() = &data;
    rebuild(node, node.op(), inputs, layout);
  }

  void place_flexible(Node& node) {
    const Layout frame = cheapest_frame(node);
    if (frame == Layout::plain(frame_shape(node))) return place_fixed(node);

    const Builder builder(graph_, node);
    std::vector<Value*> inputs;
    for (size_t i = 0; i < data_inputs(node).size(); ++i) {
      inputs.push_back(&input_in_frame(builder, node, i, frame));
    }
    if (node.is<Gather>()) inputs.push_back(&in_plain_layout(builder, node.input(1)));
    rebuild(node, *operator_in_frame(node, frame), inputs, result_layout(node, frame));
  }

  // Keeps the node, and so its name, if its result keeps its shape.
  void rebuild(Node& node, const Op& op, const std::vector<Value*>& inputs, const Layout& layout) {
    Value& result = node.output();
    std::vector<TensorType> types;
    for (const Value* input : inputs) types.push_back(input->type());
    Value* stored = &result;
    if (op.infer(types).front().shape == result.shape()) {
      node.set_op(op);
      for (size_t i = 0; i < inputs.size(); ++i) node.set_input(i, *inputs[i]);
    } else {
      stored = &Builder(graph_, node).add(op, inputs, result.type().quantization);
    }
    placements_[result.id()] = {stored, layout};
  }

  Placement aligned_placement(const Node& node, Value& input) const {
    Placement placement = placement_of(input);
    placement.layout = placement.layout.with_rank(frame_shape(node).size());
    return placement;
  }

  Value& input_in_frame(const Builder& builder, const Node& node, size_t index,
                        const Layout& frame) const {
    const Placement placement = aligned_placement(node, node.input(index));
    const Layout wanted = *frame.resized(placement.layout.shape());
    if (!broadcasts_input(node, index)) return rearrange(builder, placement, wanted);

    const Shape short_shape = without_leading_ones(wanted.dims());
    if (node.input(index).constant() != nullptr) {
      return builder.reshape(rearrange(builder, placement, wanted), short_shape);
    }
    const Shape& stored_shape = placement.stored->shape();
    const bool broadcasts_as_it_is = wanted.dims() != frame.dims() &&
                                     placement.layout.has_order_of(wanted) &&
                                     stored_shape.size() <= frame.dims().size() &&
                                     without_leading_ones(stored_shape) == short_shape;
    return broadcasts_as_it_is ? *placement.stored : rearrange(builder, placement, wanted);
  }

  // Best first, where they cost the same.
  std::vector<Layout> candidate_frames(const Node& node) const {
    std::vector<Layout> frames;
    for (Value* input : data_inputs(node)) {
      if (input->constant() != nullptr || frames.size() >= 2 * kMaxProposals) continue;
      const Layout layout = aligned_placement(node, *input).layout;
      for (const Layout& proposal : {layout, layout.compacted()}) {
        if (auto frame = proposal.resized(frame_shape(node))) frames.push_back(std::move(*frame));
      }
    }
    // A change of layout goes late, so as not to part a layer from what it can absorb. But it goes
    // early at the graph's inputs, and before what is absorbed by, or runs best like, the next
    // layer.
    const std::optional<Layout>& wish = wishes_[node.output().id()];
    if (wish && node.output().shape() == frame_shape(node)) {
      const bool goes_early = !follows_layer_[node.output().id()] || node.is<Pad>() ||
                              node.is<Softmax>() || node.is<LayerNorm>();
      frames.insert(goes_early ? frames.begin() : frames.end(), *wish);
    }
    frames.push_back(Layout::plain(frame_shape(node)));
    return frames;
  }

  // Nothing if the node cannot run in this frame.
  std::optional<std::int64_t> cost_of_frame(const Node& node, const Layout& frame) const {
    if (frame.dims().size() > std::max(kMaxFrameRank, frame_shape(node).size()) ||
        !operator_in_frame(node, frame)) {
      return std::nullopt;
    }
    std::int64_t cost = 0;
    for (Value* input : data_inputs(node)) {
      const auto [stored, layout] = aligned_placement(node, *input);
      const std::optional<Layout> wanted = frame.resized(layout.shape());
      if (!wanted) return std::nullopt;
      if (input->constant() == nullptr) cost += rearranging_cost(stored->shape(), layout, *wanted);
    }
    if (const std::optional<Layout>& wish = wishes_[node.output().id()]) {
      const Layout result = result_layout(node, frame);
      cost += rearranging_cost(result.dims(), result, *wish);
    }
    return cost;
  }

  Layout cheapest_frame(const Node& node) const {
    Layout best = Layout::plain(frame_shape(node));
    std::int64_t lowest = INT64_MAX;
    for (const Layout& frame : candidate_frames(node)) {
      const std::optional<std::int64_t> cost = cost_of_frame(node, frame);
      if (!cost || *cost >= lowest) continue;
      best = frame;
      lowest = *cost;
    }
    return best;
  }

  void place_results() {
    const auto plain_result = [&](Value& value) -> Value& {
      const Node* producer = value.producer();
      return in_plain_layout(Builder(graph_, producer ? producer->origin() : Origin{}), value);
    };
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      graph_.set_output(i, plain_result(*graph_.outputs()[i].value));
    }
    for (size_t i = 0; i < graph_.states().size(); ++i) {
      graph_.set_next_state(i, plain_result(*graph_.states()[i].next));
    }
  }

  Graph& graph_;

  // All by the ids of the values that the graph had at the start.
  std::vector<std::optional<Layout>> wishes_;
  std::vector<std::optional<Placement>> placements_;  // Empty for a value that is where it was.
  std::vector<bool> follows_layer_;
};

}  // namespace

void propagate_layouts(Graph& graph) {
  LayoutPropagator(graph).run();
  graph.remove_dead_nodes();
}

}  // namespace strop::passes
