#include "diff/sequence.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "diff/pairing.h"
#include "testing/random.h"

namespace strop::diff {
namespace {

Keys random_keys(test::Random& random, std::int64_t size, std::int64_t alphabet) {
  Keys keys(size);
  for (std::uint64_t& key : keys) key = random.integer(1, alphabet);
  return keys;
}

size_t longest_by_table(const Keys& before, const Keys& after) {
  std::vector<std::vector<size_t>> table(before.size() + 1, std::vector<size_t>(after.size() + 1));
  for (size_t i = 0; i < before.size(); ++i) {
    for (size_t j = 0; j < after.size(); ++j) {
      table[i + 1][j + 1] =
          before[i] == after[j] ? table[i][j] + 1 : std::max(table[i][j + 1], table[i + 1][j]);
    }
  }
  return table.back().back();
}

size_t checked_match_count(const Keys& before, const Keys& after) {
  const std::vector<Match> matches = common_subsequence(before, after);
  Match next = {};
  for (const Match& match : matches) {
    EXPECT_TRUE(match.before >= next.before && match.after >= next.after);
    EXPECT_EQ(before.at(match.before), after.at(match.after));
    next = {match.before + 1, match.after + 1};
  }
  return matches.size();
}

TEST(CommonSubsequence, IsALongestOne) {
  test::Random random;
  for (int i = 0; i < test::case_count(1000); ++i) {
    SCOPED_TRACE(testing::Message() << "seed " << test::test_seed() << ", case " << i);
    const Keys before = random_keys(random, random.integer(0, 25), random.integer(1, 6));
    const Keys after = random_keys(random, random.integer(0, 25), random.integer(1, 6));
    ASSERT_EQ(checked_match_count(before, after), longest_by_table(before, after));
  }
}

TEST(CommonSubsequence, StaysGoodPastThousandsOfEdits) {
  test::Random random;
  // Two random sequences of four letters share about 65%.
  EXPECT_GT(checked_match_count(random_keys(random, 5000, 4), random_keys(random, 5000, 4)), 3100);
}

TEST(PairItems, FollowsLikenessAcrossManyWindows) {
  constexpr size_t kSize = 700;
  constexpr size_t kInserted = 300;
  Keys before(kSize);
  Keys after(kSize + 1);
  std::iota(before.begin(), before.end(), 0);
  std::iota(after.begin(), after.end(), kSize);
  const auto partner = [&](size_t position) { return position + (position >= kInserted ? 1 : 0); };
  const auto likeness = [&](Match match) { return partner(match.before) == match.after ? 1 : 0; };

  const std::vector<Pairing> pairings = pair_items(before, after, likeness, Order::Matters);
  ASSERT_EQ(pairings.size(), after.size());
  for (const Pairing& pairing : pairings) {
    EXPECT_EQ(pairing.after, pairing.before ? partner(*pairing.before) : kInserted);
  }
}

TEST(PairItems, AMoveIsAChangeOnlyWhereOrderMatters) {
  const auto unlike = [](Match) { return 0; };
  EXPECT_EQ(pair_items({1, 2, 3}, {2, 3, 1}, unlike, Order::Free).size(), 3);
  EXPECT_EQ(pair_items({1, 2, 3}, {2, 3, 1}, unlike, Order::Matters).size(), 4);
}

}  // namespace
}  // namespace strop::diff
