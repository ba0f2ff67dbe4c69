#include "cpu/providers/sharing_judge.h"

#include <algorithm>

namespace strop::cpu {

void SharingJudge::record(Duration time) {
  constexpr std::chrono::microseconds kTimeToWake(300);
  constexpr int kMostPatience = 64;
  recent_[runs_++ % kRunsCompared] = time;
  spent_ += time;
  if (runs_ < kRunsCompared || spent_ < length_) return;

  if (!is_trial_) {
    to_beat_ = recent_median();
    shares_ = !shares_;
    return begin_spell(true, kTimeToWake);
  }
  // One hiccup can decide a trial, so a change of mind is soon put to the test again.
  const bool is_confirmed = recent_median() >= to_beat_;
  if (is_confirmed) shares_ = !shares_;
  patience_ = is_confirmed ? std::min(2 * patience_, kMostPatience) : 1;
  // By the median, so that one stalled run does not put off the next trial.
  const Duration trial = std::max<Duration>(kTimeToWake, recent_median() * kRunsCompared);
  begin_spell(false, trial * patience_);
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
