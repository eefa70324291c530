# The tests here run the examples.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)

add_library(misfused MODULE misfused.c)
ethosu_configure(misfused)
target_include_directories(misfused PRIVATE ${PROJECT_SOURCE_DIR}/backends/plugin/include)
set_target_properties(misfused PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/faulty_plugins)
