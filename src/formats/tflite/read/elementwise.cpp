#include "formats/tflite/correspondence.h"
#include "formats/tflite/read/translations.h"
#include "formats/tflite/read/unsigned.h"
#include "ir/ops/conversion.h"
#include "support/error.h"

namespace strop::formats::tflite {
namespace {

Activation activation_of_binary(const Operation& op, Binary::Kind kind) {
  switch (kind) {
    case Binary::Kind::Add: return fused_activation(op.options<fb::AddOptions>().activation);
    case Binary::Kind::Sub: return fused_activation(op.options<fb::SubOptions>().activation);
    case Binary::Kind::Mul: return fused_activation(op.options<fb::MulOptions>().activation);
    case Binary::Kind::Div: return fused_activation(op.options<fb::DivOptions>().activation);
    default: return {};
  }
}

void read_floor_div(const Operation& op) {
  const Builder& builder = op.builder;
  require(!op.input(0).type().is_quantized(), "it is supported only without quantization");
  if (op.input(0).type().is_float32()) {
    op.compute(Unary{Unary::Kind::Floor}, {&builder.add(Binary{Binary::Kind::Div}, op.inputs())});
    return;
  }
  Value& remainder = builder.add(Binary{Binary::Kind::FloorMod}, op.inputs());
  Value& multiple = builder.add(Binary{Binary::Kind::Sub}, {&op.input(0), &remainder});
  op.compute(Binary{Binary::Kind::Div}, {&multiple, &op.input(1)});
}

void read_add_n(const Operation& op) {
  require(!op.input(0).type().is_quantized(), "it is supported only without quantization");
  Value* sum = &op.input(0);
  for (size_t i = 1; i < op.input_count(); ++i) {
    sum = &op.builder.add(Binary{Binary::Kind::Add}, {sum, &op.input(i)});
  }
  op.set_output(*sum);
}

void read_select_v2(const Operation& op) {
  Value& chosen = op.input(1);
  Value& otherwise = relabel(op.builder, op.input(2), chosen.type().quantization);
  op.set_output(op.builder.add(Select{}, {&op.input(0), &chosen, &otherwise}));
}

void read_select(const Operation& op) {
  require(op.input(0).rank() != 1 || op.input(1).rank() <= 1,
          "a condition that picks whole rows is not supported");
  read_select_v2(op);
}

void read_gelu(const Operation& op) {
  const bool approximate = op.options<fb::GeluOptions>().approximate;
  op.compute(Unary{approximate ? Unary::Kind::GeluTanh : Unary::Kind::Gelu}, op.inputs());
}

void read_leaky_relu(const Operation& op) {
  op.compute(Unary{Unary::Kind::LeakyRelu, op.options<fb::LeakyReluOptions>().alpha}, op.inputs());
}

void read_elu(const Operation& op) { op.compute(Unary{Unary::Kind::Elu, 1}, op.inputs()); }

// These two take and give uint8 as it is: they are how a model changes sign at its ends.
void read_quantize(const Operation& op) {
  const TensorType type = type_of(op.scope.tensor(op.output_tensor()));
  require(op.output_type().is_quantized(), "its output has no scale");
  Value& input = op.scope.value(op.builder, op.input_tensor(0));
  op.bind_output(op.builder.add(Quantize{type.dtype}, {&input}, type.quantization));
}

void read_dequantize(const Operation& op) {
  Value& input = op.scope.value(op.builder, op.input_tensor(0));
  // 16-bit floats were widened when they were read.
  op.set_output(input.type().is_float32() ? input : op.builder.add(Dequantize{}, {&input}));
}

void read_cast(const Operation& op) {
  const fb::Tensor& output = op.scope.tensor(op.output_tensor());
  const bool is_unsigned = output.type() == fb::ElementType::UINT32;
  require(is_unsigned || ours_for(kElementTypes, output.type()).has_value(), "it casts to {}",
          fb::EnumNameElementType(output.type()));
  const TensorType type = type_of(output);
  Value* input = &op.scope.declared_value(op.builder, op.input_tensor(0));
  // Only floats and int64 tell a uint32 from the int32 with its bits.
  if (is_unsigned && input->type().is_real()) input = &op.builder.add(Cast{DType::Int64}, {input});
  if (type.is_real() || type.dtype == DType::Int64) {
    input = &across_port(op.builder, *input, op.scope.tensor(op.input_tensor(0)));
  }
  op.bind_output(op.builder.add(Cast{type.dtype}, {input}, type.quantization));
}

}  // namespace

Translations elementwise_translations() {
  Translations translations = {
      {"ADD_N", read_add_n},           {"CAST", read_cast},
      {"DEQUANTIZE", read_dequantize}, {"ELU", read_elu},
      {"FLOOR_DIV", read_floor_div},   {"GELU", read_gelu},
      {"LEAKY_RELU", read_leaky_relu}, {"QUANTIZE", read_quantize},
      {"SELECT", read_select},         {"SELECT_V2", read_select_v2},
  };
  for (const auto& row : kUnaryOperators) {
    translations[fb::EnumNameBuiltin(row.theirs)] = [row](const Operation& op) {
      op.compute(Unary{row.ours}, op.inputs());
    };
  }
  for (const auto& row : kClamps) {
    translations[fb::EnumNameBuiltin(row.theirs)] = [row](const Operation& op) {
      op.compute(Clamp{row.ours}, op.inputs());
    };
  }
  for (const auto& row : kBinaryOperators) {
    translations[fb::EnumNameBuiltin(row.theirs)] = [row](const Operation& op) {
      op.compute(Binary{row.ours, activation_of_binary(op, row.ours)}, op.inputs());
    };
  }
  return translations;
}

}  // namespace strop::formats::tflite
