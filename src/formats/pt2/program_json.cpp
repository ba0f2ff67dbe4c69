#include <algorithm>

#include "formats/pt2/json.h"
#include "formats/pt2/output_keys.h"
#include "formats/pt2/program.h"
#include "ir/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::formats::pt2 {
namespace {

using Kind = Argument::Kind;

constexpr std::int64_t kSchemaMajor = 8;
constexpr std::int64_t kStridedLayout = 7;

// A size that depends on data has no example.
std::int64_t example_of(Json size) {
  if (!size.has("as_expr")) return size["as_int"].integer();
  const Json hint = size["as_expr"]["hint"];
  return hint.is_null() ? 1 : hint["as_int"].integer();
}

TensorMeta parse_meta(Json json) {
  TensorMeta meta = {.type = scalar_type(json["dtype"].integer()),
                     .is_strided = json["layout"].integer() == kStridedLayout,
                     .offset = example_of(json["storage_offset"])};
  for (const Json size : json["sizes"].items()) {
    meta.sizes.push_back(example_of(size));
    meta.symbols.push_back(size.has("as_expr") ? size["as_expr"]["expr_str"].text() : "");
  }
  for (const Json stride : json["strides"].items()) meta.strides.push_back(example_of(stride));
  if (!meta.is_strided) meta.strides.resize(meta.sizes.size());

  constexpr std::int64_t kFarthest = 2 * limits::kMaxTensorBytes;
  const auto is_sane = [](std::int64_t step) { return step >= 0 && step <= kFarthest; };
  limits::check_rank(meta.sizes.size());
  element_count(meta.sizes);
  const bool is_in_range = is_sane(meta.offset) && std::ranges::all_of(meta.strides, is_sane) &&
                           std::ranges::all_of(meta.sizes, is_sane);
  // Where the tensor's size is the cause, that makes the better message.
  if (!is_in_range) validate({meta.type.dtype.value_or(DType::UInt8), meta.sizes});
  require(meta.strides.size() == meta.sizes.size() && is_in_range,
          "a tensor's sizes {} or strides {} are out of range", to_string(meta.sizes),
          to_string(meta.strides));
  return meta;
}

FxGraph parse_graph(Json json);
Argument parse_argument(Json json);

Argument parse_choice(std::string_view key, Json json) {
  if (key == "as_none") return {};
  if (key == "as_tensor") return {.kind = Kind::Tensor, .text = json["name"].text()};
  if (key == "as_name") return {.kind = Kind::Symbol, .text = json.text()};
  if (key == "as_string") return {.kind = Kind::Text, .text = json.text()};
  if (key == "as_bool") return {Kind::Literal, json.flag()};
  if (key == "as_float") return {Kind::Literal, json.real()};
  if (key == "as_int" || key == "as_scalar_type" || key == "as_layout") {
    return {Kind::Literal, json.integer()};
  }
  if (key == "as_graph") {
    return {.kind = Kind::Subgraph, .graph = std::make_shared<FxGraph>(parse_graph(json["graph"]))};
  }
  if (key.ends_with('s')) {
    Argument list = {Kind::List};
    key.remove_suffix(1);
    for (const Json item : json.items()) list.items.push_back(parse_choice(key, item));
    return list;
  }
  if (key.starts_with("as_sym_") || key == "as_optional_tensor") return parse_argument(json);
  return {.kind = Kind::Other, .text = std::string(key)};
}

Argument parse_argument(Json json) {
  const auto [key, value] = json.choice();
  return parse_choice(key, value);
}

std::vector<Argument> parse_flattened(Json json) {
  std::vector<Argument> arguments;
  for (const Json item : json.items()) {
    const Argument argument = parse_argument(item);
    if (argument.kind != Kind::List) arguments.push_back(argument);
    arguments.insert(arguments.end(), argument.items.begin(), argument.items.end());
  }
  return arguments;
}

// The stack is "key,path,class" for each enclosing module, joined by semicolons.
std::string innermost_module(Json metadata) {
  if (!metadata.has("nn_module_stack")) return {};
  const std::string stack = metadata["nn_module_stack"].text();
  const auto fields = split(std::string_view(stack).substr(stack.rfind(';') + 1), ',');
  return std::string(fields.size() >= 3 ? fields[fields.size() - 2] : "");
}

FxNode parse_node(Json json) {
  constexpr std::string_view kPrefix = "torch.ops.";
  FxNode node = {.target = json["target"].text(),
                 .module = innermost_module(json["metadata"]),
                 .outputs = parse_flattened(json["outputs"])};
  if (node.target.starts_with(kPrefix)) node.target.erase(0, kPrefix.size());
  for (const Json input : json["inputs"].items()) {
    node.inputs.push_back({input["name"].text(), parse_argument(input["arg"])});
  }
  // Older files name only a node's results.
  if (json.has("name")) node.name = json["name"].text();
  if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs.front().text;
  if (node.name.empty()) node.name = node.target;
  return node;
}

FxGraph parse_graph(Json json) {
  FxGraph graph = {parse_flattened(json["inputs"]), parse_flattened(json["outputs"])};
  const std::vector<Json> nodes = json["nodes"].items();
  limits::check_node_count(nodes.size());
  for (const Json node : nodes) graph.nodes.push_back(parse_node(node));
  for (const auto& [name, meta] : json["tensor_values"].members()) {
    graph.tensors.emplace(name, parse_meta(meta));
  }
  return graph;
}

void parse_input_spec(Json json, Program& program) {
  const auto [kind, spec] = json.choice();
  if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
    program.stored_inputs.push_back(
        {spec["arg"]["name"].text(), spec[fmt::format("{}_name", kind)].text()});
  } else if (kind == "user_input") {
    const Argument input = parse_argument(spec["arg"]);
    require(input.kind != Kind::Symbol, "the input '{}' is a dynamic number. Pass it as a tensor",
            input.text);
    if (input.kind == Kind::Tensor) program.user_inputs.push_back(input.text);
  } else {
    require(kind == "constant_input", "the model has a {} input, which is not supported", kind);
  }
}

