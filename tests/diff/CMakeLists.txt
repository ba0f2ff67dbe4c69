strop_test(diff USES strop_diff)
