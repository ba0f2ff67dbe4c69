#include <algorithm>
#include <fstream>

#include "strop/strop.h"
#include "testing/checks.h"

namespace strop {
namespace {

TEST(CompileTest, QuantizesAndWritesAPackage) {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / "strop_compile_test";
  std::filesystem::remove_all(folder);
  const CompileResult result = compile(STROP_EXAMPLES "/gestures.pt2", folder,
                                       {.target = "portable",
                                        .package = "zephyr",
                                        .name = "gestures",
                                        .max_ram = 100,
                                        .calibrate = {STROP_EXAMPLES "/gestures_calibration.npy"},
                                        .verify = false});
  EXPECT_FALSE(result.is_verified);
  EXPECT_FALSE(result.meets_budgets);
  EXPECT_EQ(std::ranges::count(result.files, folder / "zephyr/module.yml"), 1);
  std::string header;
  std::getline(std::ifstream(folder / "src/gestures.h"), header, '\0');
  EXPECT_NE(header.find("GESTURES_INPUT_0_SCALE"), std::string::npos);
  std::filesystem::remove_all(folder);

  EXPECT_THROW(compile(STROP_EXAMPLES "/gestures.pt2", folder, {}), Error);
}

TEST(CompileTest, NeverWritesOverTheModel) {
  const std::filesystem::path folder = testing::TempDir();
  const std::filesystem::path model = folder / "strop_compile_test_vela.tflite";
  std::filesystem::copy_file(STROP_EXAMPLES "/shapes.tflite", model,
                             std::filesystem::copy_options::overwrite_existing);
  EXPECT_TRUE(test::fails_with("named for two files", [&] {
    compile(model, folder, {.target = "ethos-u55", .name = "strop_compile_test"});
  }));
  std::filesystem::remove(model);
}

}  // namespace
}  // namespace strop
