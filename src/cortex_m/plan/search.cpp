#include "cortex_m/plan/search.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "cortex_m/plan/estimate.h"

namespace strop::cortex_m {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();
constexpr double kInfeasible = std::numeric_limits<double>::infinity();

// A goal minimizes the product of the three costs, each to this power. So `balanced` pays up to 7%
// more cycles to halve RAM, and 23% to halve flash.
struct Preference {
  Goal goal;
  std::string_view name;
  double cycles;
  double ram;
  double flash;

  double score(const TradeOff& cost) const {
    return cycles * std::log(cost.estimated_cycles) + ram * std::log(cost.ram_bytes) +
           flash * std::log(cost.flash_bytes);
  }
};

constexpr std::array<Preference, 4> kPreferences = {{
    {Goal::Balanced, "balanced", 1, 0.1, 0.3},
    {Goal::Speed, "speed", 1, 0.001, 0.001},
    {Goal::Ram, "ram", 0.05, 1, 0.005},
    {Goal::Flash, "flash", 0.1, 0.01, 1},
}};

struct Plan {
  std::vector<PlannedStep> steps;
  TradeOff cost;
  std::int64_t peak_bytes = 0;  // Of the arena, were it laid out without gaps.
};

class Search {
 public:
  Search(const Network& network, std::span<const Segment> segments)
      : network_(network), segments_(segments) {}

  // Finds the cheapest plan under an arena limit, where a byte of flash costs `byte_price` cycles.
  // Returns its peak, or nothing if there is no such plan.
  std::optional<std::int64_t> solve(std::int64_t arena_limit, double byte_price) {
    std::vector<double> cost_before(network_.layers.size() + 1, kInfeasible);
    std::vector<PlannedStep> step_ending_at(network_.layers.size());
    cost_before[0] = 0;
    PlannedStep step;
    for (const Segment& segment : segments_) {
      const double cost =
          cost_before[segment.first] + choose_kernels(segment, arena_limit, byte_price, step);
      if (cost >= cost_before[segment.last + 1]) continue;
      cost_before[segment.last + 1] = cost;
      step_ending_at[segment.last] = step;
    }
    if (cost_before.back() == kInfeasible) return std::nullopt;

    std::vector<PlannedStep> steps;
    for (int end = network_.layer_count(); end > 0; end = steps.back().segment->first) {
      steps.push_back(step_ending_at[end - 1]);
    }
    std::ranges::reverse(steps);
    return keep(std::move(steps)).peak_bytes;
  }

  // Lowers the limit step by step from `arena_limit`, and ends with the least arena of all.
  void descend(std::int64_t arena_limit, double byte_price) {
    constexpr double kShrink = 0.92;
    const std::int64_t least = least_arena_bytes();
    while (arena_limit > least) {
      const auto peak = static_cast<double>(solve(arena_limit, byte_price).value_or(0));
      arena_limit = static_cast<std::int64_t>(kShrink * peak);
    }
    solve(least, byte_price);
  }

  std::vector<Plan>& plans() { return plans_; }

 private:
  const Kernel& kernel_of(const Segment& segment, size_t slot, int candidate) const {
    return network_.layers[segment.first + slot].candidates[candidate].kernel;
  }

  // Fills in `step`, and returns its cost.
  double choose_kernels(const Segment& segment, std::int64_t arena_limit, double byte_price,
                        PlannedStep& step) const {
    const auto price = [&](std::int64_t cycles, std::int64_t flash_bytes) {
      return static_cast<double>(cycles) + byte_price * static_cast<double>(flash_bytes);
    };
    step.segment = &segment;
    step.candidates.clear();
    step.cycles = segment.cycles;
    step.flash_bytes = segment.flash_bytes;
    step.arena_bytes = 0;
    for (size_t index = 0; index < segment.slots.size(); ++index) {
      const Slot& slot = segment.slots[index];
      const auto cycles_of = [&](const Kernel& kernel) {
        return kernel.cycles + (slot.calls - 1) * kernel.call_cycles;
      };
      const auto cost_of = [&](int candidate) {
        const Kernel& kernel = kernel_of(segment, index, candidate);
        const bool fits = slot.arena_bytes + kernel.scratch_bytes <= arena_limit;
        return fits ? price(cycles_of(kernel), kernel.flash_bytes) : kInfeasible;
      };
      const int best = *std::ranges::min_element(slot.candidates, {}, cost_of);
      if (cost_of(best) == kInfeasible) return kInfeasible;

      const Kernel& kernel = kernel_of(segment, index, best);
      step.candidates.push_back(best);
      step.cycles += cycles_of(kernel);
      step.flash_bytes += kernel.flash_bytes;
      step.arena_bytes = std::max(step.arena_bytes, slot.arena_bytes + kernel.scratch_bytes);
    }
    return price(step.cycles, step.flash_bytes);
  }

