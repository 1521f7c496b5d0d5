pkg_check_modules(HOST REQUIRED IMPORTED_TARGET sdl2 glew glib-2.0)
pkg_check_modules(COMMAND REQUIRED IMPORTED_TARGET popt libcjson libpng libxxhash)

# The emulator's side of texsync, for the command, the samples and the tests: #include "host.h".
add_library(texsync-host STATIC)
texsync_add_folders(texsync-host host trace)
target_include_directories(texsync-host PUBLIC .)
target_compile_definitions(texsync-host PUBLIC HAVE_TRACKER=$<BOOL:${TEXSYNC_TRACKER}>)
target_link_libraries(texsync-host PUBLIC texsync PkgConfig::HOST Threads::Threads m)

add_executable(texsync-cli main.c)
set_target_properties(texsync-cli PROPERTIES OUTPUT_NAME texsync)
target_link_libraries(texsync-cli PRIVATE texsync-host PkgConfig::COMMAND)
foreach(command replay inspect sweep bench)
    file(GLOB sources CONFIGURE_DEPENDS ${command}/*.c)
    if(sources)
        target_sources(texsync-cli PRIVATE ${sources})
        target_compile_definitions(texsync-cli PRIVATE HAVE_${command})
    endif()
endforeach()
# The benchmark makes its ASTC content with libastcenc.
target_link_libraries(texsync-cli PRIVATE $<TARGET_NAME_IF_EXISTS:texsync-astc>)
