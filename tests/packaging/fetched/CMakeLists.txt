# A user's project, which fetches texsync from URL and builds the smallest sample against it.
cmake_minimum_required(VERSION 3.22)
project(fetched C)

include(FetchContent)
FetchContent_Declare(texsync GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(texsync)

find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
add_executable(smallest ${texsync_SOURCE_DIR}/samples/smallest.c)
target_link_libraries(smallest PRIVATE texsync::texsync OpenGL::OpenGL OpenGL::EGL)
