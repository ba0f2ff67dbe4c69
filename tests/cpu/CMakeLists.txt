strop_test(cpu USES strop_cache strop_cpu strop_cpu_native strop_reference)