  std::int64_t least_arena_bytes() const {
    std::vector<std::int64_t> least_before(network_.layers.size() + 1, kUnlimited);
    least_before[0] = 0;
    for (const Segment& segment : segments_) {
      std::int64_t peak = least_before[segment.first];
      for (size_t slot = 0; slot < segment.slots.size(); ++slot) {
        std::int64_t scratch = kUnlimited;
        for (const int candidate : segment.slots[slot].candidates) {
          scratch = std::min(scratch, kernel_of(segment, slot, candidate).scratch_bytes);
        }
        peak = std::max(peak, segment.slots[slot].arena_bytes + scratch);
      }
      least_before[segment.last + 1] = std::min(least_before[segment.last + 1], peak);
    }
    return least_before.back();
  }

  const Plan& keep(std::vector<PlannedStep> steps) {
    const auto known = std::ranges::find(plans_, steps, &Plan::steps);
    if (known != plans_.end()) return *known;
    Plan plan = {.cost = estimate(network_, steps)};
    for (const PlannedStep& step : steps)
      plan.peak_bytes = std::max(plan.peak_bytes, step.arena_bytes);
    plan.steps = std::move(steps);
    return plans_.emplace_back(std::move(plan));
  }

  const Network& network_;
  std::span<const Segment> segments_;
  std::vector<Plan> plans_;
};

std::vector<Plan> explore(const Network& network, std::span<const Segment> segments,
                          const Budget& budget) {
  Search search(network, segments);
  search.solve(kUnlimited, 0);
  const TradeOff fastest = search.plans().front().cost;
  const double even_price =
      static_cast<double>(fastest.estimated_cycles) / static_cast<double>(fastest.flash_bytes);

  std::vector<double> weights = {0.001, 0.15, 0.3, 10};
  if (budget.flash_bytes) weights.insert(weights.end(), {0.01, 0.03, 0.07, 1, 3, 1e6});
  for (const double weight : weights) {
    search.descend(kUnlimited, weight * even_price);
    if (budget.ram_bytes) search.descend(*budget.ram_bytes - kStackBytes, weight * even_price);
  }
  return std::move(search.plans());
}

// How many times over its limit the worst figure is, or 1 where all fit.
double excess(const TradeOff& cost, const Budget& budget, double clock_mhz) {
  const auto ratio = [](double used, auto limit) {
    return limit ? used / std::max(static_cast<double>(*limit), 1e-9) : 0;
  };
  const double milliseconds = static_cast<double>(cost.estimated_cycles) / clock_mhz / 1000;
  return std::max({1.0, ratio(cost.ram_bytes, budget.ram_bytes),
                   ratio(cost.flash_bytes, budget.flash_bytes),
                   ratio(milliseconds, budget.milliseconds)});
}

std::vector<TradeOff> worth_showing(const std::vector<Plan>& plans) {
  std::vector<TradeOff> costs;
  std::ranges::transform(plans, std::back_inserter(costs), &Plan::cost);
  std::ranges::stable_sort(costs, {}, [](const TradeOff& cost) {
    return std::pair(cost.ram_bytes, cost.estimated_cycles);
  });
  std::vector<TradeOff> shown;
  std::int64_t fastest = kUnlimited;
  for (const TradeOff& cost : costs) {
    if (cost.estimated_cycles < fastest || cost.chosen || !cost.label.empty())
      shown.push_back(cost);
    fastest = std::min(fastest, cost.estimated_cycles);
  }
  return shown;
}

}  // namespace

SearchResult search(const Network& network, std::span<const Segment> segments, Goal goal,
                    const Budget& budget, double clock_mhz) {
  std::vector<Plan> plans = explore(network, segments, budget);
  for (const Preference& preference : kPreferences) {
    const auto score = [&](const Plan& plan) { return preference.score(plan.cost); };
    std::string& label = std::ranges::min_element(plans, {}, score)->cost.label;
    label.append(label.empty() ? "" : ", ").append(preference.name);
  }

  if (goal == Goal::Balanced && (budget.ram_bytes || budget.flash_bytes)) goal = Goal::Speed;
  const Preference& preference = *std::ranges::find(kPreferences, goal, &Preference::goal);
  Plan& best = *std::ranges::min_element(plans, {}, [&](const Plan& plan) {
    return std::pair(excess(plan.cost, budget, clock_mhz), preference.score(plan.cost));
  });
  best.cost.chosen = true;
  return {best.steps, best.cost, worth_showing(plans)};
}

}  // namespace strop::cortex_m
