strop_library(reference FOLDERS ops USES strop_ir)

# Without contraction, results are the same on CPUs that have a fused multiply-add.
target_compile_options(strop_reference PRIVATE -ftree-vectorize -ffp-contract=off)
