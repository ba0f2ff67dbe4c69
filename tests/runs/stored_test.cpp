#include "runs/stored.h"

#include <gtest/gtest.h>

#include "support/output.h"
#include "support/temporary_directory.h"
#include "testing/checks.h"

namespace strop::runs {
namespace {

Test read_text_as_result(std::string_view text) {
  const TemporaryDirectory folder;
  write_file(folder.path() / "result.json", text);
  return read_result(folder.path() / "result.json");
}

TEST(StoredResult, FormatOneKeepsOpening) {
  const runs::Test model = read_text_as_result(R"json({
    "format": 1, "name": "net.pt2 on host", "model": "a/net.pt2", "passed": false,
    "costs": {"time_ms": 1.5},
    "layers": [{"name": "native/conv:c", "operators": "Conv", "nodes": ["c"], "sources": ["stem"],
                "code": "%c = Conv(%x)", "costs": {"instructions": 120, "ram_bytes": 64}}],
    "arena": [{"name": "c", "offset": 16, "bytes": 48, "first_layer": 0, "last_layer": 0}]})json");
  EXPECT_EQ(model.outcome, Outcome::Failed);
  EXPECT_EQ(find_cost(model.costs, kTime)->value, 1.5);
  EXPECT_EQ(model.kernels.at(0).layer->code, "%c = Conv(%x)");
  EXPECT_EQ(find_cost(model.kernels.at(0).costs, kInstructions)->value, 120);
  EXPECT_EQ(model.arena.at(0).offset, 16);
}

TEST(StoredResult, ANewerOrDamagedOneIsRefused) {
  EXPECT_TRUE(test::fails_with("Update strop", [] { read_text_as_result(R"({"format": 2})"); }));
  for (const char* text : {"", "[]", R"({"format": 1, "name": 3})", R"({"format": 1, "na)"}) {
    EXPECT_TRUE(test::fails_with("result.json: it is damaged", [&] { read_text_as_result(text); }));
  }
}

}  // namespace
}  // namespace strop::runs
