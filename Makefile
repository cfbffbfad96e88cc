# Shortcuts for Debian 12 that install what is missing. The build itself is CMake's.

BUILD_PACKAGES = build-essential cmake pkg-config libglib2.0-dev libjansson-dev libelf-dev libdw-dev \
	libxxhash-dev libzstd-dev libzydis-dev libsimde-dev clang-22 lld-22 llvm-22 libclang-rt-22-dev
TEST_PACKAGES = libcmocka-dev git jq gdb valgrind elfutils linux-perf zstd python3 util-linux \
	clang-19 lld-19 llvm-19 libclang-rt-19-dev qemu-user libc6-dev-arm64-cross libgcc-12-dev-arm64-cross protobuf-compiler graphviz \
	bolt-22 meson ninja-build ccache autoconf automake libtool man-db file dpkg-dev slurmctld slurmd slurm-client munge \
	gcc-mingw-w64-x86-64-win32 chromium strace
LINT_PACKAGES = clang-format-22 clang-tidy-22 shellcheck mypy

BOOTSTRAP_PACKAGES = bolt-22 ninja-build python3 dpkg-dev
TRAINING_PACKAGES = clang-tools-22 tcl gcc-mingw-w64-x86-64-win32 libstdc++-12-dev-arm64-cross

BOOTSTRAP_DIR = $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/turboprop/$@
JOBS = $(shell nproc)
C_FILES = $(shell find src tests -name '*.[ch]' -o -name '*.cpp')
RECIPE_FILES = $(wildcard recipes/clang/modules/* recipes/clang/precompiled/*.h)
SCRIPTS = .ci/run $(shell grep -rlE '^\#!/bin/(ba)?sh|shellcheck shell=' scripts examples tests bench packaging recipes)

.PHONY: all setup demo clang tblgen install deb test lint format

all: setup
	cmake -S . -B build/release -DTURBOPROP_STRICT=ON --log-level=WARNING
	cmake --build build/release -j $(JOBS) -- --no-print-directory --silent

setup:
	@scripts/install-packages $(BUILD_PACKAGES)

demo: all
	examples/run sqlite

clang tblgen: all
	@scripts/install-packages $(BOOTSTRAP_PACKAGES) $(if $(filter clang,$@),$(TRAINING_PACKAGES))
	cmake -C recipes/clang/$@.cmake -S recipes/clang -B '$(BOOTSTRAP_DIR)' $(OPTIONS)
	cmake --build '$(BOOTSTRAP_DIR)'

install: all
	cmake --install build/release $(if $(PREFIX),--prefix '$(PREFIX)')

deb: all
	@scripts/install-packages dpkg-dev file
	cd build/release && cpack

test: setup
	@scripts/install-packages $(TEST_PACKAGES)
	@scripts/unpack-packages build/libc++ libc++-22-dev libc++abi-22-dev libunwind-22-dev
	$(MAKE) --no-print-directory all
	cmake -S . -B build/sanitize -DTURBOPROP_STRICT=ON -DTURBOPROP_SANITIZE=ON --log-level=WARNING
	cmake --build build/sanitize -j $(JOBS) -- --no-print-directory --silent
	ctest --test-dir build/release -j $(JOBS) --output-on-failure
	ctest --test-dir build/sanitize -j $(JOBS) --output-on-failure

lint: setup
	@scripts/install-packages $(TEST_PACKAGES) $(LINT_PACKAGES)
	cmake -S . -B build/release -DTURBOPROP_STRICT=ON --log-level=WARNING
	clang-format-22 --dry-run --Werror $(C_FILES) $(RECIPE_FILES)
	printf '%s\n' $(filter %.c %.cpp,$(C_FILES)) | xargs -P $(JOBS) -n 4 clang-tidy-22 --quiet -p build/release
	shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)
	mypy --strict --cache-dir=build/mypy tests/tools examples/python/workload bench/*.py recipes/clang

format:
	clang-format-22 -i $(C_FILES) $(RECIPE_FILES)
