#include <algorithm>
#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "formats/pt2/program.h"
#include "ir/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::formats::pt2 {
namespace {

using Json = nlohmann::json;
using Kind = Argument::Kind;

constexpr std::int64_t kSchemaMajor = 8;
constexpr std::int64_t kStridedLayout = 7;
constexpr int kMaxNesting = 64;
constexpr std::array<std::string_view, 3> kBareWords = {"Infinity", "-Infinity", "NaN"};

size_t end_of_string(std::string_view text, size_t opening_quote) {
  size_t end = opening_quote + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

// Python writes bare words for floats that JSON lacks. This puts them in quotes.
std::string as_strict_json(std::string_view text) {
  std::string strict;
  int depth = 0;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const auto* word =
        std::ranges::find_if(kBareWords, [&](auto w) { return rest.starts_with(w); });
    if (word != kBareWords.end()) {
      strict += fmt::format("\"{}\"", *word);
      at += word->size();
      continue;
    }
    if (rest[0] == '{' || rest[0] == '[') ++depth;
    if (rest[0] == '}' || rest[0] == ']') --depth;
    require(depth <= kMaxNesting, "it nests more than {} deep, which is the limit", kMaxNesting);
    const size_t length = rest[0] == '"' ? end_of_string(rest, 0) : 1;
    strict += rest.substr(0, length);
    at += length;
  }
  return strict;
}

template <typename Parse>
auto parse_json(std::string_view text, Parse parse) {
  try {
    return parse(Json::parse(as_strict_json(text)));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail("it is malformed ({}). Export the model again", cause.substr(cause.find(' ') + 1));
  }
}

const Json::array_t& list_of(const Json& json) { return json.get_ref<const Json::array_t&>(); }
const Json::object_t& map_of(const Json& json) { return json.get_ref<const Json::object_t&>(); }
const std::string& text_of(const Json& json) { return json.get_ref<const std::string&>(); }

// A union is an object with one key.
const Json::object_t::value_type& choice_of(const Json& json) {
  require(map_of(json).size() == 1, "it is malformed (a union has {} members)", json.size());
  return *map_of(json).begin();
}

std::int64_t integer_of(const Json& json) {
  require(json.is_number_integer(), "it is malformed (a {} stands for an integer)",
          json.type_name());
  return json.get<std::int64_t>();
}

double real_of(const Json& json) {
  if (!json.is_string()) return json.get<double>();
  if (text_of(json) == "NaN") return std::numeric_limits<double>::quiet_NaN();
  require(text_of(json).ends_with("Infinity"), "it is malformed (a string stands for a float)");
  return std::numeric_limits<double>::infinity() * (text_of(json).starts_with('-') ? -1 : 1);
}

// A size that depends on data has no example.
std::int64_t example_of(const Json& size) {
  if (!size.contains("as_expr")) return integer_of(size.at("as_int"));
  const Json& hint = size.at("as_expr").at("hint");
  return hint.is_null() ? 1 : integer_of(hint.at("as_int"));
}

TensorMeta parse_meta(const Json& json) {
  TensorMeta meta = {.type = scalar_type(integer_of(json.at("dtype"))),
                     .is_strided = integer_of(json.at("layout")) == kStridedLayout,
                     .offset = example_of(json.at("storage_offset"))};
  for (const Json& size : list_of(json.at("sizes"))) {
    meta.sizes.push_back(example_of(size));
    meta.symbols.push_back(size.contains("as_expr") ? text_of(size.at("as_expr").at("expr_str"))
                                                    : "");
  }
  for (const Json& stride : list_of(json.at("strides"))) meta.strides.push_back(example_of(stride));
  if (!meta.is_strided) meta.strides.resize(meta.sizes.size());

  constexpr std::int64_t kFarthest = 2 * limits::kMaxTensorBytes;
  const auto is_sane = [](std::int64_t step) { return step >= 0 && step <= kFarthest; };
  element_count(meta.sizes);
  require(meta.sizes.size() <= limits::kMaxRank, "a tensor has rank {}; the limit is {}",
          meta.sizes.size(), limits::kMaxRank);
  require(meta.strides.size() == meta.sizes.size() && is_sane(meta.offset) &&
              std::ranges::all_of(meta.strides, is_sane) &&
              std::ranges::all_of(meta.sizes, is_sane),
          "a tensor's sizes {} or strides {} are out of range", to_string(meta.sizes),
          to_string(meta.strides));
  return meta;
}

FxGraph parse_graph(const Json& json);

Argument parse_choice(std::string_view key, const Json& json) {
  if (key == "as_none") return {};
  if (key == "as_tensor") return {.kind = Kind::Tensor, .text = text_of(json.at("name"))};
  if (key == "as_name") return {.kind = Kind::Symbol, .text = text_of(json)};
  if (key == "as_string") return {.kind = Kind::Text, .text = text_of(json)};
  if (key == "as_bool") return {Kind::Literal, json.get<bool>()};
  if (key == "as_float") return {Kind::Literal, real_of(json)};
  if (key == "as_int" || key == "as_scalar_type" || key == "as_layout") {
    return {Kind::Literal, integer_of(json)};
  }
  if (key == "as_graph") {
    return {.kind = Kind::Subgraph,
            .graph = std::make_shared<FxGraph>(parse_graph(json.at("graph")))};
  }
  if (key.ends_with('s')) {
    Argument list = {Kind::List};
    key.remove_suffix(1);
    for (const Json& item : list_of(json)) list.items.push_back(parse_choice(key, item));
    return list;
  }
  if (key.starts_with("as_sym_") || key == "as_optional_tensor") {
    return parse_choice(choice_of(json).first, choice_of(json).second);
  }
  return {.kind = Kind::Other, .text = std::string(key)};
}

Argument parse_argument(const Json& json) {
  return parse_choice(choice_of(json).first, choice_of(json).second);
}

std::vector<Argument> parse_flattened(const Json& json) {
  std::vector<Argument> arguments;
  for (const Json& item : list_of(json)) {
    const Argument argument = parse_argument(item);
    if (argument.kind != Kind::List) arguments.push_back(argument);
    arguments.insert(arguments.end(), argument.items.begin(), argument.items.end());
  }
  return arguments;
}

// The stack is "key,path,class" for each enclosing module, joined by semicolons.
std::string innermost_module(const Json& metadata) {
  if (!metadata.contains("nn_module_stack")) return {};
  const std::string_view stack = text_of(metadata.at("nn_module_stack"));
  const auto fields = split(stack.substr(stack.rfind(';') + 1), ',');
  return std::string(fields.size() >= 3 ? fields[fields.size() - 2] : "");
}

FxNode parse_node(const Json& json) {
  constexpr std::string_view kPrefix = "torch.ops.";
  FxNode node = {.target = text_of(json.at("target")),
                 .module = innermost_module(json.at("metadata")),
                 .outputs = parse_flattened(json.at("outputs"))};
  if (node.target.starts_with(kPrefix)) node.target.erase(0, kPrefix.size());
  for (const Json& input : list_of(json.at("inputs"))) {
    node.inputs.push_back({text_of(input.at("name")), parse_argument(input.at("arg"))});
  }
  // Older files name only a node's results.
  if (json.contains("name") && json.at("name").is_string()) node.name = text_of(json.at("name"));
  if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs.front().text;
  if (node.name.empty()) node.name = node.target;
  return node;
}

FxGraph parse_graph(const Json& json) {
  FxGraph graph = {parse_flattened(json.at("inputs")), parse_flattened(json.at("outputs"))};
  for (const Json& node : list_of(json.at("nodes"))) graph.nodes.push_back(parse_node(node));
  for (const auto& [name, meta] : map_of(json.at("tensor_values"))) {
    graph.tensors.emplace(name, parse_meta(meta));
  }
  return graph;
}

void parse_input_spec(const Json& json, Program& program) {
  const auto& [kind, spec] = choice_of(json);
  if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant") {
    program.stored_inputs.push_back(
        {text_of(spec.at("arg").at("name")), text_of(spec.at(kind + "_name"))});
  } else if (kind == "user_input") {
    const Argument input = parse_argument(spec.at("arg"));
    require(input.kind != Kind::Symbol, "the input '{}' is a dynamic number. Pass it as a tensor",
            input.text);
    if (input.kind == Kind::Tensor) program.user_inputs.push_back(input.text);
  } else {
    require(kind == "constant_input", "the model has a {} input, which is not supported", kind);
  }
}

