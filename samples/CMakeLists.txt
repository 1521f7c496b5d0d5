pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)

add_executable(self-reading-blur self_reading_blur.c)
target_link_libraries(self-reading-blur PRIVATE texsync PkgConfig::PNG)

if(TEXSYNC_TRACKER)
    find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
    add_executable(smallest smallest.c)
    target_link_libraries(smallest PRIVATE texsync OpenGL::OpenGL OpenGL::EGL)
endif()

if(on_linux)
    pkg_check_modules(WINDOW REQUIRED IMPORTED_TARGET sdl2 glew popt)
    add_executable(emulator)
    texsync_add_folders(emulator emulator)
    texsync_embed_shaders(emulator ${CMAKE_CURRENT_SOURCE_DIR}/emulator/shaders)
    target_link_libraries(emulator PRIVATE texsync PkgConfig::WINDOW PkgConfig::PNG Threads::Threads m)
endif()
