# threads_test has the concurrent tests under TSan. Only the code that deals with threads is
# compiled again for it. The linker then takes just the rest from the ordinary libraries.
add_executable(threads_test EXCLUDE_FROM_ALL)
ethosu_configure(threads_test)
set_target_properties(threads_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(threads_test PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(threads_test PRIVATE -fsanitize=thread)

foreach(part common_test daemon_test hal_test
             ethosu_common ethosu_daemon_core ethosu_npu_backend ethosu_hal ethosu_sim)
  get_target_property(sources ${part} SOURCES)
  get_target_property(folder ${part} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX "config(_test)?.cpp")
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder})
    target_sources(threads_test PRIVATE ${source})
  endforeach()
  target_compile_definitions(threads_test PRIVATE $<TARGET_PROPERTY:${part},COMPILE_DEFINITIONS>)
  get_target_property(uses ${part} LINK_LIBRARIES)
  # Other folders' packages are not visible here, but come with the libraries that use them.
  list(FILTER uses INCLUDE REGEX "^ethosu_")
  target_link_libraries(threads_test PRIVATE ${uses})
endforeach()
