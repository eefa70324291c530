find_package(FlatBuffers REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

ethosu_library(flat SOURCES flat_file.cpp sha256.cpp tables.cpp
  USES ethosu_graph flatbuffers::flatbuffers)
target_link_libraries(ethosu_flat PRIVATE OpenSSL::Crypto)
