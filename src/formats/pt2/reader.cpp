#include "formats/pt2/reader.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/common/inputs.h"
#include "formats/lowering/float16.h"
#include "formats/pt2/cut.h"
#include "formats/pt2/operators/operators.h"
#include "formats/pt2/translator.h"
#include "formats/pt2/weights.h"
#include "ir/ops/unsupported.h"
#include "support/text.h"

namespace strop::formats::pt2 {
namespace {

constexpr std::string_view kZipMagic = "PK\x03\x04";
constexpr std::string_view kPickleMagic = "\x80";
constexpr const char* kProgramEntry = "models/model.json";

[[noreturn]] void ask_for_export(std::string_view what_it_is) {
  fail(
      "it is {}, and strop never unpickles anything. Export the model with torch 2.9 or later:\n"
      "  program = torch.export.export(model.eval(), (example_input,))\n"
      "  torch.export.save(program, \"model.pt2\")",
      what_it_is);
}

void require_export(Archive& archive) {
  if (archive.contains("constants.pkl")) ask_for_export("a TorchScript file");
  if (archive.contains("data.pkl")) ask_for_export("a pickle from torch.save");
  if (archive.contains("serialized_exported_program.json") ||
      archive.contains("data/weights/model.pt")) {
    ask_for_export("an old .pt2 file with pickled weights");
  }
  require(archive.contains(kProgramEntry),
          "it is a ZIP archive without '{}', so not a model from torch.export.save", kProgramEntry);
  require(!archive.contains("byteorder") || archive.read("byteorder").text() == "little",
          "it was saved on a big-endian machine. Export it on a little-endian one");
}

Program program_in(Archive& archive) {
  require_export(archive);
  const std::string_view json = archive.read(kProgramEntry).text();
  return with_context(kProgramEntry, [&] { return parse_program(json); });
}

std::set<std::string> float16_outputs_of(const Program& program) {
  std::set<std::string> names;
  for (size_t i = 0; i < program.user_outputs.size(); ++i) {
    const Argument& output = program.user_outputs[i];
    if (output.kind == Argument::Kind::Tensor && program.graph.meta(output.text).type.is_float16())
      names.insert(program.output_name(i));
  }
  return names;
}

// A lone symbol is spelled "Symbol('s77', positive=True, integer=True)".
void check_range(const Program& program, std::string_view expression, std::int64_t size) {
  const auto parts = split(expression, '\'');
  if (parts.size() < 2 || parts[0] != "Symbol(") return;
  const auto found = program.ranges.find(std::string(parts[1]));
  if (found == program.ranges.end()) return;

  // PyTorch assumes that a dynamic size is at least 2, but does not hold its callers to that.
  const auto& [min, max] = found->second;
  require(min.value_or(0) <= 2 || size >= *min, "the model was exported for at least {}, not {}",
          min.value_or(0), size);
  require(size <= max.value_or(size), "the model was exported for at most {}, not {}",
          max.value_or(0), size);
}

/// One pass over a program, in which the stored inputs named in `states` can change.
class Reading {
 public:
  Reading(const Program& program, const Weights& weights, std::set<std::string> states)
      : program_(program),
        weights_(weights),
        states_(std::move(states)),
        translator_(graph_),
        scope_(translator_.open(program.graph)) {}

  Graph run(const ReadOptions& options) {
    bind_user_inputs(options);
    for (const StoredInput& input : program_.stored_inputs) {
      with_context(fmt::format("'{}'", input.path), [&] { bind_stored(input); });
    }
    translator_.translate(scope_);
    add_results();
    if (graph_.nodes<Unsupported>().empty()) graph_.remove_dead_nodes();
    return std::move(graph_);
  }

  /// After `run`: the paths of the stored inputs that turned out to change.
  std::set<std::string> written() const {
    std::set<std::string> paths = states_;
    for (const StoredInput& input : program_.stored_inputs) {
      if (Variables::is_written(scope_.variable(input.tensor))) paths.insert(input.path);
    }
    return paths;
  }

 private:
  void bind(const std::string& name, Value* value) {
    scope_.bind(name, {&translator_.variables().add(value)});
  }

  void bind_user_inputs(const ReadOptions& options) {
    std::vector<DeclaredInput> declared;
    for (const std::string& name : program_.user_inputs) {
      const TensorMeta& meta = program_.graph.meta(name);
      const DType dtype =
          with_context(fmt::format("input '{}'", name), [&] { return meta.type.as_input(); });
      declared.push_back({name, {dtype, meta.declared_shape()}});
    }
    const std::vector<Value*> values = add_inputs(graph_, declared, options);
    for (size_t i = 0; i < values.size(); ++i) {
      const std::string& name = declared[i].name;
      check_symbols(name, values[i]->shape());
      bind(name, values[i]);
    }
  }

  void check_symbols(const std::string& input, const Shape& shape) {
    const std::vector<std::string>& symbols = program_.graph.meta(input).symbols;
    for (size_t axis = 0; axis < symbols.size(); ++axis) {
      if (symbols[axis].empty()) continue;
      with_context(fmt::format("input '{}', axis {}", input, axis), [&] {
        const std::int64_t size = symbol_sizes_.emplace(symbols[axis], shape[axis]).first->second;
        require(size == shape[axis], "it is {}, but the model ties it to an axis of {}",
                shape[axis], size);
        check_range(program_, symbols[axis], size);
      });
    }
  }

