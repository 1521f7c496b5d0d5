# A user's project, which builds the smallest sample against each installed library.
cmake_minimum_required(VERSION 3.22)
project(installed C)

find_package(texsync 0.1 REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
foreach(library texsync shared)
    add_executable(with-${library} ${CMAKE_PREFIX_PATH}/share/doc/texsync/samples/smallest.c)
    target_link_libraries(with-${library} PRIVATE texsync::${library} OpenGL::OpenGL OpenGL::EGL)
endforeach()
