#include "formats/tflite/read/sources.h"

#include <algorithm>

#include "support/text.h"

namespace strop::formats::tflite {
namespace {

constexpr size_t kMaxSources = 16;

std::string_view main_part(const std::vector<std::string_view>& parts) {
  for (const std::string_view operation : {"/BiasAdd", "/depthwise", "/MatMul"}) {
    for (const std::string_view part : parts) {
      if (part.ends_with(operation)) return part;
    }
  }
  return parts.back();
}

// Our writer tells the tensors of one layer apart as "conv", "conv#1" and so on.
std::string_view without_serial_number(std::string_view name) {
  const size_t mark = name.find_last_not_of("0123456789");
  const bool has_number = mark != std::string_view::npos && mark > 0 && name[mark] == '#';
  return has_number ? name.substr(0, mark) : name;
}

std::string layer_of(std::string_view part) { return std::string(part.substr(0, part.rfind('/'))); }

}  // namespace

std::vector<std::string> sources_in(std::string_view tensor_name) {
  tensor_name = without_serial_number(tensor_name);
  std::vector<std::string_view> parts = split(tensor_name, ';');
  if (parts.size() == 1) return {std::string(tensor_name)};
  const auto has = [](std::string_view part, std::string_view word) {
    return part.find(word) != std::string_view::npos;
  };
  std::erase_if(parts,
                [&](std::string_view part) { return part.empty() || has(part, "ReadVariableOp"); });
  if (parts.empty()) return {std::string(tensor_name)};

  std::vector<std::string> sources = {layer_of(main_part(parts))};
  for (const std::string_view part : parts) {
    // Convolutions share one constant of zeros, which brings another layer's name along.
    if (has(part, "/Conv2D") || sources.size() == kMaxSources) continue;
    if (std::ranges::count(sources, layer_of(part)) == 0) sources.push_back(layer_of(part));
  }
  return sources;
}

Origin origin_of(const File& file, const fb::Subgraph& subgraph, const fb::Operator& stored,
                 size_t position) {
  Origin origin = {fmt::format("{}_{}", name_of(file.code_of(stored)), position)};
  for (char& letter : origin.name) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  const std::vector<std::int64_t> outputs = integers_of(stored.outputs());
  if (!outputs.empty()) origin.sources = sources_in(tensor_name(subgraph, outputs.front()));
  return origin;
}

}  // namespace strop::formats::tflite
