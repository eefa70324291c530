# The Python package, in build/python. pip comes here through wheel/.
option(ETHOSU_PYTHON "Build the Python package with the C++ client inside, with pybind11" OFF)
if(NOT ETHOSU_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/ethosu)
Python_add_library(ethosu_python MODULE WITH_SOABI native.cpp)
ethosu_configure(ethosu_python)
target_link_libraries(ethosu_python PRIVATE ethosu_client pybind11::headers)
set_target_properties(ethosu_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)

include(api.cmake)
ethosu_describe_api(${package}/api.binpb ${ETHOSU_PROTOC})
add_dependencies(ethosu_python ethosu_python_api)

file(GLOB sources CONFIGURE_DEPENDS ethosu/*.py ethosu/*.pyi ethosu/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