void parse_output_spec(Json json, Program& program) {
  const auto [kind, spec] = json.choice();
  if (kind == "user_output") {
    program.user_outputs.push_back(parse_argument(spec["arg"]));
  } else if (kind == "buffer_mutation" || kind == "parameter_mutation") {
    const Json path = spec[kind == "buffer_mutation" ? "buffer_name" : "parameter_name"];
    program.mutations[path.text()] = spec["arg"]["name"].text();
  } else {
    require(kind == "user_input_mutation", "the model has a {} output, which is not supported",
            kind);
  }
}

std::optional<std::int64_t> bound_of(Json json) {
  return json.is_null() ? std::nullopt : std::optional(json.integer());
}

}  // namespace

Program parse_program(std::string_view json) {
  const JsonDocument document(json);
  const Json root = document.root();
  const std::int64_t major = root["schema_version"]["major"].integer();
  require(major == kSchemaMajor, "its schema is version {}, and strop reads version {}", major,
          kSchemaMajor);

  const Json signature = root["graph_module"]["signature"];
  Program program = {parse_graph(root["graph_module"]["graph"])};
  for (const Json spec : signature["input_specs"].items()) parse_input_spec(spec, program);
  for (const Json spec : signature["output_specs"].items()) parse_output_spec(spec, program);
  program.output_keys = output_keys(root["graph_module"]);
  if (program.output_keys.size() != program.user_outputs.size()) {
    program.output_keys.assign(program.user_outputs.size(), "");
  }
  for (const auto& [symbol, range] : root["range_constraints"].members()) {
    program.ranges[std::string(symbol)] = {bound_of(range["min_val"]), bound_of(range["max_val"])};
  }
  return program;
}

std::map<std::string, Payload> parse_payloads(std::string_view json, const std::string& folder) {
  const JsonDocument document(json);
  std::map<std::string, Payload> payloads;
  for (const auto& [path, config] : document.root()["config"].members()) {
    Payload& payload = payloads[std::string(path)];
    payload.entry = folder + config["path_name"].text();
    if (!config["use_pickle"].flag()) payload.meta = parse_meta(config["tensor_meta"]);
  }
  return payloads;
}

}  // namespace strop::formats::pt2
