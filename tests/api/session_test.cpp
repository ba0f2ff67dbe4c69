#include <array>

#include "strop/strop.h"
#include "support/temporary_directory.h"
#include "testing/checks.h"

namespace strop {
namespace {

Model gestures_model() { return Model::load(STROP_EXAMPLES "/gestures.pt2"); }

// The scores of still, shake, circle and knock, for a sensor that lies on a table.
std::array<float, 4> classify_rest(Session& session) {
  std::array<std::array<float, 128>, 3> readings = {};
  readings[2].fill(1);
  std::array<float, 4> scores = {};
  const std::span<const std::byte> input = std::as_bytes(std::span(readings));
  const std::span<std::byte> output = std::as_writable_bytes(std::span(scores));
  session.run({&input, 1}, {&output, 1});
  return scores;
}

TEST(SessionTest, OutlivesItsModelAndRuns) {
  EXPECT_EQ(gestures_model().inputs()[0].shape, (std::vector<std::int64_t>{1, 3, 128}));
  Session session(gestures_model(), {.threads = 2});
  EXPECT_GT(classify_rest(session)[0], 0.5);
}

TEST(SessionTest, StreamsAWindow) {
  const Model model = Model::load(STROP_EXAMPLES "/gestures.pt2", {.stream = 4});
  EXPECT_EQ(model.inputs()[0].shape, (std::vector<std::int64_t>{1, 3, 4}));
  EXPECT_EQ(model.stream()->window_steps, 128);
  EXPECT_FALSE(gestures_model().stream());

  std::array<std::array<float, 4>, 3> readings = {};
  readings[2].fill(1);
  std::array<float, 4> scores = {};
  const std::span<const std::byte> input = std::as_bytes(std::span(readings));
  const std::span<std::byte> output = std::as_writable_bytes(std::span(scores));
  Session session(model);
  for (int call = 0; call <= model.stream()->warm_up_calls; ++call) {
    session.run({&input, 1}, {&output, 1});
  }
  Session whole(gestures_model());
  const std::array<float, 4> expected = classify_rest(whole);
  for (size_t i = 0; i < scores.size(); ++i) EXPECT_NEAR(scores[i], expected[i], 1e-5);
}

TEST(SessionTest, StartsFromACache) {
  const TemporaryDirectory folder;
  Session plain(gestures_model());
  for (int start = 0; start < 2; ++start) {
    Session cached(Model::load(STROP_EXAMPLES "/gestures.pt2", {.cache = folder.path()}));
    EXPECT_EQ(classify_rest(cached), classify_rest(plain));
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 2);
  }
}

TEST(SessionTest, ExplainsMistakes) {
  EXPECT_TRUE(test::fails_with("absent.pt2: cannot read it", [] { Model::load("absent.pt2"); }));
  const Model model = gestures_model();
  EXPECT_TRUE(test::fails_with("no provider 'gpu'", [&] { Session(model, {.prefer = {"gpu"}}); }));

  Session session(model);
  const std::span<const std::byte> empty;
  EXPECT_TRUE(test::fails_with("needs 1 input buffers", [&] { session.run({}, {}); }));
  EXPECT_TRUE(test::fails_with("takes 1536 bytes", [&] { session.run({&empty, 1}, {}); }));
}

struct InferenceCounter final : Tracer {
  void record(const TraceEvent& event) override {
    count += event.kind == TraceEvent::Kind::Inference ? 1 : 0;
  }

  int count = 0;
};

TEST(SessionTest, TracesWhileATracerIsAttached) {
  Session session(gestures_model());
  InferenceCounter counter;
  if (!STROP_TRACING) {
    EXPECT_TRUE(test::fails_with("-DSTROP_TRACING=ON", [&] { session.attach(&counter); }));
    return;
  }
  session.attach(&counter);
  classify_rest(session);
  session.attach(nullptr);
  classify_rest(session);
  EXPECT_EQ(counter.count, 1);
}

}  // namespace
}  // namespace strop
