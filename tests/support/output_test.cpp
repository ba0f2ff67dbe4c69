#include "support/output.h"

#include "support/mapped_file.h"
#include "support/temporary_directory.h"
#include "testing/checks.h"

namespace strop {
namespace {

namespace fs = std::filesystem;

TEST(OutputTest, OneUnwritableFileLeavesTheOthersAsTheyWere) {
  const TemporaryDirectory folder;
  const fs::path kept = folder.path() / "kept";
  write_file(kept, "old");
  const std::vector<OutputFile> files = {{kept, "new"}, {kept / "below_a_file", "new"}};
  EXPECT_TRUE(test::fails_with("below_a_file: cannot write it", [&] { write_files(files); }));
  EXPECT_EQ(MappedFile(kept).text(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(OutputTest, WritesThroughALink) {
  const TemporaryDirectory folder;
  write_file(folder.path() / "new/real", "old");
  fs::create_symlink("new/real", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(MappedFile(folder.path() / "new/real").text(), "new");
}

TEST(OutputTest, CheckingAPathCreatesNothing) {
  const TemporaryDirectory folder;
  require_writable(folder.path() / "a/b/c.json");
  EXPECT_TRUE(fs::is_empty(folder.path()));
  EXPECT_TRUE(test::fails_with("Is a directory", [&] { require_writable(folder.path()); }));
}

}  // namespace
}  // namespace strop
