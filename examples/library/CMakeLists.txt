cmake_minimum_required(VERSION 4.4)
project(sparks LANGUAGES CXX)

if(EQUIPART_URL)
  include(FetchContent)
  FetchContent_Declare(equipart GIT_REPOSITORY ${EQUIPART_URL} GIT_TAG ${EQUIPART_COMMIT})
  FetchContent_MakeAvailable(equipart)
else()
  find_package(equipart 0.1 REQUIRED)
endif()

add_executable(sparks main.cpp)
target_link_libraries(sparks PRIVATE equipart::equipart)
