ethosu_library(graph SOURCES attributes.cpp model.cpp USES ethosu_common)

add_subdirectory(flat)
add_subdirectory(tflite)
add_subdirectory(npu)

option(ETHOSU_TOSA "Read and write .tosa files, and build the tosa backend" ON)
ethosu_library(reader SOURCES read_model.cpp USES ethosu_tflite)
if(ETHOSU_TOSA)
  add_subdirectory(tosa)
  target_link_libraries(ethosu_reader PUBLIC ethosu_tosa_file)
  target_compile_definitions(ethosu_reader PRIVATE ETHOSU_TOSA)
endif()
