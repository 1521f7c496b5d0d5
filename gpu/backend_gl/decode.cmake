# Without libastcenc, ASTC is always decoded by compute. -DCMAKE_DISABLE_FIND_PACKAGE_astcenc=ON leaves it out.
find_package(astcenc CONFIG QUIET)
if(astcenc_FOUND)
    enable_language(CXX)
    # The benchmark and the tests use these objects too.
    add_library(texsync-astc OBJECT ${PROJECT_SOURCE_DIR}/shims/astc_codec.cpp)
    target_include_directories(texsync-astc PUBLIC ${PROJECT_SOURCE_DIR}/shims ${PROJECT_SOURCE_DIR}/include)
    target_compile_definitions(texsync-astc PRIVATE ASTCENC_DYNAMIC_LIBRARY INTERFACE TXS_HAVE_ASTCENC)
    target_link_libraries(texsync-astc PUBLIC astcenc::astcenc)

    target_compile_definitions(texsync-objects PRIVATE TXS_HAVE_ASTCENC)
    target_link_libraries(texsync-objects PRIVATE astcenc::astcenc stdc++)
else()
    message(STATUS "libastcenc was not found: ASTC will be decoded by compute on every driver")
endif()
