#pragma once

#include <array>
#include <chrono>
#include <cstddef>

namespace strop::cpu {

/// Finds out by trying whether helper threads make a short run faster. No estimate can tell, since
/// it depends on how far apart the cores are, on what else they do, and on whether the helpers fall
/// asleep between runs.
class SharingJudge {
 public:
  using Duration = std::chrono::nanoseconds;

  /// Whether the next run should use the helpers.
  bool shares() const { return shares_; }

  /// Takes the time of the run that followed `shares`.
  void record(Duration time);

 private:
  static constexpr size_t kRunsCompared = 5;

  void begin_spell(bool is_trial, Duration length);
  Duration recent_median() const;

  bool shares_ = false;
  bool is_trial_ = false;
  int patience_ = 1;   ///< The time between two trials, as a multiple of one trial.
  Duration length_{};  ///< Of this spell of runs in one way.
  Duration spent_{};
  size_t runs_ = 0;
  std::array<Duration, kRunsCompared> recent_{};
  Duration to_beat_{};
};

}  // namespace strop::cpu
