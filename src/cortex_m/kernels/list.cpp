#include "cortex_m/kernels/copy.h"
#include "cortex_m/kernels/kernel.h"
#include "cortex_m/kernels/plain/plain.h"
#include "cortex_m/kernels/smlad/smlad.h"

namespace strop::cortex_m {

std::span<const KernelMaker> kernel_makers() {
  using enum InstructionSet;
  static constexpr KernelMaker kMakers[] = {
      {"smlad/conv", Dsp, convolution<smlad_conv>},
      {"smlad/depthwise", Dsp, convolution<smlad_depthwise>},
      {"smlad/depthwise_3x3", Dsp, convolution<smlad_depthwise_3x3>},
      {"smlad/max_pool", Dsp, smlad_max_pool},
      {"smlad/global_average", Dsp, smlad_global_average},
      {"plain/conv", Plain, convolution<plain_conv>},
      {"plain/depthwise", Plain, convolution<plain_depthwise>},
      {"plain/add", Plain, plain_add},
      {"plain/pool", Plain, plain_pool},
      {"plain/global_average", Plain, plain_global_average},
      {"plain/softmax", Plain, plain_softmax},
      {"plain/copy", Plain, plain_copy},
  };
  return kMakers;
}

}  // namespace strop::cortex_m
