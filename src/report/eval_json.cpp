// An evaluation as JSON, and the page that is drawn from that JSON.

#include "eval_asset.h"
#include "report/common/html.h"
#include "report/eval.h"
#include "report/to_json.h"

namespace strop::report {
namespace {

void add_classification(Json& json, const Classification& found) {
  const bool has_float = !found.float_answers.empty();
  const auto of_float = [&](std::int64_t count) { return has_float ? Json(count) : Json(); };
  json["accuracy"] = nullable(found.accuracy());
  json["float_accuracy"] = nullable(found.float_accuracy());
  json["agreement"] = nullable(found.agreement());
  json["classified"] = {{"output", found.output},
                        {"rule", found.rule},
                        {"answers_per_sample", found.answers_per_sample}};
  json["classes"] = json_array(found.classes(), [&](const ClassResult& one) {
    return Json{{"class", one.id},
                {"expected", one.expected},
                {"right", one.right},
                {"float_right", of_float(one.float_right)},
                {"answered", one.answered}};
  });
  json["confusion"] = json_array(found.confusion(), [&](const Confusion& cell) {
    return Json{{"expected", cell.expected},
                {"answer", cell.answer},
                {"count", cell.count},
                {"float_count", of_float(cell.float_count)}};
  });
  json["changed"] = json_array(found.changed_samples(), [](const ChangedSample& one) {
    return Json{{"sample", one.sample},
                {"label", nullable(one.label)},
                {"float_answer", one.float_answer},
                {"answer", one.answer},
                {"changed_answers", one.changed_answers}};
  });
}

Json outputs_json(const Evaluation& result) {
  Json outputs = Json::array();
  for (size_t i = 0; i < result.output_names.size(); ++i) {
    const bool is_known = !result.errors.empty();
    outputs.push_back(
        {{"name", result.output_names[i]},
         {"snr_db", is_known ? Json(result.errors[i].snr_db) : Json()},
         {"max_difference", is_known ? Json(result.errors[i].max_difference) : Json()}});
  }
  return outputs;
}

Json eval_document(const Evaluation& result) {
  Json json = {{"format", kReportFormat},       {"model", result.model},
               {"target", result.target},       {"quantized", result.is_quantized},
               {"has_state", result.has_state}, {"samples", result.samples},
               {"accuracy", nullptr},           {"float_accuracy", nullptr},
               {"agreement", nullptr},          {"outputs", outputs_json(result)}};
  add_verification(json, result.verification);
  json["gates"] = json_array(result.gates, [](const AccuracyGate& gate) {
    return Json{
        {"name", gate.name}, {"least", gate.least}, {"found", gate.found}, {"met", gate.is_met()}};
  });
  add_data(json, result.data);
  json["class_names"] = result.class_names;
  json["classified"] = nullptr;
  for (const char* key : {"classes", "confusion", "changed"}) json[key] = Json::array();
  if (result.classification) add_classification(json, *result.classification);
  return json;
}

Json page_document(const Evaluation& result) {
  Json json = eval_document(result);
  if (result.recipes.empty()) return json;
  json["recipes_priced_on"] = result.recipes_priced_on;
  json["recipes"] = json_array(result.recipes, [](const RecipeResult& one) {
    return Json{{"name", one.name},
                {"accuracy", nullable(one.accuracy)},
                {"agreement", nullable(one.agreement)},
                {"snr_db", one.snr_db},
                {"estimated_cycles", one.estimated_cycles},
                {"flash_bytes", one.flash_bytes}};
  });
  return json;
}

}  // namespace

std::string eval_json(const Evaluation& result) { return json_text(eval_document(result)); }

std::string eval_html(const Evaluation& result) {
  return render_page({.title = "strop eval: " + result.model + " on " + result.target,
                      .style = embedded::eval_asset("eval.css"),
                      .script = embedded::eval_asset("eval.js"),
                      .data = embeddable_json(page_document(result))});
}

}  // namespace strop::report
