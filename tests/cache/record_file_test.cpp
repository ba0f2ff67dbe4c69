#include "cache/record_file.h"

#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <set>
#include <thread>

#include "cache/graph_record.h"
#include "support/mapped_file.h"
#include "support/temporary_directory.h"
#include "testing/random.h"

namespace strop::cache {
namespace {

constexpr Digest kKey = {1, 2};

struct Contents {
  std::map<std::string, std::set<int>> names;
  std::array<std::optional<double>, 2> numbers;
  bool flag = false;
  Tensors tensors;

  bool operator==(const Contents&) const = default;
};

class RecordFile : public testing::Test {
 protected:
  RecordFile() { write_record_file(path_, kKey, Writer().write(contents_)); }

  bool is_trusted(const std::string& bytes) const {
    std::filesystem::remove(path_);
    std::ofstream(path_, std::ios::binary) << bytes;
    return read_record_file(path_, kKey) != nullptr;
  }

  test::Random random_;
  Tensor twice_ = random_.floats({16});
  Contents contents_ = {{{"a", {1, 2}}, {"", {}}},
                        {std::nullopt, 0.5},
                        true,
                        {random_.floats({5}), twice_, twice_, random_.floats({0})}};
  TemporaryDirectory folder_;
  std::filesystem::path path_ = folder_.path() / "record";
};

TEST_F(RecordFile, GivesBackWhatWasWritten) {
  const auto record = read_record_file(path_, kKey);
  ASSERT_NE(record, nullptr);
  EXPECT_TRUE(Reader(*record).read<Contents>() == contents_);
  EXPECT_EQ(record->blobs.size(), 3);
  EXPECT_EQ(read_record_file(path_, {1, 3}), nullptr);
}

TEST_F(RecordFile, IsNotTrustedWithAnyByteChangedMissingOrAdded) {
  const std::string whole(MappedFile(path_).text());
  ASSERT_TRUE(is_trusted(whole));
  EXPECT_FALSE(is_trusted(whole + '\0'));
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string flipped = whole;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << i % 8));
    EXPECT_FALSE(is_trusted(flipped)) << "byte " << i;
    EXPECT_FALSE(is_trusted(whole.substr(0, i))) << i << " bytes";
  }
}

TEST_F(RecordFile, StaysReadableWhileItIsReplaced) {
  const auto record = read_record_file(path_, kKey);
  write_record_file(path_, kKey, Writer().write(0));
  EXPECT_TRUE(Reader(*record).read<Contents>() == contents_);
}

TEST_F(RecordFile, MayBeDeletedWhileItIsWritten) {
  const std::jthread cleaner([&](const std::stop_token& token) {
    std::error_code ignored;
    while (!token.stop_requested()) {
      std::filesystem::remove(folder_.path() / "strop-unfinished.tmp", ignored);
    }
  });
  const Tensor large = random_.floats({1 << 20});
  for (int i = 0; i < 10; ++i) {
    EXPECT_NO_THROW(write_record_file(path_, kKey, Writer().write(large)));
  }
}

}  // namespace
}  // namespace strop::cache