void parse_output_spec(const Json& json, Program& program) {
  const auto& [kind, spec] = choice_of(json);
  if (kind == "user_output") {
    program.user_outputs.push_back(parse_argument(spec.at("arg")));
  } else if (kind == "buffer_mutation" || kind == "parameter_mutation") {
    const Json& path = spec.at(kind == "buffer_mutation" ? "buffer_name" : "parameter_name");
    program.mutations[text_of(path)] = text_of(spec.at("arg").at("name"));
  } else {
    require(kind == "user_input_mutation", "the model has a {} output, which is not supported",
            kind);
  }
}

std::optional<std::int64_t> bound_of(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(integer_of(json));
}

}  // namespace

Program parse_program(std::string_view json) {
  return parse_json(json, [](const Json& root) {
    const std::int64_t major = integer_of(root.at("schema_version").at("major"));
    require(major == kSchemaMajor, "its schema is version {}, and strop reads version {}", major,
            kSchemaMajor);

    const Json& module = root.at("graph_module");
    const Json& signature = module.at("signature");
    Program program = {parse_graph(module.at("graph"))};
    for (const Json& spec : list_of(signature.at("input_specs"))) parse_input_spec(spec, program);
    for (const Json& spec : list_of(signature.at("output_specs"))) parse_output_spec(spec, program);
    for (const auto& [symbol, range] : map_of(root.at("range_constraints"))) {
      program.ranges[symbol] = {bound_of(range.at("min_val")), bound_of(range.at("max_val"))};
    }
    return program;
  });
}

std::map<std::string, Payload> parse_payloads(std::string_view json, const std::string& folder) {
  return parse_json(json, [&](const Json& root) {
    std::map<std::string, Payload> payloads;
    for (const auto& [path, config] : map_of(root.at("config"))) {
      Payload& payload = payloads[path];
      payload.entry = folder + text_of(config.at("path_name"));
      if (!config.at("use_pickle").get<bool>()) payload.meta = parse_meta(config.at("tensor_meta"));
    }
    return payloads;
  });
}

}  // namespace strop::formats::pt2
