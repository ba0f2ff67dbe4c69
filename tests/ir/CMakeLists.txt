strop_test(ir USES strop_ir)
