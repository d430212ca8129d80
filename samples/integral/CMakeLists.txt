cmake_minimum_required(VERSION 3.21)
project(integral LANGUAGES HIP)
set(CMAKE_HIP_STANDARD 17)

# The library's kernel calls a function of the program's, and the program's kernel launches the library's.
add_library(adaptive STATIC adaptive.hip)
target_compile_options(adaptive PUBLIC -fgpu-rdc)
target_link_options(adaptive PUBLIC -fgpu-rdc)

add_executable(integral main.hip)
target_link_libraries(integral PRIVATE adaptive)

enable_testing()
add_test(NAME integral COMMAND integral)
