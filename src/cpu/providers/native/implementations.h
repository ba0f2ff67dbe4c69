#pragma once

#include <string_view>

#include "cpu/providers/native/request.h"

namespace strop::cpu::native {

// float32/
template <GemmMethod How>
void consider_gemm(const Request& request);
void consider_dot(const Request& request);
void consider_gated(const Request& request);
void consider_winograd(const Request& request);
template <GemmMethod How>
void consider_depthwise(const Request& request);
void consider_matmul(const Request& request);
void consider_attention(const Request& request);
void consider_recurrent(const Request& request);
void consider_map(const Request& request);
void consider_binary(const Request& request);
void consider_pool(const Request& request);
void consider_reduce(const Request& request);
void consider_normalize(const Request& request);
void consider_fft(const Request& request);
void consider_banded(const Request& request);
void consider_trees(const Request& request);

// int8/, which also takes int16 activations
void consider_int8_layer(const Request& request);
void consider_int8_winograd(const Request& request);
void consider_int8_block(const Request& request);
void consider_int8_matmul(const Request& request);
void consider_int8_binary(const Request& request);
void consider_int8_pool(const Request& request);
void consider_int8_table(const Request& request);
void consider_int8_softmax(const Request& request);
void consider_int8_layer_norm(const Request& request);
void consider_int8_resize(const Request& request);
void consider_int8_conversion(const Request& request);

// movement/
void consider_copy(const Request& request);

/// Whether results are the reference's bytes, or only within the tolerance for floats.
enum class Results { Close, Exact };

struct Implementation {
  std::string_view name;
  void (*consider)(const Request&);
  Results results = Results::Close;
  Precision precision = Precision::Float32;
};

/// The one list that selection, `--prefer` and the tests read.
inline constexpr Implementation kImplementations[] = {
    {"gemm", consider_gemm<GemmMethod::Plain>},
    {"dot", consider_dot},
    {"gated", consider_gated},
    {"winograd", consider_winograd},
    {"depthwise", consider_depthwise<GemmMethod::Plain>},
    {"gemm_bf16", consider_gemm<GemmMethod::Bfloat16>, Results::Close, Precision::Bfloat16},
    {"depthwise_bf16", consider_depthwise<GemmMethod::Bfloat16>, Results::Close,
     Precision::Bfloat16},
    {"matmul", consider_matmul},
    {"attention", consider_attention},
    {"recurrent", consider_recurrent},
    {"map", consider_map},
    {"binary", consider_binary, Results::Exact},
    {"pool", consider_pool},
    {"reduce", consider_reduce},
    {"normalize", consider_normalize},
    {"fft", consider_fft},
    {"banded", consider_banded},
    {"trees", consider_trees, Results::Exact},
    {"copy", consider_copy, Results::Exact},
    {"int8_layer", consider_int8_layer, Results::Exact},
    {"int8_winograd", consider_int8_winograd, Results::Exact},
    {"int8_depthwise", consider_int8_block, Results::Exact},
    {"int8_matmul", consider_int8_matmul, Results::Exact},
    {"int8_binary", consider_int8_binary, Results::Exact},
    {"int8_pool", consider_int8_pool, Results::Exact},
    {"int8_table", consider_int8_table, Results::Exact},
    {"int8_softmax", consider_int8_softmax, Results::Exact},
    {"int8_layer_norm", consider_int8_layer_norm, Results::Exact},
    {"int8_resize", consider_int8_resize, Results::Exact},
    {"int8_conversion", consider_int8_conversion, Results::Exact},
};

}  // namespace strop::cpu::native
