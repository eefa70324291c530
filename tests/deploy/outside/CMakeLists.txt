# A project that knows ethosud only as it is installed.
cmake_minimum_required(VERSION 3.22)
project(outside CXX)

find_package(ethosu 0.1 REQUIRED)
add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE ethosu::client)
