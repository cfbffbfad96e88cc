include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS turboprop)
install(FILES ../README.md ../CHANGELOG.md ../LICENSE TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
install(DIRECTORY ../examples/ci DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME turboprop)
install(FILES completion.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions RENAME _turboprop)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT man1/turboprop.1 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-manual $<TARGET_FILE:turboprop> man1
                     DEPENDS turboprop make-manual VERBATIM)
  add_custom_target(manual ALL DEPENDS man1/turboprop.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 TYPE MAN)
endif()

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Turboprop)
configure_package_config_file(TurbopropConfig.cmake.in TurbopropConfig.cmake INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_BINDIR NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(TurbopropConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/TurbopropConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/TurbopropConfigVersion.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The turboprop authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "makes the fastest release binary of a C or C++ project")
set(CPACK_PACKAGE_DESCRIPTION "PGO, ThinLTO and Propeller block layout in one command, with a proof of each step.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, lld-22, llvm-22, libclang-rt-22-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "git, make")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bolt-22, g++")
include(CPack)
