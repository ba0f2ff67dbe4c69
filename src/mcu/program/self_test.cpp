#include "mcu/program/self_test.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "ir/logits.h"
#include "mcu/program/files.h"
#include "mcu/program/handle.h"
#include "reference/reference.h"
#include "results/difference.h"
#include "support/text.h"

namespace strop::mcu {
namespace {

constexpr std::string_view kSelfTestDeclaration = R"(
/* Runs the model on stored inputs, checks the results, and gives `print` the cycles of each step,
   one whole line in each call. Save that text for `strop bench --from-log`. Returns 0 if the results are right.
   It uses the core's cycle counter; on one that has none, define ${NAME}_CYCLES() as a 32-bit
   counter that counts up.$remark */
int ${name}_benchmark($handle, void (*print)(const char *text));
)";

constexpr std::string_view kReadCycles = R"(
    static uint32_t $name(void) {
    #if defined(${NAME}_CYCLES)
      return ${NAME}_CYCLES();
    #elif $has_counter
      $read_counter
    #else
      return 0;
    #endif
    })";

constexpr std::string_view kStartCycles = R"(
    static uint32_t $name(void) {
    #if !defined(${NAME}_CYCLES) && $has_counter
      $start_counter
    #endif
      return $now();
    })";

// A logger puts its own text around whatever it is given, so lines are put together first.
constexpr std::string_view kAppendText = R"(
    static char *$name(char *end, uint32_t *sum, const char *text) {
      while ((*end = *text++) != 0) *sum = *sum * ${factor}u + (unsigned char)*end++;
      return end;
    })";

constexpr std::string_view kAppendNumber = R"(
    static char *$name(char *end, uint32_t *sum, const char *before, uint32_t number) {
      char digits[11], *first = digits + sizeof digits - 1;
      *first = 0;
      do *--first = (char)('0' + number % 10); while ((number /= 10) != 0);
      return $append_text($append_text(end, sum, before), sum, first);
    })";

// Holds the last line, or what follows the description in any other.
constexpr size_t kRoomForNumbers = 80;

constexpr std::string_view kSelfTest = R"(
    int $name($handle, void (*print)(const char *text)) {
      $opening
      uint32_t mismatches = 0, sum = 0, cycles;
      char line[$line_size], *end;
      $append_text(line, &sum, "$begin;\n");
      print(line);

      ${model}_reset($memory);
      $load_inputs
      cycles = $start();
      ${model}_run($memory);
      const uint32_t total = $now() - cycles;
      $check_outputs

      ${model}_reset($memory);
      $load_inputs
      $steps
      ${model}_reset($memory);

      end = $append_number(line, &sum, "${marker}end cycles=", total);
      end = $append_number(end, &sum, " mismatches=", mismatches);
      end = $append_number(end, &sum, "$checksum_key", sum);
      $append_text(end, &sum, ";\n");
      print(line);
      return mismatches != 0;
    })";

constexpr std::string_view kTimedStep = R"(
    cycles = $start();
    ${model}_step_$index($step_argument);
    end = $append_number(line, &sum, "$description cycles=", $now() - cycles);
    $append_text(end, &sum, ";\n");
    print(line);)";

// Short enough for any C compiler's strings, and safe in one.
std::string log_value(std::string_view text) {
  constexpr size_t kLongestValue = 200;
  std::string value;
  for (const unsigned char letter : text.substr(0, kLongestValue)) {
    const bool is_plain =
        letter < 128 &&
        (std::isalnum(letter) != 0 || std::string_view("_./:+-").find(letter) != std::string::npos);
    value += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return value;
}

std::string begin_line(const Program& program, const Options& options) {
  return fmt::format(
      "{}begin format={} model={} target={} macs={} steps={} arena={} weights={} ram={} flash={} "
      "chip={} hz={}",
      kLogMarker, kLogFormat, log_value(options.self_test->model), options.core->name,
      options.self_test->macs, program.schedule.steps.size(), program.schedule.arena_bytes,
      program.schedule.weight_bytes, program.estimate.ram_bytes, program.estimate.flash_bytes,
      log_value(options.core->chip),
      std::llround(std::min(options.clock_or_usual() * kHertzInMegahertz, double{UINT32_MAX})));
}

std::string step_line(const Step& step) {
  return fmt::format(
      "{}step name={} kinds={} source={} output={} macs={} ram={} flash={} planned={}", kLogMarker,
      log_value(step.name), fmt::join(step.kinds, ","),
      log_value(step.sources.empty() ? step.nodes.front() : step.sources.front()),
      fmt::join(step.outputs.empty() ? Shape{} : step.outputs.front(), ","), step.macs,
      step.ram_bytes, step.flash_bytes.value_or(0),
      std::max<std::int64_t>(step.planned_cycles.value_or(0), 0));
}

// A statement that counts the elements that differ: floats by the tolerance of `verified`.
std::string count_mismatches(CUnit& unit, const std::string& address, const Tensor& expected) {
  constexpr std::string_view kIntegers = R"(
      static uint32_t $name(const $type *actual, const $type *expected, int count) {
        uint32_t mismatches = 0;
        $for (int i = 0; i < count; ++i) mismatches += actual[i] != expected[i];
        return mismatches;
      })";
  constexpr std::string_view kFloats = R"(
      static uint32_t $name(const float *actual, const float *expected, int count, float tolerance) {
        uint32_t mismatches = 0;
        $for (int i = 0; i < count; ++i) {
          const float a = actual[i], e = expected[i];
          mismatches += !(a == e || (a != a && e != e) || (a - e <= tolerance && e - a <= tolerance));
        }
        return mismatches;
      })";
  std::string tolerance;
  if (expected.type().is_float32()) {
    tolerance = ", " + float_literal(static_cast<float>(usual_tolerance(expected).absolute));
  }
  const std::string type = c_type(expected.dtype());
  const std::string count =
      unit.define("count_mismatches", tolerance.empty() ? kIntegers : kFloats, {{"type", type}});
  return fmt::format("mismatches += {}((const {} *)({}), {}, {}{});\n", count, type, address,
                     unit.array("expected", expected), expected.type().elements(), tolerance);
}

