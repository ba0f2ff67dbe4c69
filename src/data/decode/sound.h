#pragma once

// WAV files, through libsndfile.

#include <cstdint>
#include <string_view>
#include <vector>

namespace strop::data {

struct Sound {
  int rate = 0;
  std::int64_t channels = 0;
  int bits = 0;                 ///< Of the file's integers. Zero if it holds floats.
  std::vector<double> samples;  ///< Interleaved, with a full scale of -1 to 1.
};

bool starts_as_wav(std::string_view file);

Sound decode_wav(std::string_view file);

}  // namespace strop::data
