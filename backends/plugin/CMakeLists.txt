ethosu_library(plugin SOURCES discovery.cpp plugin_backend.cpp graph_view.cpp
  USES ethosu_backend ${CMAKE_DL_LIBS})
target_include_directories(ethosu_plugin PUBLIC include)

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

# The sample is built as an outsider would build it, and lands in plugins/.
set(ETHOSU_PLUGIN_INCLUDE ${CMAKE_CURRENT_SOURCE_DIR}/include)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/plugin sample)
ethosu_configure(sample)
add_dependencies(products sample)