struct ExpectedResults {
  Tensors outputs;
  Tensors logits;
};

ExpectedResults expected_results(const Graph& graph, const Tensors& inputs) {
  Graph watched = graph.clone();
  for (Value* logits : final_logits(watched)) watched.add_output(logits->name(), *logits);
  const Tensors results = reference::run(watched, inputs);
  const auto first_logits = results.begin() + std::ssize(graph.outputs());
  return {{results.begin(), first_logits}, {first_logits, results.end()}};
}

}  // namespace

std::string add_self_test(CUnit& unit, const Program& program, const Graph& graph,
                          const Options& options) {
  const Tensors& inputs = options.self_test->inputs;
  const ExpectedResults expected = expected_results(graph, inputs);
  const Fields prefix = {{"NAME", macro_prefix_of(options.name)}};
  unit.set_array_prefix("self_test");
  unit.include("string.h");
  const Fields text_appender = {
      {"append_text", unit.define("append_text", kAppendText, {{"factor", kChecksumFactor}})}};
  const Handle handle(options.name, program.memories);
  const auto address_of = [&](const ArenaTensor& tensor) {
    return handle.is_struct() ? handle.address(tensor.location, "const int8_t")
                              : (Index("bytes") + tensor.location.offset).text();
  };
  const Dialect& dialect = unit.core().dialect;
  const Fields counter = prefix + Fields{{"has_counter", dialect.has_counter},
                                         {"start_counter", dialect.start_counter},
                                         {"read_counter", dialect.read_counter}};
  const Fields clock = {{"now", unit.define("read_cycles", kReadCycles, counter)}};
  const Fields fields =
      text_appender + clock +
      Fields{{"model", options.name},
             {"handle", handle.parameter()},
             {"memory", handle.name()},
             {"step_argument", handle.is_struct() ? handle.name() : "bytes"},
             {"marker", kLogMarker},
             {"checksum_key", kChecksumKey},
             {"start", unit.define("start_cycles", kStartCycles, counter + clock)},
             {"append_number", unit.define("append_number", kAppendNumber, text_appender)}};

  std::string opening = handle.is_struct() ? "" : "int8_t *const bytes = (int8_t *)arena;";
  std::string load_inputs;
  std::string remark;
  if (options.firmware.separates_io) {
    // The caller's input buffers may be read-only, so the stored inputs take their place.
    opening =
        handle.struct_type() + " with_stored_inputs = *memory;\nmemory = &with_stored_inputs;\n";
    remark = " It needs no buffers for the inputs.";
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    const ArenaTensor& input = program.inputs[index];
    const std::string stored = unit.array("input", inputs[index]);
    if (const Memory& memory = program.memories[input.location.memory];
        memory.is_callers_buffer()) {
      opening += fmt::format("with_stored_inputs.{} = {};\n", memory.name, stored);
    } else {
      load_inputs +=
          fmt::format("memcpy({}, {}, {});\n",
                      handle.is_struct() ? handle.address(input.location)
                                         : fmt::format("bytes + {}", input.location.offset),
                      stored, inputs[index].bytes().size());
    }
  }
  std::string check_outputs;
  for (size_t index = 0; index < program.outputs.size(); ++index) {
    check_outputs +=
        count_mismatches(unit, address_of(program.outputs[index]), expected.outputs[index]);
  }
  std::string steps;
  const std::string begin = begin_line(program, options);
  size_t longest_line = begin.size();
  for (int step = 0; step < std::ssize(program.schedule.steps); ++step) {
    for (size_t index = 0; index < program.logits.size(); ++index) {
      if (program.logits[index].step != step) continue;
      steps += count_mismatches(unit, address_of(program.logits[index].placement),
                                expected.logits[index]);
    }
    const std::string description = step_line(program.schedule.steps[step]);
    longest_line = std::max(longest_line, description.size());
    steps += fill(kTimedStep, fields + Fields{{"index", step}, {"description", description}});
  }
  unit.define(options.name + "_benchmark", kSelfTest,
              fields + Fields{{"begin", begin},
                              {"line_size", std::to_string(longest_line + kRoomForNumbers)},
                              {"opening", opening},
                              {"load_inputs", load_inputs},
                              {"check_outputs", check_outputs},
                              {"steps", steps}});
  return fill(
      kSelfTestDeclaration,
      prefix + Fields{{"name", options.name}, {"handle", handle.parameter()}, {"remark", remark}});
}

}  // namespace strop::mcu
