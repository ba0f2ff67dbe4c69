strop_test(reference USES strop_reference)
