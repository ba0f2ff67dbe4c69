strop_test(target USES strop_target)
