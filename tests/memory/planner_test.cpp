#include "memory/planner.h"

#include <gtest/gtest.h>

#include "testing/random.h"

namespace strop::memory {
namespace {

TEST(PlannerTest, AChainNeedsOnlyItsLargestPair) {
  const std::vector<Request> chain = {{100, 0, 0}, {300, 0, 1}, {200, 1, 2}, {300, 2, 3}};
  EXPECT_EQ(plan(chain, 4).bytes, 500);
}

TEST(PlannerTest, LiveBlocksNeverOverlap) {
  SCOPED_TRACE(test::test_seed());
  test::Random random;
  for (int trial = 0; trial < test::case_count(100); ++trial) {
    std::vector<Request> requests(random.integer(0, 30));
    for (Request& request : requests) {
      request = {random.integer(1, 1000), static_cast<int>(random.integer(0, 20))};
      request.last = request.first + static_cast<int>(random.integer(0, 6));
    }
    const auto [offsets, bytes] = plan(requests, 16);
    for (size_t a = 0; a < requests.size(); ++a) {
      ASSERT_EQ(offsets[a] % 16, 0);
      ASSERT_LE(offsets[a] + requests[a].bytes, bytes);
      for (size_t b = 0; b < a; ++b) {
        ASSERT_TRUE(requests[a].last < requests[b].first || requests[b].last < requests[a].first ||
                    offsets[a] + requests[a].bytes <= offsets[b] ||
                    offsets[b] + requests[b].bytes <= offsets[a]);
      }
    }
  }
}

TEST(PlannerTest, BlocksThatShareAnOffsetAvoidEachOnesNeighbours) {
  // The second grows out of the first, and only then meets the third.
  const std::vector<Request> requests = {{16, 0, 0}, {64, 1, 2, 0}, {128, 2, 2}};
  const auto [offsets, bytes] = plan(requests, 16);
  EXPECT_EQ(offsets, (std::vector<std::int64_t>{128, 128, 0}));
  EXPECT_EQ(bytes, 192);
}

}  // namespace
}  // namespace strop::memory
