find_package(GLEW REQUIRED)
set(OpenGL_GL_PREFERENCE GLVND)
find_package(OpenGL REQUIRED)
texsync_add_folders(texsync-objects gpu/backend_gl)
target_link_libraries(texsync-objects PRIVATE GLEW::GLEW OpenGL::GL)

# Each shader of a folder becomes a header: move.comp gives "move.comp.h", which defines the string move_comp.
# Further arguments are files from elsewhere that the shaders include.
function(texsync_embed_shaders target folder)
    set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
    file(GLOB shaders CONFIGURE_DEPENDS ${folder}/*.comp ${folder}/*.vert ${folder}/*.frag ${folder}/*.glsl)
    foreach(shader ${shaders})
        cmake_path(GET shader FILENAME name)
        set(header ${CMAKE_CURRENT_BINARY_DIR}/shaders/${name}.h)
        add_custom_command(OUTPUT ${header}
                           COMMAND ${CMAKE_COMMAND} -DSHADER=${shader} -DHEADER=${header} -P ${script}
                           DEPENDS ${shaders} ${script} ${ARGN}
                           COMMENT "Embedding ${name}" VERBATIM)
        target_sources(${target} PRIVATE ${header})
    endforeach()
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shaders)
endfunction()
texsync_embed_shaders(texsync-objects ${CMAKE_CURRENT_LIST_DIR}/shaders
                      ${PROJECT_SOURCE_DIR}/gpu/engines/kernel.inc)

include(${CMAKE_CURRENT_LIST_DIR}/decode.cmake OPTIONAL)
