#include "cpu/tuning.h"

#include <algorithm>
#include <map>
#include <utility>

#include "cpu/trial.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace strop::cpu {
namespace {

// All that a step's time depends on, and no names, so that equal layers share one measurement.
// The estimate tells an implementation's variants apart, and changes when its kernel does.
std::string tuning_key(const Candidate& candidate, const HostOptions& options) {
  std::string key =
      fmt::format("{} threads {} goal {} estimate {:.6g}", candidate.name(), options.threads,
                  static_cast<int>(options.goal), candidate.offer.cost_ns);
  for (const Node* node : candidate.offer.nodes) {
    key += fmt::format(" | {} {}", node->op().name(), node->op().attributes());
    for (const Value* input : node->inputs()) {
      key += fmt::format(" {}{}{}", input->constant() != nullptr ? "const " : "",
                         name_of(input->dtype()), to_string(input->shape()));
    }
  }
  return printable(key);
}

// The best of several runs, since whatever else the machine does can only add time.
double time_alone(const Offer& offer, int threads) {
  constexpr int kFewestRuns = 4;
  constexpr std::chrono::milliseconds kLeastTime(2);
  Resources resources(threads);
  Trial trial(offer, resources);
  Clock::duration best = Clock::duration::max();
  const Clock::time_point deadline = Clock::now() + kLeastTime;
  for (int run = 0; run < kFewestRuns || Clock::now() < deadline; ++run) {
    const Clock::time_point start = Clock::now();
    trial.run();
    best = std::min(best, Clock::now() - start);
  }
  return std::chrono::duration<double, std::nano>(best).count();
}

std::vector<Candidate*> worth_timing(Candidates& candidates) {
  constexpr double kHopelessFactor = 10;
  constexpr double kQuickNs = 50'000;
  std::map<Nodes, double> cheapest;
  for (const Candidate& candidate : candidates.offered) {
    const Offer& offer = candidate.offer;
    double& cost = cheapest.emplace(offer.nodes, offer.cost_ns).first->second;
    cost = std::min(cost, offer.cost_ns);
  }
  std::vector<Candidate*> worthy;
  for (Candidate& candidate : candidates.offered) {
    const double limit = std::max(kQuickNs, kHopelessFactor * cheapest.at(candidate.offer.nodes));
    if (!candidate.is_view() && candidate.offer.cost_ns <= limit) worthy.push_back(&candidate);
  }
  return worthy;
}

}  // namespace

void tune(Candidates& candidates, const HostOptions& options, TuningCache& cache) {
  const std::vector<Candidate*> worthy = worth_timing(candidates);
  for (size_t i = 0; i < worthy.size(); ++i) {
    show_progress("Tuning", i, worthy.size());
    Candidate& candidate = *worthy[i];
    const std::string key = tuning_key(candidate, options);
    std::optional<double> time = cache.find(key);
    if (!time) {
      time = time_alone(candidate.offer, options.threads);
      cache.add(key, *time);
    }
    candidate.estimate_ns = std::exchange(candidate.offer.cost_ns, *time);
  }
}

}  // namespace strop::cpu
