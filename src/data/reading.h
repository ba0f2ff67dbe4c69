#pragma once

// What the reader of each kind of data is given, and what it gives back.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/options.h"
#include "ir/tensor.h"
#include "results/data_report.h"

namespace strop::data {

/// The model's input that data is read for, or the output that it is expected of.
struct Port {
  /// A streamed model takes a whole signal, of any length that its calls divide.
  struct Signal {
    int axis = 0;
    std::int64_t steps_per_call = 1;
  };

  /// For messages: "the input 'x' [1,480]".
  std::string text() const;

  std::string name;
  std::string other_name;  ///< That of its tensor, where a signature names it.
  TensorType type;
  size_t position = 0;
  std::vector<std::string> all_names;  ///< Of the model's inputs, or of its outputs.
  bool is_output = false;
  bool shares_its_source = false;  ///< One archive or table is given for all of them.
  std::optional<Signal> signal;
  std::vector<std::string> classes;  ///< The names that the model gives its classes, if any.
};

/// What one file holds for a port: whole items, each a call or one entry of a call's batch.
struct Piece {
  Tensor values;  ///< Reals, or integers in the port's type. Its shape is [items, elements].
  std::vector<std::string> labels;  ///< One for each item, or none.
  std::optional<Shape> call_shape;  ///< For a whole signal, whose length the port leaves open.

  std::int64_t items() const { return values.shape().front(); }
};

/// Gathers what is done to each file into one report.
class Journal {
 public:
  /// Once for each file that the step is done to.
  void note(const std::string& step);

  /// Adds to a total over all files, as in "steps dropped: 12".
  void count(const std::string& what, std::int64_t amount);

  void use(const std::string& flag) { report_.options_used.insert(flag); }

  /// Fails if an earlier file had another.
  void set_sample_rate(int rate, const std::string& file);

  /// The names of the columns that were taken. Fails if an earlier file had them in another order.
  void set_columns(std::vector<std::string> names);

  DataReport report(std::int64_t files) const;

 private:
  struct Entry {
    std::string text;
    bool is_total = false;
    std::int64_t amount = 0;
  };

  Entry& entry(const std::string& text);

  DataReport report_;
  std::string first_sound_;
  std::vector<Entry> entries_;
};

struct Reading {
  const Port& port;
  const Options& options;
  Journal& journal;
};

/// Fails if they are the same names in another order, which would swap the model's features.
void require_same_order(const std::vector<std::string>& columns,
                        const std::vector<std::string>& earlier);

Shape without_ones(Shape shape);

/// Fails if so many `items` of so many `elements` are past the limit.
void require_room_for(std::int64_t items, std::int64_t elements);

/// "a, b, c", with "…" for the middle of a long list.
std::string listed(std::vector<std::string> names);

}  // namespace strop::data
