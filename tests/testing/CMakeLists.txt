strop_library(testing USES strop_ir GTest::gtest)
