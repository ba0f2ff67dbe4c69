#include "driver/jobs/bench_files.h"

#include <algorithm>

#include "report/bench.h"
#include "report/traces.h"
#include "runs/record.h"
#include "support/output.h"

namespace strop::driver {

void BenchFiles::check() const {
  if (!etdump.empty() || !trace.empty()) require_tracing();
  if (!record.empty()) require_writable(std::filesystem::path(record) / "command");
}

void BenchFiles::write(std::span<const Measurement> results, const DataReports& data) const {
  std::vector<OutputFile> files;
  if (!json.empty()) files.push_back({json, report::bench_json(results, data)});
  if (!html.empty()) files.push_back({html, report::bench_html(results)});
  if (!etdump.empty()) files.push_back({etdump, report::encode_etdump(results)});
  if (!trace.empty()) files.push_back({trace, report::encode_perfetto(results)});
  if (!record.empty()) {
    std::ranges::move(runs::record_files(record, results), std::back_inserter(files));
  }
  write_files(files);
}

}  // namespace strop::driver
