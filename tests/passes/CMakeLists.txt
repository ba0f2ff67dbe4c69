strop_test(passes USES strop_passes strop_reference)
