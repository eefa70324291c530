file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ethosu_library(backend SOURCES ${sources} USES ethosu_ops)

add_subdirectory(ref)
add_subdirectory(simd)
add_subdirectory(ethosu)
add_subdirectory(plugin)
add_subdirectory(catalog)
