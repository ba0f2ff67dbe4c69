#include "driver/convert.h"

#include "driver/unsupported.h"
#include "support/error.h"
#include "support/progress.h"

namespace strop::driver {

Converted convert(const Model& model, const std::string& npu, const IoOptions& io) {
  refuse_unsupported(model.name, model.unsupported);
  show_progress("Converting " + model.name);
  Converted converted = for_model(model.name, [&] {
    const Deployment deployment(model, io.type.value_or(IoType::Quantized), io.channels_last);
    return npu::convert(deployment.graph(), npu);
  });
  clear_progress();
  return converted;
}

}  // namespace strop::driver
