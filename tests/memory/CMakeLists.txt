strop_test(memory USES strop_memory)
