#include "passes/layout/frame_choice.h"

#include <algorithm>

#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "passes/layout/flexible_operators.h"

namespace strop::passes {
namespace {

// How many frames the inputs may propose, so that a wide concatenation takes linear time.
constexpr size_t kMaxProposals = 8;

// Best first, where they cost the same.
std::vector<Layout> candidate_frames(const Node& node, std::span<const Placement> inputs,
                                     const std::optional<Wish>& wish, bool follows_layer) {
  std::vector<Layout> frames;
  for (const auto& [stored, layout] : inputs) {
    if (stored->constant() != nullptr || frames.size() >= kMaxProposals) continue;
    for (const Layout& proposal : {layout, layout.compacted()}) {
      if (auto frame = proposal.resized(frame_shape(node))) frames.push_back(std::move(*frame));
    }
  }
  // A change of layout goes late, so as not to part a layer from what it can absorb. It goes early
  // at the graph's inputs, and before padding that the next layer can absorb.
  if (wish && node.output().shape() == frame_shape(node)) {
    const bool goes_early = !follows_layer || node.is<Pad>();
    frames.insert(goes_early ? frames.begin() : frames.end(), wish->layout);
  }
  frames.push_back(Layout::plain(frame_shape(node)));
  return frames;
}

// 0 for nothing, 1 for a reshape, and for a transpose more than for the reshapes of all inputs.
std::int64_t rearranging_cost(const Shape& stored_shape, const Layout& layout, const Wish& wanted) {
  constexpr std::int64_t kCostPerElement = 4;
  if (!layout.has_order_of(wanted.layout)) return kCostPerElement * element_count(stored_shape);
  return wanted.is_for_order_only || stored_shape == wanted.layout.dims() ? 0 : 1;
}

// Normalizing is fastest along rows. That is worth a reshape, but not a transpose.
std::int64_t running_cost(const Op& op, const Layout& frame) {
  const int last_dim = static_cast<int>(frame.dims().size()) - 1;
  const auto* softmax = op.get_if<Softmax>();
  const auto* norm = op.get_if<LayerNorm>();
  const bool is_strided = (softmax != nullptr && softmax->axis != last_dim) ||
                          (norm != nullptr && std::ranges::count(norm->axes, last_dim) == 0);
  return is_strided ? 2 : 0;
}

// Nothing if the node cannot run in this frame.
std::optional<std::int64_t> cost_of_frame(const Node& node, std::span<const Placement> inputs,
                                          const std::optional<Wish>& wish, const Layout& frame) {
  const std::optional<Op> op = operator_in_frame(node, frame);
  if (!op || frame.dims().size() > std::max(kMaxFrameRank, frame_shape(node).size())) return {};

  std::int64_t cost = running_cost(*op, frame);
  for (const auto& [stored, layout] : inputs) {
    const std::optional<Layout> wanted = frame.resized(layout.shape());
    if (!wanted) return std::nullopt;
    if (stored->constant() == nullptr) cost += rearranging_cost(stored->shape(), layout, {*wanted});
  }
  const Layout result = result_layout(node, frame);
  return cost + (wish ? rearranging_cost(result.dims(), result, *wish) : 0);
}

}  // namespace

Layout cheapest_frame(const Node& node, std::span<const Placement> inputs,
                      const std::optional<Wish>& wish, bool follows_layer) {
  Layout best;
  std::int64_t lowest = INT64_MAX;
  for (const Layout& frame : candidate_frames(node, inputs, wish, follows_layer)) {
    const std::optional<std::int64_t> cost = cost_of_frame(node, inputs, wish, frame);
    if (!cost || *cost >= lowest) continue;
    best = frame;
    lowest = *cost;
  }
  return best;
}

}  // namespace strop::passes
