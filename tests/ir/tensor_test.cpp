#include "ir/tensor.h"

#include <gtest/gtest.h>

#include <array>

namespace strop {
namespace {

// Three rows of two, which count up from 0.
class DeferredTensor : public testing::Test {
 protected:
  Tensor counting() {
    return Tensor::deferred({DType::UInt8, {3, 2}},
                            [this](std::int64_t first, std::span<std::byte> rows) {
                              for (size_t i = 0; i < rows.size(); ++i)
                                rows[i] = static_cast<std::byte>(2 * first + i);
                              bytes_made_ += rows.size();
                            });
  }

  static std::array<std::uint8_t, 2> pair_at(const Tensor& tensor, size_t offset) {
    std::array<std::uint8_t, 2> pair = {};
    tensor.copy_bytes(offset, std::as_writable_bytes(std::span(pair)));
    return pair;
  }

  size_t bytes_made_ = 0;
};

TEST_F(DeferredTensor, MakesOnlyTheSlicesThatAreCopied) {
  const Tensor tensor = counting().reshaped({6});
  EXPECT_EQ(pair_at(tensor, 4), (std::array<std::uint8_t, 2>{4, 5}));
  EXPECT_EQ(bytes_made_, 2);
  EXPECT_TRUE(tensor.is_deferred());

  EXPECT_EQ(pair_at(tensor, 1), (std::array<std::uint8_t, 2>{1, 2}));
  EXPECT_FALSE(tensor.is_deferred());
}

TEST_F(DeferredTensor, IsMadeOnceForAllItsCopies) {
  const Tensor tensor = counting();
  EXPECT_TRUE(tensor.reshaped({6}) == Tensor::of<std::uint8_t>({6}, {0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(tensor.values<std::uint8_t>()[3], 3);
  EXPECT_EQ(bytes_made_, 6);
}

TEST_F(DeferredTensor, KeepsItsElementsWhenACopyIsWritten) {
  const Tensor tensor = counting();
  Tensor copy = tensor;
  copy.mutable_values<std::uint8_t>()[3] = 9;
  EXPECT_EQ(copy.to_integers(), (std::vector<std::int64_t>{0, 1, 2, 9, 4, 5}));
  EXPECT_EQ(tensor.values<std::uint8_t>()[3], 3);
}

}  // namespace
}  // namespace strop
