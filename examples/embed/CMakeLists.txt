cmake_minimum_required(VERSION 3.25)
project(profile_model CXX)

find_package(strop REQUIRED)

add_executable(profile_model profile_model.cpp)
target_link_libraries(profile_model PRIVATE strop::strop)
