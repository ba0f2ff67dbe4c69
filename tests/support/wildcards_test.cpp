#include "support/wildcards.h"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>

namespace strop {
namespace {

template <size_t kCount>
std::string drawn_from(const std::array<const char*, kCount>& parts, std::mt19937& random) {
  std::string text;
  for (size_t left = random() % 6; left > 0; --left) text += parts[random() % kCount];
  return text;
}

TEST(Wildcards, MatchAsTheCLibraryDoes) {
  const std::array pattern_parts = {"a",    "b",    "1",    "/",     "]",    "*",
                                    "*",    "?",    "\\*",  "\\[",   "[ab]", "[a-c]",
                                    "[!a]", "[^1]", "[]a]", "[\\]]", "[a-]", "[[:digit:]b]"};
  const std::array text_parts = {"a", "a", "b", "c", "1", "/", "*", "[", "]", "-"};
  std::mt19937 random(1);
  int matches = 0;
  for (int round = 0; round < 50'000; ++round) {
    const std::string pattern = drawn_from(pattern_parts, random);
    const std::string text = drawn_from(text_parts, random);
    const bool expected = fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    ASSERT_EQ(matches_wildcards(pattern, text), expected) << pattern << " on " << text;
    matches += expected;
  }
  EXPECT_GT(matches, 1000);
}

TEST(Wildcards, ABracketThatIsNeverClosedStandsForItself) {
  EXPECT_TRUE(matches_wildcards("*[0", "cell[0"));
  EXPECT_FALSE(matches_wildcards("*[0", "cell0"));
}

}  // namespace
}  // namespace strop
