strop_test(cortex_m FOLDERS bench kernels kernels/* plan USES strop_cortex_m)
