#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace strop::cpu {

/// The times that steps took on one CPU, kept in a text file. Trouble with the file only warns,
/// since all that it holds can be measured again.
class TuningCache {
 public:
  /// Reads `cpu`'s file in `folder`. With no folder, nothing is kept.
  TuningCache(const std::filesystem::path& folder, std::string cpu);

  std::optional<double> find(const std::string& step) const;

  /// `step` is one line.
  void add(const std::string& step, double nanoseconds);

  /// Writes what was added, beside what other processes have written meanwhile.
  void save() const;

  const std::filesystem::path& path() const { return path_; }

 private:
  using Times = std::map<std::string, double>;

  /// Throws if the file is there but of no use.
  Times read() const;

  std::string cpu_;
  std::filesystem::path path_;
  Times times_;
  bool has_news_ = false;
};

/// strop/tuning in the user's cache folder. Empty if there is none.
std::filesystem::path default_tuning_folder();

}  // namespace strop::cpu
