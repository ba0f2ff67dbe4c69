#include "cpu/packing.h"

#include <tuple>
#include <utility>

#include "cache/graph_record.h"
#include "cache/model_cache.h"
#include "cpu/machine.h"
#include "cpu/providers/native/instruction_set.h"

namespace strop::cpu {
namespace {

constexpr std::string_view kWeightsKind = "weights";

PackedWeights pack_stages(std::span<const Stage> stages, int threads) {
  Resources resources(threads);
  for (const Stage& stage : stages) {
    // A library that runs whole graphs keeps its weights to itself.
    if (!stage.choices.front()->provider->joins_offers()) prepare_kernel(stage, resources);
  }
  return std::move(resources.weights).packed();
}

// Virtual machines give different CPUs one name, so this adds what kernels may ask about a CPU.
cache::Digest digest_of_cpu() {
  const native::InstructionSet* set = native::best_instruction_set();
  return cache::Writer().write(cpu_name(), set != nullptr ? set->routines.features : 0).digest();
}

// The key holds the graph itself, with the digest of each constant, and the offers that were
// chosen. So it follows whatever changes either, be that a flag, a calibration or a tuned time.
cache::Digest key_of_plan(cache::Writer writer, const Graph& graph, const Candidates& candidates,
                          std::span<const Stage> stages) {
  writer.write(graph);
  for (const Stage& stage : stages) {
    for (const Candidate* choice : stage.choices) {
      writer.write(choice->name(), choice - candidates.offered.data());
    }
  }
  return writer.digest();
}

cache::Writer record_of(const PackedWeights& weights) {
  cache::Writer record;
  record.write(weights.pieces.size());
  for (const cache::Bytes piece : weights.pieces) record.write_blob(piece);
  return record;
}

PackedWeights weights_in(const cache::StoredRecord& record) {
  cache::Reader reader(record);
  PackedWeights weights = {.owner = record.owner};
  weights.pieces.resize(reader.read<size_t>());
  for (cache::Bytes& piece : weights.pieces) piece = reader.read_blob();
  return weights;
}

}  // namespace

PackedWeights packed_weights(const Graph& graph, const Candidates& candidates,
                             std::span<const Stage> stages, const HostOptions& options) {
  if (options.cache == nullptr) return pack_stages(stages, options.threads);

  const std::tuple settings(digest_of_cpu(), options.threads, options.goal, options.precision);
  const cache::ModelCache files = options.cache->variant(settings, options.prefer, options.tune);
  const cache::Digest key = key_of_plan(files.writer().write(settings), graph, candidates, stages);
  if (const auto record = files.find(kWeightsKind, key)) return weights_in(*record);

  PackedWeights weights = pack_stages(stages, options.threads);
  files.keep(kWeightsKind, key, record_of(weights));
  return weights;
}

}  // namespace strop::cpu
