// Runs a model once on zeros, and prints what each step and operator took.

#include <strop/strop.h>

#include <iostream>
#include <vector>

class PrintingTracer : public strop::Tracer {
  void record(const strop::TraceEvent& event) override {
    const bool is_operator = event.kind == strop::TraceEvent::Kind::Operator;
    std::cout << (is_operator ? "  " : "") << event.name << ": " << event.end_ns - event.start_ns
              << " ns\n";
  }
};

int main(int argc, char** argv) try {
  if (argc < 2) throw strop::Error("usage: profile_model MODEL [PROVIDER]...");
  const strop::Model model = strop::Model::load(argv[1]);
  strop::Session session(model, {.threads = 1, .prefer = {argv + 2, argv + argc}});

  std::vector<std::vector<std::byte>> buffers;
  std::vector<std::span<const std::byte>> inputs;
  std::vector<std::span<std::byte>> outputs;
  for (const auto& input : model.inputs()) inputs.emplace_back(buffers.emplace_back(input.bytes));
  for (const auto& output : model.outputs())
    outputs.emplace_back(buffers.emplace_back(output.bytes));

  PrintingTracer tracer;
  session.attach(&tracer);
  session.run(inputs, outputs);
} catch (const strop::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
