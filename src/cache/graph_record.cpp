// A graph is written in the order in which it can be built. Values are numbered as they appear, and
// a constant follows its number where that is first used.

#include "cache/graph_record.h"

#include <unordered_map>

namespace strop::cache {
namespace {

class ValueWriter {
 public:
  explicit ValueWriter(Writer& writer) : writer_(writer) {}

  bool define(const Value& value) { return numbers_.try_emplace(&value, numbers_.size()).second; }

  void use(const Value& value) {
    const bool is_new = value.constant() != nullptr && define(value);
    writer_.write(numbers_.at(&value));
    if (is_new) writer_.write(value.name(), *value.constant());
  }

 private:
  Writer& writer_;
  std::unordered_map<const Value*, size_t> numbers_;
};

class ValueReader {
 public:
  ValueReader(Reader& reader, Graph& graph) : reader_(reader), graph_(graph) {}

  void define(Value& value) { values_.push_back(&value); }

  Value& use() {
    const auto number = reader_.read<size_t>();
    if (number == values_.size()) {
      auto name = reader_.read<std::string>();
      define(graph_.add_constant(reader_.read<Tensor>(), std::move(name)));
    }
    return *values_.at(number);
  }

 private:
  Reader& reader_;
  Graph& graph_;
  std::vector<Value*> values_;
};

void write_node(const Node& node, Writer& writer, ValueWriter& values) {
  writer.write(node.op(), node.origin(), node.inputs().size());
  for (const Value* input : node.inputs()) values.use(*input);
  for (const Value* output : node.outputs()) {
    values.define(*output);
    writer.write(output->type().quantization);
  }
}

void read_node(Graph& graph, Reader& reader, ValueReader& values) {
  auto op = reader.read<Op>();
  auto origin = reader.read<Origin>();
  std::vector<Value*> inputs(reader.read<size_t>());
  for (Value*& input : inputs) input = &values.use();
  for (Value* output : graph.add_node(std::move(op), inputs, std::move(origin)).outputs()) {
    values.define(*output);
    output->set_quantization(reader.read<std::optional<Quantization>>());
  }
}

}  // namespace

void encode(Writer& writer, const Tensor& tensor) {
  writer.write(tensor.type()).write_blob(tensor.bytes());
}

Tensor decode(Reader& reader, std::type_identity<Tensor> /*type*/) {
  auto type = reader.read<TensorType>();
  return Tensor::view_of(std::move(type), reader.read_blob(), reader.owner());
}

void encode(Writer& writer, const Graph& graph) {
  ValueWriter values(writer);
  writer.write(graph.inputs().size());
  for (const Value* input : graph.inputs()) {
    values.define(*input);
    writer.write(input->name(), input->type());
  }
  writer.write(graph.states().size());
  for (const State& state : graph.states()) {
    values.define(*state.current);
    writer.write(state.current->name(), state.initial, state.current->type().quantization);
  }
  writer.write(graph.node_count());
  for (const Node* node : graph.nodes()) write_node(*node, writer, values);
  writer.write(graph.outputs().size());
  for (const GraphOutput& output : graph.outputs()) {
    writer.write(output.name);
    values.use(*output.value);
  }
  for (const State& state : graph.states()) values.use(*state.next);
}

Graph decode(Reader& reader, std::type_identity<Graph> /*type*/) {
  Graph graph;
  ValueReader values(reader, graph);
  for (auto inputs = reader.read<size_t>(); inputs > 0; --inputs) {
    auto name = reader.read<std::string>();
    values.define(graph.add_input(std::move(name), reader.read<TensorType>()));
  }
  for (auto states = reader.read<size_t>(); states > 0; --states) {
    auto name = reader.read<std::string>();
    Value& current = graph.add_state(std::move(name), reader.read<Tensor>());
    current.set_quantization(reader.read<std::optional<Quantization>>());
    values.define(current);
  }
  for (auto nodes = reader.read<size_t>(); nodes > 0; --nodes) read_node(graph, reader, values);
  for (auto outputs = reader.read<size_t>(); outputs > 0; --outputs) {
    auto name = reader.read<std::string>();
    graph.add_output(std::move(name), values.use());
  }
  for (size_t i = 0; i < graph.states().size(); ++i) graph.set_next_state(i, values.use());
  return graph;
}

}  // namespace strop::cache
