#include "cortex_m/cortex_m.h"
#include "fuzz/fuzzer.h"
#include "fuzz/text.h"
#include "report/bench.h"
#include "report/traces.h"
#include "runs/lines.h"
#include "runs/model.h"
#include "runs/stored.h"
#include "runs/test_log.h"

namespace strop::fuzz {
namespace {

void read_as_test_log(std::string_view text) {
  using enum runs::LogFormat;
  runs::detect_log_format(text);
  for (const runs::LogFormat format : {GoogleTest, GoogleBenchmark, Pytest, Unknown}) {
    runs::parse_log(text, format);
  }
  runs::gpu_costs(text, text);
}

// As `bench --from-log` does with every report asked for.
void read_as_board_log(std::string_view text) {
  const std::vector results = cortex_m::read_self_test_log(text, std::nullopt);
  report::bench_text(results, true);
  report::bench_json(results);
  report::bench_html(results);
  report::encode_etdump(results);
  report::encode_perfetto(results);
  for (const Measurement& result : results) runs::encode_result(runs::test_of(result));
}

void read_log(std::string_view input) {
  std::string text(input);
  runs::clean_text(text);
  read_as_test_log(text);
  read_as_board_log(text);
}

}  // namespace

Fuzzer log_fuzzer() { return {"logs", read_log, mutate_text, splice_lines}; }

}  // namespace strop::fuzz
