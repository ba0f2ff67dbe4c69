// Here, and not with the cache's other tests, because the driver has a sample of every operator.

#include "cache/graph_record.h"

#include <gtest/gtest.h>

#include "driver/jobs/operator_samples.h"
#include "ir/ops/scan.h"
#include "ir/ops/trees.h"
#include "ir/print.h"

namespace strop::cache {
namespace {

TEST(GraphRecord, GivesBackEveryOperator) {
  for (const Graph& sample : driver::operator_samples()) {
    SCOPED_TRACE(to_string(sample));
    Writer writer;
    writer.write(sample);
    const StoredRecord record = {writer.fields(), writer.blobs()};
    const auto copy = Reader(record).read<Graph>();

    EXPECT_EQ(to_string(copy), to_string(sample));
    EXPECT_TRUE(Writer().write(copy).digest() == writer.digest());
    const Node& node = *sample.nodes().back();
    const bool compares_addresses = node.is<Scan>() || node.is<TreeEnsemble>();
    EXPECT_TRUE(compares_addresses || copy.nodes().back()->op() == node.op());
  }
}

}  // namespace
}  // namespace strop::cache
