find_package(GLEW REQUIRED)
set(OpenGL_GL_PREFERENCE GLVND)
find_package(OpenGL REQUIRED)
texsync_add_folders(texsync gpu/backend_gl)
target_link_libraries(texsync PRIVATE GLEW::GLEW OpenGL::GL)

# Each shader becomes a header: move.comp gives "move.comp.h", which defines the string move_comp.
set(shader_patterns *.comp *.vert *.frag *.glsl)
list(TRANSFORM shader_patterns PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS ${shader_patterns})
foreach(shader ${shaders})
    cmake_path(GET shader FILENAME name)
    set(header ${PROJECT_BINARY_DIR}/shaders/${name}.h)
    add_custom_command(OUTPUT ${header}
                       COMMAND ${CMAKE_COMMAND} -DSHADER=${shader} -DHEADER=${header}
                               -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                       DEPENDS ${shaders} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                               ${PROJECT_SOURCE_DIR}/gpu/engines/kernel.inc
                       COMMENT "Embedding ${name}" VERBATIM)
    target_sources(texsync PRIVATE ${header})
endforeach()
target_include_directories(texsync PRIVATE ${PROJECT_BINARY_DIR}/shaders)

include(${CMAKE_CURRENT_LIST_DIR}/decode.cmake OPTIONAL)
