strop_test(support USES strop_support)
