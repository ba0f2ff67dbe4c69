#include "cortex_m/kernels/copy.h"
#include "cortex_m/kernels/general/makers.h"
#include "cortex_m/kernels/helium/makers.h"
#include "cortex_m/kernels/kernel.h"
#include "cortex_m/kernels/plain/plain.h"
#include "cortex_m/kernels/smlad/smlad.h"

namespace strop::cortex_m {

std::span<const KernelMaker> kernel_makers() {
  using enum InstructionSet;
  static constexpr KernelMaker kMakers[] = {
      {"smlad/conv", Dsp, convolution<smlad_conv>},
      {"smlad/winograd", Dsp, convolution<smlad_winograd>},
      {"smlad/depthwise", Dsp, convolution<smlad_depthwise>},
      {"smlad/depthwise_3x3", Dsp, convolution<smlad_depthwise_3x3>},
      {"smlad/add", Dsp, smlad_add},
      {"smlad/max_pool", Dsp, smlad_max_pool},
      {"smlad/global_average", Dsp, smlad_global_average},
      {"plain/conv", Plain, convolution<plain_conv>},
      {"plain/depthwise", Plain, convolution<plain_depthwise>},
      {"plain/add", Plain, plain_add},
      {"plain/pool", Plain, plain_pool},
      {"plain/global_average", Plain, plain_global_average},
      {"plain/softmax", Plain, plain_softmax},
      {"plain/copy", Plain, plain_copy},

      {"helium/conv", Helium, convolution<helium::conv>},
      {"helium/depthwise", Helium, convolution<helium::depthwise>},
      {"helium/binary", Helium, helium::binary},
      {"helium/pool", Helium, helium::pool},
      {"helium/global_average", Helium, helium::global_average},

      {"general/arg_reduce", Plain, general::arg_reduce},
      {"general/binary", Plain, general::binary},
      {"general/concat", Plain, general::concat},
      {"general/conv", Plain, general::conv},
      {"general/conversion", Plain, general::conversion},
      {"general/gather", Plain, general::gather},
      {"general/layer_norm", Plain, general::layer_norm},
      {"general/matmul", Plain, general::matmul},
      {"general/pad", Plain, general::pad},
      {"general/pool", Plain, general::pool},
      {"general/recurrent", Plain, general::recurrent},
      {"general/reduce", Plain, general::reduce},
      {"general/rescale", Plain, general::rescale},
      {"general/resize", Plain, general::resize},
      {"general/select", Plain, general::select},
      {"general/softmax", Plain, general::softmax},
      {"general/strided_copy", Plain, general::strided_copy},
      {"general/unary", Plain, general::unary},
  };
  return kMakers;
}

}  // namespace strop::cortex_m
