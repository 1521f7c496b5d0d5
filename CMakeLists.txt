cmake_minimum_required(VERSION 3.22)
project(texsync VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Texture cache and flush synchronisation for a Maxwell GPU emulator")

string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Linux on_linux)
option(TEXSYNC_GL "Build the OpenGL backend" ON)
option(TEXSYNC_TRACKER "Build the Linux memory tracker" ${on_linux})
option(TEXSYNC_CLI "Build the texsync command and the samples" ${PROJECT_IS_TOP_LEVEL})
option(TEXSYNC_TESTS "Build the tests" OFF)
option(TEXSYNC_WERROR "Treat warnings as errors" OFF)
set(TEXSYNC_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wcast-qual -Wvla -Wformat=2
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<BOOL:${TEXSYNC_WERROR}>:-Werror>)
if(TEXSYNC_SANITIZE)
    add_compile_options(-fsanitize=${TEXSYNC_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TEXSYNC_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Adds the C files of some folders to a target.
function(texsync_add_folders target)
    list(TRANSFORM ARGN APPEND /*.c)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    target_sources(${target} PRIVATE ${sources})
endfunction()

add_library(texsync STATIC)
add_library(texsync::texsync ALIAS texsync)
texsync_add_folders(texsync support memory_tracking gpu/sync gpu/line_cache gpu/texture gpu/engines gpu/maxwell)
target_include_directories(texsync PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(texsync PRIVATE TXS_VERSION="${PROJECT_VERSION}")
target_link_libraries(texsync PRIVATE Threads::Threads m)
if(TEXSYNC_TRACKER)
    texsync_add_folders(texsync memory_tracking/linux)
endif()
if(TEXSYNC_GL)
    include(gpu/backend_gl/backend.cmake)
endif()

if(TEXSYNC_CLI)
    add_subdirectory(cli)
endif()
if(TEXSYNC_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
