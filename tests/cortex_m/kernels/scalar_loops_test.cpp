#include <gtest/gtest.h>

#include "cortex_m/kernels/kernel.h"

namespace strop::cortex_m {
namespace {

// Of a kernel and its helper, how many keep their loop from the vectorizer.
int scalar_functions(CUnit& unit, DType input, std::int64_t scratch_bytes) {
  const Kernel kernel = {.scratch_bytes = scratch_bytes, .write = [](CUnit& own) {
                           own.define("helper", "void $name(void) {\nfor (;;) {}\n}");
                           return "for (;;) {}";
                         }};
  define_kernel(unit, "kernel", kernel, std::vector<Parameter>{{"input", input}});
  const std::string code = unit.take_excerpt();
  const size_t first = code.find("M_SCALAR for");
  return first == std::string::npos ? 0 : first == code.rfind("M_SCALAR for") ? 1 : 2;
}

TEST(ScalarLoops, OnlyKernelsThatCannotWalkWordsAreLeftToTheVectorizer) {
  CUnit unit("M");
  unit.keep_word_loops_scalar();
  EXPECT_EQ(scalar_functions(unit, DType::Int16, 0), 0);
  EXPECT_EQ(scalar_functions(unit, DType::Float32, 0), 2);
  EXPECT_EQ(scalar_functions(unit, DType::Int8, 64), 2);
  EXPECT_EQ(scalar_functions(unit, DType::Int8, 0), 0);

  unit.define("other", "void $name(void) {\nfor (;;) ++x;\n}");
  EXPECT_NE(unit.take_excerpt().find("M_SCALAR for"), std::string::npos);
}

}  // namespace
}  // namespace strop::cortex_m
