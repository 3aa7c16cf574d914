cmake_minimum_required(VERSION 3.18)
project(classify CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(onnxruntime REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET stb libexif)

add_executable(classify classify.cpp)
target_link_libraries(classify onnxruntime::onnxruntime nlohmann_json::nlohmann_json PkgConfig::IMAGES)
