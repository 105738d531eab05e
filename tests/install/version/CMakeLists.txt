cmake_minimum_required(VERSION 3.25)
project(version_request LANGUAGES C CXX)

find_package(deltabold ${REQUESTED_VERSION} REQUIRED)
