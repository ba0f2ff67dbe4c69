#include "formats/npy/npy.h"

#include "fuzz/fuzzer.h"
#include "fuzz/text.h"

namespace strop::fuzz {
namespace {

void read_and_write_npy(std::string_view input) {
  const Tensor array = formats::decode_npy(input);
  if (formats::decode_npy(formats::encode_npy(array)) != array) {
    report_finding("the array changes on being written and read");
  }
}

// Keeps the header's length right, as version 1 stores it.
void mutate_npy_header(std::string& input, Chance& chance) {
  constexpr size_t kLengthAt = 8;
  constexpr size_t kHeaderAt = 10;
  const size_t end = input.find('\n', kHeaderAt);
  if (end == std::string::npos || chance.one_in(3)) return mutate_bytes(input);
  std::string header = input.substr(kHeaderAt, end + 1 - kHeaderAt);
  mutate_text(header, chance);
  input[kLengthAt] = static_cast<char>(header.size());
  input[kLengthAt + 1] = static_cast<char>(header.size() >> 8);
  input.replace(kHeaderAt, end + 1 - kHeaderAt, header);
}

}  // namespace

Fuzzer npy_fuzzer() { return {"npy", read_and_write_npy, mutate_npy_header}; }

}  // namespace strop::fuzz
