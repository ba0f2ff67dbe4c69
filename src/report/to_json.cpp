#include "report/to_json.h"

#include <cmath>

#include "report/advice.h"
#include "report/bench.h"
#include "report/memories.h"
#include "report/stream.h"

namespace strop::report {
namespace {

template <typename T>
void set_if_known(Json& json, const char* key, const std::optional<T>& value) {
  if (value) json[key] = *value;
}

// `Part` is a step or an operator inside one.
template <typename Part>
void add_waits(Json& json, const Part& part) {
  if (!part.waits) return;
  json["work_cycles"] = *part.estimated_cycles - part.waits->for_code - part.waits->for_weights;
  json["code_wait_cycles"] = part.waits->for_code;
  json["weight_wait_cycles"] = part.waits->for_weights;
}

Json operator_json(const InnerOperator& inner) {
  Json json = {{"name", inner.name},
               {"source", inner.source},
               {"inputs", inner.inputs},
               {"outputs", inner.outputs},
               {"macs", inner.macs}};
  if (!inner.estimated_cycles) json["median_ms"] = inner.median_ms;
  set_if_known(json, "instructions", inner.instructions);
  set_if_known(json, "estimated_cycles", inner.estimated_cycles);
  set_if_known(json, "planned_cycles", inner.planned_cycles);
  add_waits(json, inner);
  return json;
}

Json alternative_json(const Alternative& alternative) {
  return {{"implementation", alternative.implementation},
          {"chosen", alternative.chosen},
          {"verdict", alternative.verdict}};
}

Json real_time_json(const RealTime& real_time) {
  Json json = {{"period_ms", real_time.period_ms}};
  set_if_known(json, "core_share", real_time.core_share);
  set_if_known(json, "delay_ms", real_time.delay_ms);
  set_if_known(json, "latency_ms", real_time.latency_ms);
  set_if_known(json, "state_bytes", real_time.state_bytes);
  return json;
}

Json noise_json(const LayerNoise& noise) {
  return {{"name", noise.node},
          {"source", noise.source},
          {"kind", noise.kind},
          {"snr_db", noise.snr_db},
          {"own_snr_db", noise.own_snr_db}};
}

Json widened_json(const WidenedLayer& layer) {
  return {{"source", layer.source},
          {"activations", layer.type},
          {"asked_for", layer.is_asked_for},
          {"macs", layer.macs}};
}

Json trade_off_json(const TradeOff& plan) {
  return {{"label", plan.label},
          {"estimated_cycles", plan.estimated_cycles},
          {"ram_bytes", plan.ram_bytes},
          {"flash_bytes", plan.flash_bytes},
          {"chosen", plan.chosen}};
}

void add_cost(Json& json, const Cost& cost) {
  if (cost.quantity == &kTime && cost.method == Method::Timed) {
    json["median_ms"] = cost.value;
    json["runs"] = cost.samples;
  } else if (cost.quantity == &kTime) {
    json["estimated_ms"] = cost.value;
  } else {
    const bool is_whole = cost.quantity->is_whole();
    json[std::string(cost.quantity->key)] =
        is_whole ? Json(std::llround(cost.value)) : Json(cost.value);
  }
  if (cost.method == Method::OnBoard) json["from_board"] = true;
}

void add_platform(Json& json, const Measurement& result) {
  const Platform& platform = result.platform;
  if (result.has(kTime, Method::Timed)) {
    json["threads"] = platform.threads;
    json["cpu"] = platform.cpu;
    json["peak_gmacs"] = platform.peak_gmacs;
  }
  set_if_known(json, "clock_mhz", platform.clock_mhz);
  if (!platform.cycle_method.empty()) json["cycle_method"] = platform.cycle_method;
  if (!platform.compiler.empty()) json["compiler"] = platform.compiler;
  if (const auto& offload = result.offload) {
    json["estimator"] = offload->estimator;
    json["npu_operators"] = offload->npu_operators;
    json["cpu_operators"] = offload->cpu_operators;
  }
}

}  // namespace

Json budget_json(const BudgetCheck& budget) {
  return {{"name", budget.name},
          {"limit", budget.limit},
          {"used", budget.used},
          {"met", budget.is_met()},
          {"summary", budget_text(budget)}};
}

Json placement_json(const OperatorPlacement& placement, bool has_npu) {
  Json json = {{"name", placement.name},
               {"source", placement.source},
               {"operator", placement.tflite_operator},
               {"tensor", placement.tensor}};
  if (!has_npu) return json;
  json["on_npu"] = !placement.why_on_cpu;
  if (placement.why_on_cpu) json["reason"] = *placement.why_on_cpu;
  return json;
}

Json port_json(const NamedType& port) {
  Json json = {
      {"name", port.name}, {"shape", port.type.shape}, {"dtype", name_of(port.type.dtype)}};
  if (const auto& quantization = port.type.quantization) {
    json["scale"] = quantization->scale();
    json["zero_point"] = quantization->zero_point();
  }
  return json;
}

Json to_json(const Step& step) {
  Json json = {{"name", step.name},       {"implementation", step.implementation},
               {"nodes", step.nodes},     {"kinds", step.kinds},
               {"sources", step.sources}, {"inputs", step.inputs},
               {"outputs", step.outputs}, {"macs", step.macs},
               {"float", step.is_float},  {"ram_bytes", step.ram_bytes}};
  set_if_known(json, "median_ms", step.median_ms);
  set_if_known(json, "instructions", step.instructions);
  set_if_known(json, "estimated_cycles", step.estimated_cycles);
  set_if_known(json, "planned_cycles", step.planned_cycles);
  add_waits(json, step);
  set_if_known(json, "flash_bytes", step.flash_bytes);
  json["operators"] = json_array(step.operators, operator_json);
  json["alternatives"] = json_array(step.alternatives, alternative_json);
  json["notes"] = step.notes;
  return json;
}

Json to_json(const QuantizationReport& report) {
  Json json = {{"samples", report.samples},
               {"outputs", json_array(report.outputs, noise_json)},
               {"layers", json_array(report.layers, noise_json)},
               {"parts", json_array(report.parts, noise_json)},
               {"calls", report.calls},
               {"held_out", report.held_out},
               {"min_snr_db", report.min_snr_db},
               {"equalized", report.equalized},
               {"widened", json_array(report.widened, widened_json)}};
  json["int4_layers"] = json_array(report.int4_layers, [](const Int4Layer& layer) {
    return Json{{"source", layer.source}, {"saved_bytes", layer.saved_bytes}};
  });
  json["fitted_to_budget"] = report.is_fitted_to_budget;
  const auto add_shortfall = [&](const char* key, const std::optional<Shortfall>& shortfall) {
    if (shortfall) json[key] = {{"place", shortfall->place}, {"snr_db", shortfall->snr_db}};
  };
  add_shortfall("before_widening", report.before_widening);
  add_shortfall("best_within_budget", report.best_within_budget);
  if (const auto& cost = report.cost) {
    json["cost"] = {{"target", cost->target},
                    {"estimated_cycles", cost->cycles},
                    {"flash_bytes", cost->flash_bytes},
                    {"int8_estimated_cycles", cost->int8_cycles},
                    {"int8_flash_bytes", cost->int8_flash_bytes}};
  }
  set_if_known(json, "top1_agreement", report.top1_agreement);
  return json;
}

void add_verification(Json& report, const std::optional<Verification>& verification) {
  report["verified"] = nullptr;
  if (!verification) return;
  report["verified"] = verification->passed;
  report["verification"] = {{"exact", verification->exact},
                            {"max_difference", verification->max_difference},
                            {"summary", verification->summary}};
}

Json to_json(const Measurement& result) {
  Json json = {{"format", kReportFormat},
               {"model", result.model},
               {"target", result.target},
               {"macs", result.macs}};
  add_verification(json, result.verification);
  for (const Cost& cost : result.costs) add_cost(json, cost);
  json["arena_bytes"] = result.schedule.arena_bytes;
  json["weight_bytes"] = result.schedule.weight_bytes;
  add_memories(json, result.schedule);
  add_platform(json, result);
  add_stream(json, result.stream);
  if (result.real_time) json["real_time"] = real_time_json(*result.real_time);
  if (!result.trade_offs.empty())
    json["trade_offs"] = json_array(result.trade_offs, trade_off_json);
  json["budgets"] = json_array(result.budgets, budget_json);
  json["notes"] = result.notes;
  json["worth_fixing"] = worth_fixing(result);
  if (result.quantization) json["quantization"] = to_json(*result.quantization);
  json["steps"] = json_array(result.schedule.steps, [](const Step& step) { return to_json(step); });
  json["arena"] = json_array(result.schedule.blocks, block_json);
  return json;
}

std::string quantization_json(const QuantizationReport& report, const DataReports& data) {
  Json json = {{"format", kReportFormat}};
  json.update(to_json(report));
  add_data(json, data);
  return json_text(json);
}

std::string bench_json(std::span<const Measurement> results, const DataReports& data) {
  const auto each = [](const Measurement& result) { return to_json(result); };
  Json json = results.size() == 1
                  ? each(results.front())
                  : Json{{"format", kReportFormat}, {"results", json_array(results, each)}};
  add_data(json, data);
  return json_text(json);
}

}  // namespace strop::report
