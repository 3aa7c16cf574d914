cmake_minimum_required(VERSION 3.18)
project(classify CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(onnxruntime REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET stb libexif)

# Its builds put the headers in different folders, and not all say which.
find_path(ORT_HEADERS onnxruntime_cxx_api.h REQUIRED PATH_SUFFIXES onnxruntime onnxruntime/core/session)

add_executable(classify classify.cpp)
target_include_directories(classify PRIVATE ${ORT_HEADERS})
# conda-forge's build needs the C++ library that lies beside it.
target_link_directories(classify PRIVATE $<TARGET_FILE_DIR:onnxruntime::onnxruntime>)
target_link_libraries(classify onnxruntime::onnxruntime nlohmann_json::nlohmann_json PkgConfig::IMAGES)
