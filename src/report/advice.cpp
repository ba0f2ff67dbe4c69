#include "report/advice.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/common/figures.h"
#include "report/common/terminal.h"
#include "report/layers.h"
#include "support/text.h"

namespace strop::report {
namespace {

struct Finding {
  double weight;  ///< Roughly the share of time, memory or accuracy at stake.
  std::string text;
};

using Findings = std::vector<Finding>;

constexpr double kNoticeableShare = 0.02;
constexpr double kPoorShareOfPeak = 0.25;
constexpr double kGoodSnrDb = 30;

std::string mention(const std::string& kind, const std::string& source) {
  constexpr size_t kLongestName = 48;
  return fmt::format("{} '{}'", kind, shortened(source, kLongestName));
}

// Adds one finding for all the layers that `matches`, if together they take noticeable time.
template <typename Predicate>
void note_group(Findings& findings, const std::vector<Layer>& layers, Predicate matches,
                std::string_view noun, std::string_view remedy) {
  const Layer* worst = nullptr;
  double share = 0;
  int count = 0;
  for (const Layer& layer : layers) {
    if (!matches(layer)) continue;
    share += layer.share;
    ++count;
    if (worst == nullptr || layer.share > worst->share) worst = &layer;
  }
  if (share < kNoticeableShare) return;
  findings.push_back(
      {share, fmt::format("{} of the time goes to {}, above all {}. {}", format_share(share),
                          counted(count, noun), mention(worst->kind, worst->source), remedy)});
}

void note_avoidable_work(Findings& findings, const Measurement& result,
                         const std::vector<Layer>& layers) {
  note_group(
      findings, layers, [](const Layer& layer) { return layer.kind.starts_with("Transpose"); },
      "layout change",
      "--channels-last drops those at the inputs and outputs; others follow a permute in the "
      "model.");
  if (std::holds_alternative<HostCost>(result.cost)) {
    note_group(
        findings, layers,
        [](const Layer& layer) { return layer.step->implementation.starts_with("reference"); },
        "untuned reference step",
        "`strop inspect --explain` says why no faster provider took them.");
  } else {
    note_group(
        findings, layers, [](const Layer& layer) { return layer.is_float; }, "float layer",
        "--calibrate quantizes a model to int8, which this core runs several times faster.");
  }
}

bool has_few_macs_per_output(const Layer& layer) {
  constexpr std::int64_t kFewMacs = 48;
  return !layer.outputs.empty() && layer.macs <= kFewMacs * element_count(layer.outputs.front());
}

void note_costliest_layers(Findings& findings, const std::vector<Layer>& layers) {
  const Layer* slowest = nullptr;
  const Layer* most_wasteful = nullptr;
  const auto idle_share = [](const Layer& layer) {
    const double of_peak = layer.share_of_peak.value_or(1);
    return of_peak < kPoorShareOfPeak && has_few_macs_per_output(layer)
               ? layer.share * (1 - of_peak)
               : 0;
  };
  for (const Layer& layer : layers) {
    if (slowest == nullptr || layer.share > slowest->share) slowest = &layer;
    if (idle_share(layer) >
        (most_wasteful != nullptr ? idle_share(*most_wasteful) : kNoticeableShare)) {
      most_wasteful = &layer;
    }
  }
  if (most_wasteful != nullptr) {
    findings.push_back(
        {idle_share(*most_wasteful),
         fmt::format("{} takes {} of the time at only {} of peak. Few MACs per output, as in "
                     "depthwise and first layers, leave the multipliers idle; a larger stride or "
                     "fewer channels there buys the most.",
                     mention(most_wasteful->kind, most_wasteful->source),
                     format_share(most_wasteful->share),
                     format_share(*most_wasteful->share_of_peak))});
  }
  if (slowest != nullptr && slowest != most_wasteful && slowest->share > 0) {
    findings.push_back(
        {slowest->share / 2,
         fmt::format("{} is the costliest layer, with {} of the time. Make it "
                     "narrower, or its input smaller.",
                     mention(slowest->kind, slowest->source), format_share(slowest->share))});
  }
}

void note_ram(Findings& findings, const Measurement& result) {
  const auto* mcu = std::get_if<McuCost>(&result.cost);
  const std::vector<Step>& steps = result.schedule.steps;
  if (mcu == nullptr || steps.empty()) return;

  const Step& fullest = *std::ranges::max_element(steps, {}, &Step::ram_bytes);
  Finding finding = {0.05, fmt::format("{} sets the RAM, with {} in use.",
                                       mention(kind_of(fullest), source_of(fullest)),
                                       format_bytes(fullest.ram_bytes))};
  const auto chosen = std::ranges::find_if(mcu->trade_offs, &TradeOff::chosen);
  const auto smallest = std::ranges::min_element(mcu->trade_offs, {}, &TradeOff::ram_bytes);
  if (chosen != mcu->trade_offs.end() && smallest->ram_bytes < chosen->ram_bytes) {
    const double saved = 1 - static_cast<double>(smallest->ram_bytes) / chosen->ram_bytes;
    finding.weight += saved / 4;
    finding.text +=
        fmt::format(" --optimize ram would need about {} less, at {:.2f} times the cycles.",
                    format_bytes(chosen->ram_bytes - smallest->ram_bytes),
                    static_cast<double>(smallest->estimated_cycles) / chosen->estimated_cycles);
  }
  findings.push_back(std::move(finding));
}

void note_accuracy(Findings& findings, const QuantizationReport& report) {
  if (report.outputs.empty() || report.layers.empty()) return;
  const double output_db =
      std::ranges::min_element(report.outputs, {}, &LayerNoise::snr_db)->snr_db;
  if (output_db >= kGoodSnrDb) return;
  const LayerNoise& worst = *std::ranges::min_element(report.layers, {}, &LayerNoise::own_snr_db);
  findings.push_back(
      {(kGoodSnrDb - output_db) / 20,
       fmt::format(
           "int8 leaves {:.1f} dB of signal at the output. {} adds the most noise ({:.1f} dB "
           "alone): bound its values, or calibrate on more typical samples.",
           output_db, mention(worst.kind, worst.source), worst.own_snr_db)});
}

}  // namespace

std::vector<std::string> worth_fixing(const Measurement& result) {
  constexpr size_t kMostFindings = 3;
  const std::vector<Layer> layers = layers_of(result);
  Findings findings;
  note_avoidable_work(findings, result, layers);
  note_costliest_layers(findings, layers);
  note_ram(findings, result);
  if (result.quantization) note_accuracy(findings, *result.quantization);

  std::ranges::stable_sort(findings, std::greater(), &Finding::weight);
  findings.resize(std::min(findings.size(), kMostFindings));
  std::vector<std::string> texts;
  texts.reserve(findings.size());
  for (Finding& finding : findings) texts.push_back(std::move(finding.text));
  return texts;
}

}  // namespace strop::report
