#include "npu/npu.h"
#include "quantize/quantize.h"
#include "runs/record.h"
#include "support/error.h"

namespace strop {
#ifdef PENDING_npu
std::vector<std::string> npu::npu_names() { return {}; }
npu::Converted npu::convert(const Graph&, std::string_view) { fail("convert is not built yet"); }
std::unique_ptr<Target> npu::make_ethos_u55_target() { fail("ethos-u55 is not built yet"); }
#endif
#ifdef PENDING_quantize
quantize::Quantized quantize::to_int8(const Graph&, std::span<const Tensors>) {
  fail("the quantizer is not built yet");
}
#endif
#ifdef PENDING_runs
void runs::record(const std::filesystem::path&, std::span<const Measurement>) {
  fail("recording is not built yet");
}
void runs::record_if_comparing(const Measurement&) {}
void runs::record_if_comparing(const std::string&, const std::string&, const Schedule&) {}
#endif
}  // namespace strop
