#include "fuzz/model.h"

#include <algorithm>

#include "driver/build.h"
#include "driver/jobs/convert.h"
#include "driver/unsupported.h"
#include "driver/verification.h"
#include "formats/model_file.h"
#include "fuzz/fuzzer.h"
#include "ir/allowance.h"
#include "ir/demands.h"
#include "ir/print.h"
#include "support/error.h"

namespace strop::fuzz {
namespace {

// Far below strop's own, so that no input is slow, and so that a large allocation which gets around
// the allowance stands out to -malloc_limit_mb.
constexpr std::int64_t kFuzzingAllowance = 4 << 20;
constexpr std::int64_t kMostOperationsFolded = 20'000'000;
constexpr std::int64_t kMostOperationsRun = 300'000;

// Where a model is said to lie, so that the files beside it can serve as its external data.
constexpr const char* kModelPath = STROP_EXAMPLES "/shapes.tflite";

std::int64_t operations_in(const Graph& graph) {
  std::int64_t count = 0;
  for (const Value* input : graph.inputs()) count += input->type().elements();
  for (const State& state : graph.states()) count += state.current->type().elements();
  for (const Node* node : graph.nodes()) {
    constexpr std::int64_t kCostOfPlanning = 2000;
    count += kCostOfPlanning + operations_of(*node);
  }
  return count;
}

// With floats, a mutant's huge or cancelling values exceed any tolerance without a fault of
// strop's.
bool has_only_integers(const Graph& graph) {
  const auto is_float = [](const Value* value) { return value->type().is_real(); };
  return std::ranges::none_of(graph.nodes(), [&](const Node* node) {
    return std::ranges::any_of(node->inputs(), is_float) ||
           std::ranges::any_of(node->outputs(), is_float);
  });
}

void verify_on_host(const driver::Model& model) {
  const driver::Build build(model, driver::kHost, {});
  const std::unique_ptr<Executable> executable = build.executable();
  executable->schedule();
  const Verification verdict = driver::verify_build(build, *executable, driver::usual_calls(model));
  if (!verdict.passed && model.as_read.node_count() > 0 && has_only_integers(model.as_read)) {
    report_finding(verdict.summary + "\n" + to_string(model.as_read));
  }
}

void generate_c(const driver::Model& model, Chance& chance) {
  const std::string target = chance.among(driver::target_names(driver::Job::Compile));
  const driver::BuildOptions options = {.goal = chance.one_in(2) ? Goal::Balanced : Goal::Speed};
  driver::Build(model, target, options).executable();
}

void convert_and_read_back(const driver::Model& model, Chance& chance) {
  const std::string npu =
      chance.one_in(2) ? "" : chance.among(driver::target_names(driver::Job::Convert));
  const Converted converted = driver::convert(model, npu, {});
  try {
    formats::read_model(MappedFile::copy_of(converted.tflite()));
  } catch (const Error& error) {
    report_finding(fmt::format("the converted model cannot be read: {}", error.what()));
  }
}

std::optional<driver::Model> load_if_quick(const MappedFile& file) {
  const Allowance allowance(kFuzzingAllowance);
  const Graph graph = formats::read_model(file, {.path = kModelPath}).graph;
  to_string(graph);
  const std::vector<UnsupportedOperator> unsupported = driver::unsupported_in(graph);
  for (const UnsupportedOperator& entry : unsupported) check_message(entry.reason);
  if (!unsupported.empty() || operations_in(graph) > kMostOperationsFolded) return std::nullopt;
  return driver::load_model(kModelPath, file, {});
}

}  // namespace

void exercise_model(std::string_view bytes) {
  const std::optional<driver::Model> model = load_if_quick(MappedFile::copy_of(bytes));
  if (!model || operations_in(model->as_read) > kMostOperationsRun) return;

  Chance chance(std::hash<std::string_view>()(bytes));
  switch (chance.below(4)) {
    case 0: return generate_c(*model, chance);
    case 1: return convert_and_read_back(*model, chance);
    default: return verify_on_host(*model);
  }
}

}  // namespace strop::fuzz
