# A user's project. test_install.py builds it outside the checkout, with C alone and with C++.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES ${LANGUAGE})

find_package(faftrack ${WANTED} REQUIRED)

add_executable(shared ${SOURCE})
target_link_libraries(shared PRIVATE faftrack::faftrack)

add_executable(static ${SOURCE})
target_link_libraries(static PRIVATE faftrack::static)
