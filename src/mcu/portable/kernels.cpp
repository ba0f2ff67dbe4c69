#include "mcu/portable/kernels.h"

#include "mcu/kernels/copy.h"
#include "mcu/kernels/ring.h"

#include "mcu/portable/classical/makers.h"
#include "mcu/portable/float/makers.h"
#include "mcu/portable/general/makers.h"
#include "mcu/portable/int8/makers.h"
#include "mcu/portable/maps/makers.h"
#include "mcu/portable/matmul.h"
#include "mcu/portable/runs/makers.h"
#include "mcu/portable/selection/makers.h"
#include "mcu/portable/signal/makers.h"
#include "mcu/portable/wide/makers.h"

namespace strop::mcu {
namespace {

std::vector<KernelMaker> as_untuned(std::vector<KernelMaker> makers) {
  for (KernelMaker& maker : makers) maker.is_tuned = false;
  return makers;
}

}  // namespace

KernelSet portable_kernels() {
  static const KernelMaker makers[] = {
      {"portable/fft", signal::fft},
      {"portable/banded", signal::banded},
      {"portable/fixed_fft", signal::fixed_fft},
      {"portable/front_end", signal::front_end},
      {"portable/svdf", signal::svdf},
      {"portable/conv", int8_convolution<int8::conv>},
      // It takes three times as long as a core's own int8 kernels, so reports point it out.
      {"portable/conv_int4", int8_convolution<int8::conv_int4, WeightBits::Four>, {}, false},
      {"portable/banded_int8", int8_convolution<int8::banded>},
      {"portable/depthwise", int8_convolution<int8::depthwise>},
      {"portable/add", int8::add},
      {"portable/channel_tables", int8::channel_tables},
      {"portable/pool", int8::pool},
      {"portable/global_average", int8::global_average},
      {"portable/softmax", int8::softmax},
      {"float/conv", floats::conv},
      {"float/layer_norm", floats::layer_norm},
      {"float/recurrent", floats::recurrent},
      {"float/reduce", floats::reduce},
      {"float/softmax", floats::softmax},
      {"wide/conv", wide::conv},
      {"portable/matmul", matmul},
      {"portable/pool_by_taps", maps::pool},
      {"portable/reduce", maps::reduce},
      {"portable/resize", maps::resize},
      {"portable/elementwise", runs::elementwise},
      {"portable/fused_elementwise", runs::fused_elementwise},
      {"portable/in_place", runs::in_place},
      {"portable/scan", runs::scan},
      {"portable/top_k", selection::top_k},
      {"portable/suppression", selection::non_max_suppression},
      {"portable/detect", selection::detect},
      {"portable/tree_table", classical::tree_table},
      {"portable/coupling", classical::coupling},
      {"portable/copy", copy_whole},
      {"portable/ring", turn_ring},
  };
  return makers;
}

KernelSet general_kernels() {
  static const std::vector<KernelMaker> makers = as_untuned({
      {"general/arg_reduce", general::arg_reduce},
      {"general/binary", general::binary},
      {"general/concat", general::concat},
      {"general/conv", general::conv},
      {"general/conversion", general::conversion},
      {"general/gather", general::gather},
      {"general/layer_norm", general::layer_norm},
      {"general/matmul", general::matmul},
      {"general/pad", general::pad},
      {"general/pool", general::pool},
      {"general/recurrent", general::recurrent},
      {"general/reduce", general::reduce},
      {"general/rescale", general::rescale},
      {"general/resize", general::resize},
      {"general/select", general::select},
      {"general/softmax", general::softmax},
      {"general/unary", general::unary},
  });
  return makers;
}

}  // namespace strop::mcu
