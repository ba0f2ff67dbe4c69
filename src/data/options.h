#pragma once

// The flags that say how data becomes a model's input: as users spell them, and checked.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/data_report.h"

namespace strop::data {

/// A row of the one table that the command line and Python both read.
struct Flag {
  std::string name;
  std::string value_name;
  std::string help;
  std::string applies_to;  ///< Completes "It applies to".
  std::vector<std::string> choices;
};

std::span<const Flag> all_flags();

/// Each flag's text by its name. One that is empty was not given.
using Settings = std::map<std::string, std::string>;

struct Range {
  double low = 0;
  double high = 0;
};

enum class Layout { ChannelsFirst, ChannelsLast };
enum class Interpolation { Bilinear, Bicubic, Nearest };
enum class DecimalMark { Point, Comma };

struct Resizing {
  enum class Kind { Stretch, Crop, Pad, ShorterSide };

  Kind kind = Kind::Stretch;
  std::int64_t shorter_side = 0;
};

struct Options {
  /// Fails on a value that is malformed.
  static Options parse(const Settings& settings);

  std::optional<Range> range;
  bool keeps_raw_range = false;
  std::vector<double> mean;
  std::vector<double> deviation;
  std::optional<bool> numbers_are_stored;
  std::optional<Layout> layout;
  std::string channels;

  std::optional<Resizing> resizing;
  Interpolation interpolation = Interpolation::Bilinear;

  std::optional<std::int64_t> hop;
  bool pads_remainder = false;
  std::optional<double> sample_rate;

  std::vector<std::string> columns;
  std::vector<std::string> dropped_columns;
  std::optional<bool> rows_are_steps;
  std::optional<bool> has_header;
  std::optional<DecimalMark> decimal_mark;

  std::string label_column;
  std::vector<std::string> classes;

  // What the job adds.
  bool wants_labels = false;
  bool has_labels_apart = false;         ///< In a file or an array of their own.
  std::vector<std::string> other_files;  ///< Of classes or labels: in a folder they are no samples.
};

/// For when all of a job's data is read. Fails on a flag that had no say in any of it, on
/// recordings whose rates differ, and on tables whose columns differ in order.
void check_all_data(const Settings& settings, const DataReports& reports);

}  // namespace strop::data
