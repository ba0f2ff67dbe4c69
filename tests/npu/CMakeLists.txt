strop_test(npu USES strop_npu strop_formats strop_passes strop_reference)
