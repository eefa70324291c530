option(ETHOSU_OPENCL "Build the opencl backend, which needs only OpenCL's C headers" ON)

if(NOT ETHOSU_OPENCL)
  ethosu_library(opencl SOURCES left_out.cpp USES ethosu_backend)
  return()
endif()

# Each kernels/NAME.cl becomes the string source::NAME.
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(strings "")
foreach(file IN LISTS kernel_files)
  get_filename_component(name ${file} NAME_WE)
  file(READ ${file} text)
  string(APPEND strings "const std::string_view ${name} = R\"cl(${text})cl\";\n")
endforeach()
configure_file(sources.cpp.in sources.cpp @ONLY)

find_path(OpenCL_INCLUDE_DIR CL/cl.h REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp driver/*.cpp layers/*.cpp)
list(FILTER sources EXCLUDE REGEX "/left_out.cpp$")
ethosu_library(opencl SOURCES ${sources} ${CMAKE_CURRENT_BINARY_DIR}/sources.cpp
  USES ethosu_backend ${CMAKE_DL_LIBS})
target_include_directories(ethosu_opencl SYSTEM PUBLIC ${OpenCL_INCLUDE_DIR})
