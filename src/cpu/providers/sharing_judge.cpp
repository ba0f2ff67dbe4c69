#include "cpu/providers/sharing_judge.h"

#include <algorithm>

namespace strop::cpu {

void SharingJudge::record(Duration time) {
  constexpr std::chrono::microseconds kTimeToWake(300);
  constexpr int kTrialsBetweenTrials = 50;
  recent_[runs_++ % kRunsCompared] = time;
  spent_ += time;
  if (runs_ < kRunsCompared || spent_ < length_) return;

  if (!is_trial_) {
    to_beat_ = recent_median();
    shares_ = !shares_;
    return begin_spell(true, kTimeToWake);
  }
  if (recent_median() >= to_beat_) shares_ = !shares_;
  // By the median, so that one stalled run does not put off the next trial.
  const Duration trial = std::max<Duration>(kTimeToWake, recent_median() * kRunsCompared);
  begin_spell(false, trial * kTrialsBetweenTrials);
}

void SharingJudge::begin_spell(bool is_trial, Duration length) {
  is_trial_ = is_trial;
  length_ = length;
  spent_ = {};
  runs_ = 0;
}

SharingJudge::Duration SharingJudge::recent_median() const {
  auto sorted = recent_;
  std::ranges::sort(sorted);
  return sorted[kRunsCompared / 2];
}

}  // namespace strop::cpu
