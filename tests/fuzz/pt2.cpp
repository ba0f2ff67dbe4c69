// An input is either a .pt2 file or a bundle of its entries, so that most mutants are whole
// archives.

#include "formats/pt2/reader.h"
#include "fuzz/bundle.h"
#include "fuzz/fuzzer.h"
#include "fuzz/model.h"
#include "fuzz/text.h"

namespace strop::fuzz {
namespace {

std::string little_endian(size_t number, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

// Entries are stored as they are, with the zero that stands for no checksum.
std::string zipped(const std::vector<Member>& members) {
  std::string entries;
  std::string directory;
  for (const auto& [name, contents] : members) {
    const std::string size = little_endian(contents.size(), 4);
    const std::string description =
        std::string(16, 0) + size + size + little_endian(name.size(), 4);
    directory +=
        "PK\1\2" + description + std::string(10, 0) + little_endian(entries.size(), 4) + name;
    entries += "PK\3\4" + description.substr(2) + name + contents;
  }
  const std::string count = little_endian(members.size(), 2);
  return entries + directory + "PK\5\6" + std::string(4, 0) + count + count +
         little_endian(directory.size(), 4) + little_endian(entries.size(), 4) + std::string(2, 0);
}

void read_pt2(std::string_view input) {
  const std::vector<Member> members = members_of(input);
  exercise_model(members.empty() ? input : zipped(members));
}

void mutate_entry(std::string& entry, Chance& chance) {
  static const std::vector<std::string> kOperators = formats::pt2::operator_names();
  constexpr std::string_view kAten = "torch.ops.aten.";
  if (!entry.starts_with('{')) return mutate_bytes(entry);
  const size_t found = entry.find(kAten, chance.below(entry.size()));
  if (found == std::string::npos || !chance.one_in(6)) return mutate_text(entry, chance);
  const size_t start = found + kAten.size();
  entry.replace(start, entry.find('.', start) - start,
                chance.among(kOperators) + (chance.one_in(8) ? "_" : ""));
}

void mutate_pt2(std::string& input, Chance& chance) { mutate_bundle(input, mutate_entry, chance); }

}  // namespace

Fuzzer pt2_fuzzer() { return {"pt2", read_pt2, mutate_pt2}; }

}  // namespace strop::fuzz
