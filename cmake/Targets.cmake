# Gives `target` the project's include root, warnings and floating-point rules.
function(ethosu_configure target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  # Contracting a*b+c would make quantisation tables differ between Arm and x86.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-semantic-interposition
    $<$<CONFIG:Release>:-O2> $<$<BOOL:${ETHOSU_WERROR}>:-Werror>)
endfunction()

# ethosu_library(NAME SOURCES file... [USES target...]) makes the static library ethosu_NAME.
function(ethosu_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(ethosu_${name} STATIC ${ARG_SOURCES})
  ethosu_configure(ethosu_${name})
  target_link_libraries(ethosu_${name} PUBLIC ${ARG_USES})
endfunction()

# ethosu_program(NAME SOURCES file... [USES target...]) makes bin/NAME.
function(ethosu_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  ethosu_configure(${name})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
endfunction()

# ethosu_test(NAME [USES target...]) makes the Catch2 program NAME_test from this folder's sources.
function(ethosu_test name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  ethosu_program(${name}_test SOURCES ${sources} USES ethosu_catch ${ARG_USES})
  # Optimising Catch2's macros triples the build time and speeds up nothing that is tested.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

# Everything that `cmake --install` needs, and no tests.
add_custom_target(products)

# ethosu_install(TARGET [ARGUMENT...]) installs a program or shared library, and adds it to
# `products`. The arguments are those of install(TARGETS).
function(ethosu_install target)
  add_dependencies(products ${target})
  install(TARGETS ${target} ${ARGN})
  # What uses the client library finds it beside itself, under any prefix.
  get_target_property(uses ${target} LINK_LIBRARIES)
  if(uses MATCHES "ethosu(_|::)client(;|$)" AND NOT CMAKE_SKIP_INSTALL_RPATH)
    get_target_property(type ${target} TYPE)
    set(path $ORIGIN)
    if(type STREQUAL EXECUTABLE)
      file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
      string(APPEND path /${libraries})
    endif()
    # A path that CMake is to rewrite is padded with an empty entry, which means the current folder.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH ${path} BUILD_WITH_INSTALL_RPATH ON)
  endif()
endfunction()

# Adds each folder in this one that has a CMakeLists.txt.
function(ethosu_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
