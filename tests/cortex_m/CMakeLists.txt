strop_test(cortex_m FOLDERS bench kernels kernels/* USES strop_cortex_m)
