#include "cpu/candidates.h"

#include <algorithm>
#include <unordered_set>

#include "cpu/exactness.h"
#include "ir/logits.h"
#include "ir/ops/conversion.h"
#include "support/error.h"

namespace strop::cpu {
namespace {

std::string qualified_name(const Provider& provider, const std::string& implementation) {
  return fmt::format("{}/{}", provider.name(), implementation);
}

size_t rank_of(const Candidate& candidate, const std::vector<std::string>& preferences) {
  const auto match = std::ranges::find_if(preferences, [&](const std::string& preference) {
    return preference == candidate.provider->name() || preference == candidate.name();
  });
  return match - preferences.begin();
}

bool hides_any(const Offer& offer, const std::unordered_set<const Value*>& values) {
  return std::any_of(offer.nodes.begin(), offer.nodes.end() - 1,
                     [&](const Node* node) { return values.contains(&node->output()); });
}

// Verification reads the logits, so they must reach memory.
std::unordered_set<const Value*> values_to_keep(const Graph& graph) {
  const std::vector<Value*> logits = final_logits(graph);
  return {logits.begin(), logits.end()};
}

// An offer's inner results feed only its last node, so that node speaks for all of them.
bool risks_other_bytes(const Offer& offer, const std::unordered_set<const Node*>& exact_nodes) {
  return !offer.is_exact && exact_nodes.contains(offer.nodes.back());
}

// A float kernel declares nothing by itself, since its rounding shows only once it is quantized.
void declare_float_rounding(Offer& offer) {
  const Node& last = *offer.nodes.back();
  if (!offer.deviation.is_none() || !last.output().type().is_real() || last.is<Dequantize>())
    return;
  offer.deviation.note =
      "Preferred float kernels round in their own way before a quantization, which may then be "
      "off by 1. Without --prefer, the host gives the reference's bytes.";
}

}  // namespace

std::string Candidate::name() const {
  return is_view() ? "view" : qualified_name(*provider, offer.implementation);
}

Candidates collect_candidates(const Graph& graph, const Providers& providers,
                              const HostOptions& options) {
  const std::unordered_set<const Value*> kept = values_to_keep(graph);
  const std::unordered_set<const Node*> exact_nodes = nodes_that_must_be_exact(graph);
  Candidates candidates;
  for (const Node* node : graph.nodes()) {
    if (node->access().pattern == Access::Pattern::View && node->input(0).constant() == nullptr) {
      candidates.offered.push_back({.offer = {.nodes = {node}}});
      continue;
    }
    const Settings settings = {
        .threads = options.threads,
        .goal = options.goal,
        .precision = options.precision,
        .takes_only_exact = options.prefer.empty() && exact_nodes.contains(node)};
    for (const auto& provider : providers) {
      Response response = provider->consider(*node, settings);
      for (Offer& offer : response.offers) {
        if (hides_any(offer, kept)) continue;
        Candidate candidate = {provider.get(), std::move(offer)};
        candidate.rank = rank_of(candidate, options.prefer);
        if (risks_other_bytes(candidate.offer, exact_nodes)) {
          if (candidate.rank == options.prefer.size()) {
            candidates.withheld.push_back(std::move(candidate));
            continue;
          }
          declare_float_rounding(candidate.offer);
        }
        candidates.offered.push_back(std::move(candidate));
      }
      for (Refusal& refusal : response.refusals) {
        candidates.declined.push_back(
            {node, qualified_name(*provider, refusal.implementation), std::move(refusal.reason)});
      }
    }
  }
  return candidates;
}

}  // namespace strop::cpu
