#include "cpu/selection.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "support/error.h"
#include "support/text.h"

namespace strop::cpu {
namespace {

// Preference comes first; time only breaks its ties.
struct Score {
  std::int64_t ranks = 0;
  double cost_ns = 0;

  auto operator<=>(const Score&) const = default;
};

struct Cover {
  const Candidate* last = nullptr;
  Score score;
};

using Covers = std::unordered_map<const Node*, Cover>;

bool feeds_one_node(const Node& node) {
  return node.outputs().size() == 1 && node.output().sole_consumer() != nullptr;
}

// The score of `candidate` together with the best covers of the subtrees that feed it.
Score score_with_subtrees(const Candidate& candidate, const Covers& covers) {
  const Nodes& nodes = candidate.offer.nodes;
  Score score = {static_cast<std::int64_t>(candidate.rank * nodes.size()), candidate.offer.cost_ns};
  // A node whose result has several uses is the root of a tree of its own, and so is paid for
  // elsewhere. An offer that includes it earns that back.
  for (const Node* node : std::span(nodes).first(nodes.size() - 1)) {
    if (feeds_one_node(*node)) continue;
    score.ranks -= covers.at(node).score.ranks;
    score.cost_ns -= covers.at(node).score.cost_ns;
  }
  for (const Value* input : outside_inputs(candidate.offer.nodes)) {
    const Node* producer = input->producer();
    if (producer == nullptr || !feeds_one_node(*producer)) continue;
    score.ranks += covers.at(producer).score.ranks;
    score.cost_ns += covers.at(producer).score.cost_ns;
  }
  return score;
}

// " (xnnpack/subgraph: why; native/gemm: why)", or nothing.
std::string reasons_for_declining(const Node& node, const Candidates& candidates) {
  std::vector<std::string> reasons;
  for (const Declined& declined : candidates.declined) {
    if (declined.node == &node) reasons.push_back(declined.name + ": " + declined.reason);
  }
  return reasons.empty() ? "" : " (" + join(reasons, "; ") + ")";
}

// The results that have one use are the edges of a forest, and an offer swallows any other result
// only together with all its uses. So the best cover of each subtree follows from those before it.
Covers cover_subtrees(const Graph& graph, const Candidates& candidates) {
  std::unordered_map<const Node*, Choices> ending_at;
  for (const Candidate& candidate : candidates.offered) {
    ending_at[candidate.offer.nodes.back()].push_back(&candidate);
  }
  Covers covers;
  for (const Node* node : graph.nodes()) {
    Cover best;
    for (const Candidate* candidate : ending_at[node]) {
      const Score score = score_with_subtrees(*candidate, covers);
      if (best.last == nullptr || score < best.score) best = {candidate, score};
    }
    if (best.last == nullptr) {
      fail("no provider can run {}{}", describe(*node), reasons_for_declining(*node, candidates));
    }
    covers[node] = best;
  }
  return covers;
}

void require_preferred(const Choices& choices, const Candidates& candidates,
                       const HostOptions& options) {
  constexpr size_t kMaxListed = 20;
  std::vector<std::string> lines;
  std::int64_t misses = 0;
  for (const Candidate* choice : choices) {
    if (choice->rank < options.prefer.size()) continue;
    for (const Node* node : choice->offer.nodes) {
      ++misses;
      if (lines.size() == kMaxListed) continue;
      lines.push_back(describe(*node) + reasons_for_declining(*node, candidates));
    }
  }
  require(misses == 0,
          "--force: {} cannot run {}:\n  {}\nDrop --force, or add another provider with --prefer",
          join(options.prefer, " or "), counted(misses, "node"), join(lines, "\n  "));
}

}  // namespace

Choices select(const Graph& graph, const Candidates& candidates, const HostOptions& options) {
  const Covers covers = cover_subtrees(graph, candidates);
  std::vector<Node*> nodes = graph.nodes();
  std::ranges::reverse(nodes);

  Choices choices;
  std::unordered_set<const Node*> covered;
  for (const Node* node : nodes) {
    if (covered.contains(node)) continue;
    const Candidate* choice = covers.at(node).last;
    covered.insert(choice->offer.nodes.begin(), choice->offer.nodes.end());
    choices.push_back(choice);
  }
  std::ranges::reverse(choices);
  if (options.force) require_preferred(choices, candidates, options);
  return choices;
}

}  // namespace strop::cpu
