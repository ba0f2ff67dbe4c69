strop_test(cpu USES strop_cpu strop_cpu_native strop_reference)
