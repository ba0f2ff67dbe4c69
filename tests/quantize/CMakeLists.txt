strop_test(quantize USES strop_quantize strop_reference)
