#include "data/options.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "data/reading.h"
#include "support/encoding.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/spelling.h"
#include "support/text.h"

namespace strop::data {
namespace {

std::vector<std::string> items_in(std::string_view text) {
  std::vector<std::string> items;
  if (text.empty()) return items;
  // A backslash keeps a comma inside a name.
  for (const std::string_view part : split(text, ',')) {
    if (!items.empty() && items.back().ends_with('\\')) {
      items.back().back() = ',';
      items.back() += part;
    } else {
      items.emplace_back(trim(part));
    }
  }
  return items;
}

std::vector<double> numbers_in(std::string_view flag, std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& item : items_in(text)) {
    const std::optional<double> number = parse_number(item);
    require(number.has_value(), "{} {}: '{}' is not a number. Write it like 0.5, or 0.4,0.5,0.6",
            flag, printable(text), printable(item));
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<Range> range_in(std::string_view text) {
  if (text.empty() || text == "raw") return std::nullopt;
  const std::vector<std::string> ends = items_in(text);
  const std::optional<double> low = parse_number(ends.front());
  const std::optional<double> high = parse_number(ends.back());
  require(ends.size() == 2 && low && high && *low != *high,
          "--range {}: write it like 0,1 or -1,1, or as raw", printable(text));
  return Range{*low, *high};
}

std::optional<Resizing> resizing_in(std::string_view text) {
  constexpr std::int64_t kLongestSide = 1 << 13;
  if (text.empty()) return std::nullopt;
  if (text == "stretch") return Resizing{Resizing::Kind::Stretch};
  if (text == "crop") return Resizing{Resizing::Kind::Crop};
  if (text == "pad") return Resizing{Resizing::Kind::Pad};
  const std::int64_t side = parse_count(text).value_or(0);
  require(side > 0 && side <= kLongestSide,
          "--resize {}: choose from stretch, crop, pad, or a shorter side of 1 to {} pixels. The "
          "final size is the input's",
          printable(text), kLongestSide);
  return Resizing{Resizing::Kind::ShorterSide, side};
}

std::vector<std::string> lines_in_file(const std::string& path) {
  std::string text(MappedFile(path).text());
  with_context(path, [&] { apply_byte_order_mark(text); });
  std::vector<std::string> lines;
  for (const std::string_view line : lines_of(text)) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return lines;
}

void set_classes(Options& options, const std::string& text) {
  std::error_code ignored;
  if (text.empty()) return;
  const bool is_file = std::filesystem::is_regular_file(text, ignored);
  if (is_file) options.other_files.push_back(text);
  options.classes = is_file ? lines_in_file(text) : items_in(text);
  require(options.classes.size() > 1,
          "--classes {}: give two or more names, as in no,yes, or a file with one on each line",
          printable(text));
}

void require_known(const std::string& name, const std::string& text) {
  const auto flag = std::ranges::find(all_flags(), name, &Flag::name);
  require(flag != all_flags().end(), "there is no option {}", printable(name));
  if (text.empty() || flag->choices.empty() || std::ranges::count(flag->choices, text) > 0) return;
  fail("{}: there is no '{}'. {}", name, printable(text), choose_from(flag->choices, text));
}

}  // namespace

std::span<const Flag> all_flags() {
  static const std::vector<Flag> flags = {
      {"--range", "LOW,HIGH", "Map black and white, or a sound's full scale, to these; or raw",
       "images, sound, and arrays of uint8 or int16. Scale other numbers with --mean and --std"},
      {"--mean", "M[,M...]", "Then subtract this, or one for each channel or column",
       "what goes into the model, but for arrays that are ready for it"},
      {"--std", "S[,S...]", "Then divide by this",
       "what goes into the model, but for arrays that are ready for it"},
      {"--numbers",
       "KIND",
       "For a quantized input: whether the data is real values or its integers",
       "images, sound and tables for a quantized input or output",
       {"real", "stored"}},
      {"--layout",
       "LAYOUT",
       "Where the input has its channels, if its shape does not tell",
       "images, sound, and tables of time steps",
       {"channels-first", "channels-last"}},
      {"--channels", "ORDER", "Of images, rgb (default) or bgr; of sound, mix or some, as in 1,2",
       "images and sound"},
      {"--resize", "HOW",
       "Fit images to the input: stretch, crop, pad, or a shorter side N and then crop", "images"},
      {"--interpolation",
       "FILTER",
       "For --resize, as in Pillow (default bilinear)",
       "images under --resize",
       {"bilinear", "bicubic", "nearest"}},
      {"--hop", "N", "Start a call every N steps of a recording (default: the input's length)",
       "recordings that are cut into calls: sound, tables of time steps, and long arrays"},
      {"--remainder",
       "WHAT",
       "A recording's end that fills no call: drop it (default), or pad it with zeros",
       "recordings that are cut into calls",
       {"drop", "pad"}},
      {"--sample-rate", "HZ",
       "The rate that WAV files must have; for bench --stream, the steps of time in a second",
       "WAV files"},
      {"--columns", "LIST", "A table's columns to take, in this order: ax,ay,az or 2-4", "tables"},
      {"--drop-columns", "LIST", "A table's columns to leave out", "tables"},
      {"--rows",
       "KIND",
       "What a table's rows are, if the input's shape does not tell",
       "tables",
       {"samples", "steps"}},
      {"--header",
       "ANSWER",
       "Whether a table's first row names its columns, if that cannot be told",
       "tables",
       {"yes", "no"}},
      {"--decimal",
       "MARK",
       "A table's decimal mark, if that cannot be told",
       "tables",
       {"point", "comma"}},
      {"--label-column", "NAME", "The column of a table that holds the labels", "tables"},
      {"--classes", "LIST", "The classes' names in the model's order, or a file of them",
       "the labels and the answers of `strop eval`"},
  };
  return flags;
}

Options Options::parse(const Settings& settings) {
  for (const auto& [name, text] : settings) require_known(name, text);
  const auto text_of = [&](const std::string& flag) {
    const auto found = settings.find(flag);
    return found == settings.end() ? std::string() : found->second;
  };
  const auto is = [&](const std::string& flag, std::string_view choice) {
    return text_of(flag).empty() ? std::nullopt : std::optional(text_of(flag) == choice);
  };

  Options options = {.range = range_in(text_of("--range")),
                     .keeps_raw_range = text_of("--range") == "raw",
                     .mean = numbers_in("--mean", text_of("--mean")),
                     .deviation = numbers_in("--std", text_of("--std")),
                     .numbers_are_stored = is("--numbers", "stored"),
                     .channels = text_of("--channels"),
                     .resizing = resizing_in(text_of("--resize")),
                     .pads_remainder = text_of("--remainder") == "pad",
                     .columns = items_in(text_of("--columns")),
                     .dropped_columns = items_in(text_of("--drop-columns")),
                     .rows_are_steps = is("--rows", "steps"),
                     .has_header = is("--header", "yes"),
                     .label_column = text_of("--label-column")};
  require(std::ranges::count(options.deviation, 0.0) == 0, "--std divides, so it cannot be 0");
  if (const auto is_first = is("--layout", "channels-first")) {
    options.layout = *is_first ? Layout::ChannelsFirst : Layout::ChannelsLast;
  }
  if (const auto is_comma = is("--decimal", "comma")) {
    options.decimal_mark = *is_comma ? DecimalMark::Comma : DecimalMark::Point;
  }
  if (text_of("--interpolation") == "bicubic") options.interpolation = Interpolation::Bicubic;
  if (text_of("--interpolation") == "nearest") options.interpolation = Interpolation::Nearest;
  if (const std::string hop = text_of("--hop"); !hop.empty()) {
    options.hop = parse_count(hop).value_or(0);
    require(*options.hop > 0, "--hop {}: give a whole number of steps, from 1 on", printable(hop));
  }
  if (const std::string rate = text_of("--sample-rate"); !rate.empty()) {
    options.sample_rate = parse_number(rate).value_or(0);
    require(*options.sample_rate > 0, "--sample-rate must be a positive number");
  }
  set_classes(options, text_of("--classes"));
  return options;
}

void check_all_data(const Settings& settings, const DataReports& reports) {
  std::set<std::string> used;
  const DataReport* first_sound = nullptr;
  for (const DataReport& report : reports) {
    used.insert(report.options_used.begin(), report.options_used.end());
    for (const DataReport& earlier : std::span(reports.data(), &report)) {
      if (earlier.port != report.port) continue;
      with_context(report.path, [&] { require_same_order(report.columns, earlier.columns); });
    }
    // A model may give sound at another rate than it takes.
    if (!report.sample_rate || report.flag == "--expect") continue;
    if (first_sound == nullptr) first_sound = &report;
    require(report.sample_rate == first_sound->sample_rate,
            "{}: its rate is {} Hz, but that of {} is {} Hz. strop does not resample: convert one "
            "of them to the rate that the model was trained on",
            report.path, *report.sample_rate, first_sound->path,
            first_sound->sample_rate.value_or(0));
  }
  for (const Flag& flag : all_flags()) {
    const auto given = settings.find(flag.name);
    require(given == settings.end() || given->second.empty() || used.contains(flag.name),
            "{} has no effect on this data, so leave it out. It applies to {}", flag.name,
            flag.applies_to);
  }
}

}  // namespace strop::data
