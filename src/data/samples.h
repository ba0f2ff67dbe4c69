#pragma once

// Reads a file or a folder of any kind as the calls of one port.

#include <cstdint>
#include <string>
#include <vector>

#include "data/reading.h"
#include "data/source.h"

namespace strop::data {

struct SampleFile {
  std::string path;
  std::int64_t items = 0;
};

struct Samples {
  /// The calls, or the entries of their batches, whichever the data has one of for each sample.
  std::int64_t items() const;

  /// The calls on a new first axis: reals, or integers in the port's type. With `is_as_given` it is
  /// the user's own array instead, whose shape and type are yet to be checked.
  Tensor values;
  bool is_as_given = false;
  std::string name;               ///< For messages: the source, with the key that was chosen.
  std::vector<SampleFile> files;  ///< Those of a folder, or the one file. Empty for an array.
  bool is_folder = false;
  bool are_frames = false;  ///< The files are images or arrays of one item each, in no subfolders.
  std::vector<std::string> labels;  ///< One for each item, from subfolders or a column; or none.
  std::vector<std::string> subfolders;
  DataReport report;
};

/// Errors name the file.
Samples read_samples(const Source& source, const Port& port, const Options& options);

/// The same for a file's bytes.
Samples samples_in(std::string_view file, const Source& source, const Port& port,
                   const Options& options);

}  // namespace strop::data