  void bind_stored(const StoredInput& input) {
    const bool is_state = states_.contains(input.path);
    if (!is_state && !scope_.is_used(input.tensor)) return bind(input.tensor, nullptr);
    try {
      const StoredTensor tensor = weights_.load(input.path);
      const SourceEmitter emitter(graph_, {}, translator_.float64());
      if (!is_state) return bind(input.tensor, &emitter.stored(tensor, input.path).value());
      if (tensor.type.is_float64()) {
        refuse(
            "it is a float64 buffer that changes, which float32 would round at every call. Export "
            "it in float32");
      }
      if (weights_.is_shared(input.path)) refuse("it changes, and shares memory with another");
      bind(input.tensor, &graph_.add_state(input.path, tensor.elements));
      state_inputs_.push_back(input);
    } catch (const Refusal& refusal) {
      graph_.add_node(Unsupported{"stored tensor", refusal.what()}, {},
                      {input.tensor, {input.path}});
      bind(input.tensor, nullptr);
    }
  }

  // Null only after an unsupported operator.
  Value* final_value(const std::string& name) {
    Value* value = Variables::read(scope_.variable(name), SourceEmitter(graph_, {name}));
    require(value != nullptr || !graph_.nodes<Unsupported>().empty(), "'{}' has no value", name);
    return value;
  }

  void add_results() {
    for (size_t i = 0; i < program_.user_outputs.size(); ++i) {
      const Argument& output = program_.user_outputs[i];
      const std::string& name = program_.output_name(i);
      if (output.kind == Argument::Kind::None) continue;
      require(output.kind == Argument::Kind::Tensor,
              "the model returns a Python value. Make it return tensors only");
      require(!program_.graph.meta(output.text).is_complex(),
              "the output '{}' is complex. Return torch.view_as_real of it", name);
      if (Value* value = final_value(output.text)) graph_.add_output(name, *value);
    }
    for (size_t i = 0; i < state_inputs_.size(); ++i) {
      const auto& [tensor, path] = state_inputs_[i];
      const auto mutation = program_.mutations.find(path);
      Value* next = final_value(mutation != program_.mutations.end() ? mutation->second : tensor);
      if (next != nullptr) graph_.set_next_state(i, *next);
    }
  }

  const Program& program_;
  const Weights& weights_;
  std::set<std::string> states_;
  Graph graph_;
  Translator translator_;
  Scope& scope_;
  std::vector<StoredInput> state_inputs_;
  std::map<std::string, std::int64_t> symbol_sizes_;
};

bool computes_in_float16(const FxGraph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const FxNode& node) {
    return std::ranges::any_of(node.outputs, [&](const Argument& output) {
      const auto meta = graph.tensors.find(output.text);
      return meta != graph.tensors.end() && meta->second.type.is_float16();
    });
  });
}

// One example tensor that is given for two arguments makes the export read one of them for both.
void warn_of_merged_inputs(const Graph& graph) {
  const auto is_read = [](const Value* input) {
    return !input->consumers().empty() || input->is_result();
  };
  if (!graph.nodes<Unsupported>().empty()) return;
  std::set<std::string> read_types;
  for (const Value* input : graph.inputs()) {
    if (is_read(input)) read_types.insert(to_string(input->type()));
  }
  std::vector<std::string> suspects;
  for (const Value* input : graph.inputs()) {
    if (is_read(input) || !read_types.contains(to_string(input->type()))) continue;
    suspects.push_back("'" + input->name() + "'");
  }
  if (suspects.empty()) return;
  warn(fmt::format(
      "the model never reads its input {}. If it was exported with one example tensor for that and "
      "for another input, PyTorch merged the two: export it again with a clone",
      join(suspects, " or ")));
}

}  // namespace

bool is_pytorch(std::string_view bytes) {
  return bytes.starts_with(kZipMagic) || bytes.starts_with(kPickleMagic);
}

SourceModel read(const MappedFile& file, ReadOptions options) {
  if (file.text().starts_with(kPickleMagic)) ask_for_export("a pickle");
  Archive archive(file);
  Program program = program_in(archive);
  if (!options.outputs.empty()) cut_program(program, options);
  const Weights weights(archive);

  std::set<std::string> states;
  for (const auto& [path, next] : program.mutations) states.insert(path);
  Reading reading(program, weights, states);
  Graph graph = reading.run(options);

  // A plain export does not say which buffers it writes to. That shows only on reading it, by
  // which time they were taken for constants.
  if (reading.written() != states)
    graph = Reading(program, weights, reading.written()).run(options);
  warn_of_merged_inputs(graph);
  if (computes_in_float16(program.graph)) warn_of_float16();
  return {std::move(graph), {.float16_outputs = float16_outputs_of(program)}};
}

Dataflow read_dataflow(const MappedFile& file, const ReadOptions& /*options*/) {
  Archive archive(file);
  return dataflow_of(program_in(archive));
}

std::vector<std::string> operator_names() { return aten_operators().names(); }

}  // namespace strop::formats::pt2
