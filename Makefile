# Shortcuts for Debian and Ubuntu, which install what they need. CMake alone never installs anything.
BUILD ?= build
JOBS := $(shell nproc)
CONFIGURE = cmake -S . --log-level=WARNING

.PHONY: all demo test test-all lint bench fuzz clean

all:
	@scripts/install-packages build
	@$(CONFIGURE) -B $(BUILD) >/dev/null
	@cmake --build $(BUILD) --parallel $(JOBS) --target hwtally_cli example_counters example_regions >/dev/null

demo: all
	$(BUILD)/hwtally stat -- sh -c 'seq 1000000 | gzip >/dev/null'
	@echo
	$(BUILD)/examples/counters
	@echo
	HWTALLY_OUTPUT=- $(BUILD)/examples/regions

# $(call check,DIRECTORY,COMPILER FLAGS,CTEST OPTIONS THAT CHOOSE THE TESTS[,THE TARGET THAT THEY NEED])
define check
	$(CONFIGURE) -B $(1) -DCMAKE_C_FLAGS='$(2)' -DCMAKE_CXX_FLAGS='$(2)' >/dev/null
	cmake --build $(1) --parallel $(JOBS) --target $(or $(4),all) >/dev/null
	ctest --test-dir $(1) --output-on-failure --no-tests=error --parallel $(JOBS) $(3)
	@grep -hE "^Skipped: |\.\.\. skipped " $(1)/Testing/Temporary/LastTest.log | sort -u
endef

test:
	@scripts/install-packages build test
	$(call check,$(BUILD),,--label-exclude slow)

test-all: test
	@scripts/install-packages build test guest slow
	$(call check,$(BUILD)/address,-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all,--label-regex code)
	$(call check,$(BUILD)/thread,-fsanitize=thread -Wno-tsan,--label-regex threads,threads_programs)
	$(call check,$(BUILD),,--label-regex slow)

lint:
	@scripts/install-packages build lint
	scripts/lint $(BUILD)/lint

bench:
	@scripts/install-packages build guest bench
	benchmarks/run $(BUILD)

fuzz:
	@scripts/install-packages build lint
	tests/fuzz/run $(BUILD)/fuzz

clean:
	rm -rf $(BUILD)
